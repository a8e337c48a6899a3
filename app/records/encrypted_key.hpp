// PKCS #8 under a passphrase: EncryptedPrivateKeyInfo, in any scheme that libcrypto offers.
// Both functions need `der` that parse_der() has found to be an encrypted key.
#pragma once

#include <optional>

#include "app/records/asn1.hpp"

namespace ctrugpu::files {

// The iterations of its key derivation, or N r p for scrypt. None for a derivation of another sort.
std::optional<double> work_to_decrypt(Bytes der);

struct DecryptedKey {
  bool supported = false;         // by this libcrypto
  std::optional<PkixObject> key;  // none if the passphrase is wrong or the key is damaged
};
DecryptedKey decrypt_key(Bytes der, Bytes passphrase);

}  // namespace ctrugpu::files

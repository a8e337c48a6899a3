// One key or certificate in DER, which libcrypto parses and writes. It need not know the algorithm.
#pragma once

#include <optional>
#include <string>

#include "engine/schemes.hpp"

namespace ctrugpu::files {

struct PkixObject {
  enum class Type : u8 { kPublicKey, kPrivateKey, kCertificate, kEncryptedKey };

  Type type = Type::kPublicKey;
  const SchemeEntry* scheme = nullptr;  // null for another algorithm
  std::string algorithm;                // its name
  std::string flaw;                     // what is wrong with a scheme's key, if anything
  std::string place;                    // in its file: "line 3", or "byte 1207" without boundary lines
  // Each is empty or of the scheme's size. Nothing has checked that they belong together.
  Buffer public_key;
  Buffer secret_key;
  Buffer seed;
  // Hashes of a certificate's names.
  u64 subject = 0;
  u64 issuer = 0;
};

bool has_object_identifier(const Scheme& scheme);

// The size of the SEQUENCE that the bytes open with, if they hold all of it.
std::optional<size_t> sequence_size(Bytes start);

// None unless `der` is exactly one such object, of any algorithm.
std::optional<PkixObject> parse_der(Bytes der);

// SubjectPublicKeyInfo, and PKCS #8. For ML-KEM that has the seed, the secret key or both, and for X-Wing
// only the secret key.
Buffer public_key_der(const Scheme& scheme, Bytes public_key);
Buffer private_key_der(const Scheme& scheme, Bytes seed, Bytes secret_key);

}  // namespace ctrugpu::files

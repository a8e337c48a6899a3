// The hybrids of X25519 and ML-KEM-768: X-Wing (draft-connolly-cfrg-xwing-kem-10) and TLS's group
// X25519MLKEM768 (draft-ietf-tls-ecdhe-mlkem). B is X25519's base point, and | joins byte strings.
//
//   key material        d | z | x
//   encaps seed         m | e
//   public key          ML-KEM's | X25519(x, B)
//   ciphertext          ML-KEM's | X25519(e, B)
//
// x and e are stored as they were drawn, and clamped when they are used. A point of low order fails its
// record, as a bad key in encapsulation and as a bad ciphertext in decapsulation.
#pragma once

#include "scheme/ml_kem.hpp"
#include "scheme/x25519.hpp"

namespace ctrugpu {

struct HybridParameters {
  using MlKem = MlKem768;

  // Each of these strings ends with X25519's 32 bytes, and ML-KEM's come before them.
  static constexpr size_t kKeyMaterialBytes = MlKem::kKeySeedBytes + x25519::kBytes;
  static constexpr size_t kEncapsSeedBytes = MlKem::kEncapsSeedBytes + x25519::kBytes;
  static constexpr size_t kPublicKeyBytes = MlKem::kPublicKeyBytes + x25519::kBytes;
  static constexpr size_t kCiphertextBytes = MlKem::kCiphertextBytes + x25519::kBytes;
};

// The key seed is the key material, and the shared secret is ML-KEM's | X25519's.
struct X25519MlKem768 : HybridParameters {
  static constexpr bool kIsXWing = false;
  static constexpr size_t kKeySeedBytes = kKeyMaterialBytes;
  static constexpr size_t kSharedSecretBytes = MlKem::kSharedSecretBytes + x25519::kBytes;

  // The secret key is ML-KEM's | x, and needs no expanding.
  static constexpr size_t kMlKemKeyOffset = 0;
  static constexpr size_t kScalarOffset = MlKem::kSecretKeyBytes;
  static constexpr size_t kExpandedKeyBytes = kScalarOffset + x25519::kBytes;
  static constexpr size_t kSecretKeyBytes = kExpandedKeyBytes;

  static const Scheme kScheme;
};

// The key material is SHAKE256 of the key seed. The shared secret is SHA3-256 of ML-KEM's | X25519's | the
// ciphertext's point | the public key's point | kLabel, with the points as they were given.
struct XWing : HybridParameters {
  static constexpr bool kIsXWing = true;
  static constexpr size_t kKeySeedBytes = 32;
  static constexpr size_t kSharedSecretBytes = 32;
  static constexpr u8 kLabel[] = {'\\', '.', '/', '/', '^', '\\'};

  // The secret key is the key seed. Expanded, it is that seed | ML-KEM's | x | the public key's point.
  static constexpr size_t kSecretKeyBytes = kKeySeedBytes;
  static constexpr size_t kMlKemKeyOffset = kKeySeedBytes;
  static constexpr size_t kScalarOffset = kMlKemKeyOffset + MlKem::kSecretKeyBytes;
  static constexpr size_t kPointOffset = kScalarOffset + x25519::kBytes;
  static constexpr size_t kExpandedKeyBytes = kPointOffset + x25519::kBytes;

  static const Scheme kScheme;
};

inline constexpr Scheme X25519MlKem768::kScheme =
    describe_scheme<X25519MlKem768>("x25519-ml-kem-768", MlKem::kScheme.category, "Internet-Draft");
inline constexpr Scheme XWing::kScheme =
    describe_scheme<XWing>("x-wing", MlKem::kScheme.category, "Internet-Draft", kExpandedKeyBytes);

static_assert(has_sizes<X25519MlKem768>(1216, 2432, 1120));
static_assert(has_sizes<XWing>(1216, 32, 1120));

}  // namespace ctrugpu

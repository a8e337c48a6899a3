// The hybrids of scheme/hybrid.hpp. ML-KEM takes the whole batch, and X25519 then takes a record at a time.
#include <algorithm>

#include "portable/portable.hpp"
#include "portable/seeds.hpp"
#include "portable/sponge.hpp"
#include "portable/x25519.hpp"
#include "scheme/hybrid_halves.hpp"

namespace ctrugpu::portable {
namespace {

using hybrid::x25519_part;

template <class P>
class Hybrid {
  using MlKem = For<typename P::MlKem>;
  static constexpr size_t kMlKemSecretBytes = P::MlKem::kSharedSecretBytes;

 public:
  static constexpr Implementation implementation() {
    return {{keygen, encaps, decaps, 1}, {public_key_is_valid, secret_key_is_valid, public_key_of}};
  }

 private:
  static Failure keygen(const Batch& batch) {
    for (size_t i = 0; i < batch.count; i++) {
      u8* secret_key = batch.secrets[i];
      u8* point = x25519_part(batch.outputs)[i];
      std::array<u8, P::kKeyMaterialBytes> material;
      if constexpr (P::kIsXWing) {
        const MutableBytes seed(secret_key, P::kKeySeedBytes);
        seed_of(batch, i, seed);
        hash(kShake256, {seed}, material);
      } else {
        seed_of(batch, i, material);
      }
      hybrid::start_keygen<P>(MlKem::kImplementation.kem, batch.slice(i, 1),
                              {material.data(), material.size(), material.size()});
      x25519_multiply_base(secret_key + P::kScalarOffset, point);
      if constexpr (P::kIsXWing) std::copy_n(point, x25519::kBytes, secret_key + P::kPointOffset);
    }
    return kNoFailure;
  }

  static Failure encaps(const Batch& batch) {
    if (const Failure failure = hybrid::start_exchange<P>(MlKem::kImplementation.kem, batch)) return failure;
    for (size_t i = 0; i < batch.count; i++) {
      std::array<u8, P::kEncapsSeedBytes> seed;
      seed_of(batch, i, seed);
      const u8* e = seed.data() + P::MlKem::kEncapsSeedBytes;
      const u8* key_point = x25519_part(batch.keys)[i];
      u8* ciphertext_point = x25519_part(batch.outputs)[i];
      x25519_multiply_base(e, ciphertext_point);
      std::array<u8, x25519::kBytes> curve_secret;
      x25519_multiply(e, key_point, curve_secret.data());
      combine(batch.secrets[i], curve_secret, ciphertext_point, key_point);
    }
    return kNoFailure;
  }

  static Failure decaps(const Batch& batch) {
    if (const Failure failure = hybrid::start_exchange<P>(MlKem::kImplementation.kem, batch)) return failure;
    for (size_t i = 0; i < batch.count; i++) {
      const u8* ciphertext_point = x25519_part(batch.inputs)[i];
      std::array<u8, x25519::kBytes> curve_secret;
      x25519_multiply(batch.keys[i] + P::kScalarOffset, ciphertext_point, curve_secret.data());
      combine(batch.secrets[i], curve_secret, ciphertext_point, hybrid::key_points<P>(batch.keys)[i]);
    }
    return kNoFailure;
  }

  // Completes a shared secret that starts with ML-KEM's.
  static void combine(u8* secret, Bytes curve_secret, const u8* ciphertext_point, const u8* key_point) {
    if constexpr (P::kIsXWing) {
      hash(kSha3_256,
           {Bytes(secret, kMlKemSecretBytes), curve_secret, Bytes(ciphertext_point, x25519::kBytes),
            Bytes(key_point, x25519::kBytes), P::kLabel},
           {secret, P::kSharedSecretBytes});
    } else {
      std::ranges::copy(curve_secret, secret + kMlKemSecretBytes);
    }
  }

  static bool public_key_is_valid(const u8* public_key) {
    return MlKem::kImplementation.key_tools.public_key_is_valid(public_key) &&
           !hybrid::has_low_order(public_key + P::MlKem::kPublicKeyBytes);
  }

  // Any seed is a key of X-Wing, and any 32 bytes are an x.
  static bool secret_key_is_valid(const u8* secret_key) {
    return P::kIsXWing || MlKem::kImplementation.key_tools.secret_key_is_valid(secret_key);
  }

  static void public_key_of(const u8* secret_key, u8* public_key) {
    hybrid::public_key_of<P>(keygen, x25519_multiply_base, secret_key, public_key);
  }
};

}  // namespace

template <>
const Implementation For<XWing>::kImplementation = Hybrid<XWing>::implementation();
template <>
const Implementation For<X25519MlKem768>::kImplementation = Hybrid<X25519MlKem768>::implementation();

}  // namespace ctrugpu::portable

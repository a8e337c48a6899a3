// Turns a KEM that handles one record at a time into a back end for batches.
#pragma once

#include <array>

#include "portable/portable.hpp"
#include "portable/seeds.hpp"

namespace ctrugpu::portable {

// Kem has the types PublicKey and SecretKey, and these static functions on bytes:
//   keygen(seed, pk, sk)          parse(bytes, key) -> valid, for both key types
//   encaps(key, seed, ct, ss)     decaps(key, ct, ss)          public_key_of(sk, pk)
// It may also have fitting_public_key_of(sk, pk), for CpuKem.
template <class P, class Kem>
class RecordLoop {
 public:
  static constexpr Implementation implementation() {
    CpuKem kem = {keygen, encaps, decaps, 1};
    if constexpr (requires(u8* key) { Kem::fitting_public_key_of(key, key); })
      kem.public_key_of = Kem::fitting_public_key_of;
    return {kem, {is_valid<typename Kem::PublicKey>, is_valid<typename Kem::SecretKey>, Kem::public_key_of}};
  }

 private:
  static Failure keygen(const Batch& batch) {
    std::array<u8, P::kKeySeedBytes> seed;
    for (size_t i = 0; i < batch.count; i++) {
      seed_of(batch, i, seed);
      Kem::keygen(seed.data(), batch.outputs[i], batch.secrets[i]);
    }
    return kNoFailure;
  }

  static Failure encaps(const Batch& batch) {
    return for_each_key<typename Kem::PublicKey>(batch, [&](const auto& key, size_t i) {
      std::array<u8, P::kEncapsSeedBytes> seed;
      seed_of(batch, i, seed);
      Kem::encaps(key, seed.data(), batch.outputs[i], batch.secrets[i]);
    });
  }

  static Failure decaps(const Batch& batch) {
    return for_each_key<typename Kem::SecretKey>(
        batch, [&](const auto& key, size_t i) { Kem::decaps(key, batch.inputs[i], batch.secrets[i]); });
  }

  template <class Key, class Use>
  static Failure for_each_key(const Batch& batch, Use use) {
    Key key;
    for (size_t i = 0; i < batch.count; i++) {
      if ((i == 0 || !batch.keys.shared()) && !Kem::parse(batch.keys[i], key)) return bad_key(i);
      use(key, i);
    }
    return kNoFailure;
  }

  template <class Key>
  static bool is_valid(const u8* bytes) {
    Key key;
    return Kem::parse(bytes, key);
  }
};

}  // namespace ctrugpu::portable

// How the back ends run the ML-KEM half of a hybrid's batch, and check the points of its other half.
#pragma once

#include "scheme/batch.hpp"
#include "scheme/hybrid.hpp"

namespace ctrugpu::hybrid {

// X25519's part of key material, encaps seeds, public keys or ciphertexts.
template <class Byte>
CTRUGPU_INLINE Column<Byte> x25519_part(Column<Byte> column) {
  return part(column, column.size - x25519::kBytes, x25519::kBytes);
}

// ML-KEM's part of the same.
template <class Byte>
CTRUGPU_INLINE Column<Byte> ml_kem_part(Column<Byte> column) {
  return column.size == 0 ? column : part(column, 0, column.size - x25519::kBytes);
}

// The public key's point in each expanded secret key. Only X-Wing keeps it, and only X-Wing has a use for it.
template <class P, class Byte>
CTRUGPU_INLINE Column<Byte> key_points(Column<Byte> secret_keys) {
  if constexpr (P::kIsXWing) return part(secret_keys, P::kPointOffset, x25519::kBytes);
  return {};
}

// ML-KEM's part of every column. Key generation's inputs must be the key material.
template <class P>
CTRUGPU_INLINE Batch ml_kem_half(const Batch& batch) {
  constexpr size_t kKeyBytes = P::MlKem::kSecretKeyBytes;
  Batch half = batch;
  half.keys = batch.operation == Operation::kDecaps ? part(batch.keys, P::kMlKemKeyOffset, kKeyBytes)
                                                    : ml_kem_part(batch.keys);
  half.inputs = ml_kem_part(batch.inputs);
  half.outputs = ml_kem_part(batch.outputs);
  half.secrets = batch.operation == Operation::kKeygen ? part(batch.secrets, P::kMlKemKeyOffset, kKeyBytes)
                                                       : part(batch.secrets, 0, P::MlKem::kSharedSecretBytes);
  return half;
}

CTRUGPU_INLINE bool has_low_order(const u8* point) {
  u64 words[4];
  __builtin_memcpy(words, point, sizeof words);
  return x25519::has_low_order(words);
}

// Writes all of each key pair but its point. X-Wing's seed and its copy of the point are left out too.
template <class P>
CTRUGPU_INLINE void start_keygen(const CpuKem& ml_kem, const Batch& batch, Column<const u8> material) {
  Batch seeded = batch;
  seeded.inputs = material;
  seeded.master_seed = nullptr;
  ml_kem.keygen(ml_kem_half<P>(seeded));
  for (size_t i = 0; i < batch.count; i++)
    __builtin_memcpy(batch.secrets[i] + P::kScalarOffset, x25519_part(material)[i], x25519::kBytes);
}

// Runs ML-KEM's encapsulation or decapsulation, which leaves its secret at the start of each shared secret,
// and returns the first record that is bad in either half. A seed that ML-KEM derives is the start of the
// hybrid's own, which is m.
template <class P>
CTRUGPU_INLINE Failure start_exchange(const CpuKem& ml_kem, const Batch& batch) {
  const bool is_encaps = batch.operation == Operation::kEncaps;
  const Batch half = ml_kem_half<P>(batch);
  const Failure failure = is_encaps ? ml_kem.encaps(half) : ml_kem.decaps(half);

  const Column<const u8> points = x25519_part(is_encaps ? batch.keys : batch.inputs);
  for (size_t i = 0; i < (failure ? failure.record : batch.count); i++) {
    if (has_low_order(points[i])) return {i, is_encaps ? Status::kBadKey : Status::kBadCiphertext};
  }
  return failure;
}

// The public key of a secret key as it is stored. `multiply_base` is X25519 on the base point. X-Wing's
// secret key is a seed, and `keygen` expands it again.
template <class P>
CTRUGPU_INLINE void public_key_of(CpuKem::Call keygen, void (*multiply_base)(const u8* scalar, u8* point),
                                  const u8* secret_key, u8* public_key) {
  if constexpr (P::kIsXWing) {
    u8 expanded[P::kExpandedKeyBytes];
    keygen({.operation = Operation::kKeygen,
            .count = 1,
            .keys = {},
            .inputs = {secret_key, P::kKeySeedBytes, P::kKeySeedBytes},
            .outputs = {public_key, P::kPublicKeyBytes, P::kPublicKeyBytes},
            .secrets = {expanded, sizeof expanded, sizeof expanded}});
  } else {
    __builtin_memcpy(public_key, secret_key + P::MlKem::kPublicKeyOffset, P::MlKem::kPublicKeyBytes);
    multiply_base(secret_key + P::kScalarOffset, public_key + P::MlKem::kPublicKeyBytes);
  }
}

}  // namespace ctrugpu::hybrid

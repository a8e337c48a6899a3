// What key generation has in common across the five sets.
#pragma once

#include "kernels/ctru/noise.cuh"

namespace ctrugpu::kernels::ctru {

template <class P>
using KeyNoise = Noise<P, 2>;  // f', then g

// Stores a record's z in its secret key, and gives its s.
template <class P>
CTRUGPU_DEVICE LaneBytes<P::kSeedBytes> split_seed(const Batch& batch, size_t record) {
  using Half = LaneBytes<P::kSeedBytes>;
  const auto seed = seed_of<P::kKeySeedBytes>(batch, record);
  store_bytes(batch.secrets[record] + P::kZOffset, Half::from(seed.word + Half::kWords));
  return Half::from(seed.word);
}

// Writes a key pair, except for z.
template <class P, class PublicKeySource>
CTRUGPU_DEVICE void write_keys(const Batch& batch, size_t record, const ByteSource<P::kPackedFBytes>& f,
                               const PublicKeySource& public_key) {
  write_record<P::kPackedFBytes>(batch.secrets[record], f);
  CTRUGPU_NO_UNROLL
  for (int copy = 0; copy < 2; copy++) {
    write_record<P::kPublicKeyBytes>(
        copy == 0 ? batch.outputs[record] : batch.secrets[record] + P::kPublicKeyOffset, public_key);
  }
}

}  // namespace ctrugpu::kernels::ctru

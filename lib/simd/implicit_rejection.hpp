// The last step of every decapsulation.
#pragma once

#include "base/constant_time.hpp"
#include "simd/vector.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

// Writes `accepted` if there are no faults, and else `rejected`, in the same time either way.
template <class P>
CTRUGPU_INLINE void choose_secret(u32 faults, const u8* accepted, const u8* rejected, u8* shared_secret) {
  const u32 reject = mask_if_nonzero(faults);
  for (size_t i = 0; i < P::kSharedSecretBytes; i += sizeof reject) {
    store(shared_secret + i, select(reject, load<u32>(rejected + i), load<u32>(accepted + i)));
  }
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

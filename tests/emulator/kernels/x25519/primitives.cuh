// The host's stand-in for kernels/x25519/primitives.cuh, which documents each call.
#pragma once

#include <cstring>

#include "base/constant_time.hpp"
#include "kernels/warp/primitives.cuh"

namespace ctrugpu::kernels::x25519 {

class CarryChain {
 public:
  CTRUGPU_INLINE u32 add(u32 a, u32 b) {
    last_ = (last_ >> 32) + a + b;
    return static_cast<u32>(last_);
  }
  CTRUGPU_INLINE u32 subtract(u32 a, u32 b) {
    last_ = u64{a} - b - (last_ >> 63);
    return static_cast<u32>(last_);
  }
  CTRUGPU_INLINE void add_product(u32* sum, u32 a, u32 b) {
    const u64 low = u64{a} * b + sum[0] + (last_ >> 32);
    last_ = (low >> 32) + sum[1];
    sum[0] = static_cast<u32>(low);
    sum[1] = static_cast<u32>(last_);
  }

 private:
  u64 last_ = 0;  // the last step's result, with its carry or borrow above it
};

// The emulator's shuffle() uses the lane's number as an address. This reads every lane, so that Valgrind
// accepts a secret number here and nowhere else.
template <int kWords>
void take_from_lane(u32 (&words)[kWords], u32 from) {
  static thread_local u32 offered[kWarpSize][kWords];
  std::memcpy(offered[thread_id() % kWarpSize], words, sizeof words);
  sync_warp();
  for (u32 lane = 0; lane < kWarpSize; lane++) {
    const u32 other = mask_if_nonzero(lane ^ from % kWarpSize);
    for (int i = 0; i < kWords; i++) words[i] = (words[i] & other) | (offered[lane][i] & ~other);
  }
  sync_warp();
}

}  // namespace ctrugpu::kernels::x25519

// X25519 of a point that has a table, by 42 additions in place of a ladder's 251 steps.
// scheme/x25519_comb.hpp explains the method.
#pragma once

#include "kernels/x25519/edwards.cuh"
#include "kernels/x25519/ladder.cuh"

namespace ctrugpu::kernels::x25519 {

// A window of the scalar chooses a sign, and one of as many entries as a warp has lanes.
inline constexpr int kWindowBits = 6;
inline constexpr int kRows = kScalarBits / kWindowBits;
static_assert(1 << (kWindowBits - 1) == kWarpSize && kRows * kWindowBits == kScalarBits);

// Each entry is cut into groups of four words. The same group of all entries lies together, so that a warp's
// loads are coalesced.
struct CombRow {
  static constexpr int kGroups = 3 * kWords / 4;
  Quad groups[kGroups][kWarpSize];

  CTRUGPU_INLINE constexpr void set(int index, const Addend& entry) {
    CTRUGPU_UNROLL
    for (int i = 0; i < kWords; i++) {
      groups[i / 4][index].at[i % 4] = entry.sum.at[i];
      groups[i / 4 + 2][index].at[i % 4] = entry.difference.at[i];
      groups[i / 4 + 4][index].at[i % 4] = entry.product.at[i];
    }
  }

  // The whole warp calls this. Each lane loads the entry with its own number, and then takes the one that it
  // needs from another lane. So no address depends on the index, which counts modulo 32.
  [[nodiscard]] CTRUGPU_DEVICE Addend look_up(u32 index) const {
    u32 words[4 * kGroups];
    CTRUGPU_UNROLL
    for (int i = 0; i < kGroups; i++) {
      const Quad group = groups[i][lane_id()];
      CTRUGPU_UNROLL
      for (int j = 0; j < 4; j++) words[4 * i + j] = group.at[j];
    }
    take_from_lane(words, index);
    Addend entry;
    CTRUGPU_UNROLL
    for (int i = 0; i < kWords; i++) {
      entry.sum.at[i] = words[i];
      entry.difference.at[i] = words[kWords + i];
      entry.product.at[i] = words[2 * kWords + i];
    }
    return entry;
  }
};

// For a point P, entry j of row i is (2j + 1) 64^i 4P, and the start is (64^42 - 1) 4P.
struct CombTable {
  CombRow rows[kRows];
  EdwardsPoint start;
};

// The whole warp calls this. As with a ladder, the denominator is zero exactly if the point has low order.
CTRUGPU_DEVICE Fraction comb(ScalarBits scalar, const CombTable& table) {
  EdwardsPoint sum = table.start;
  CTRUGPU_NO_UNROLL
  for (int row = kRows - 1; row >= 0; row--) {
    // The digit is 2 window - 63. Its entry is window - 32, or 31 - window if the digit is negative.
    const u32 window = scalar.take<kWindowBits>();
    const u32 negative = mask_if_negative(static_cast<i32>(window) - kWarpSize);
    sum.add(table.rows[row].look_up(window ^ negative), negative);
  }
  return {sum.z + sum.y, sum.z - sum.y};
}

}  // namespace ctrugpu::kernels::x25519

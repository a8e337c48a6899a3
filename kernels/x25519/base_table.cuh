// The comb's table for the base point, and the curve's constants. The compiler computes them.
#pragma once

#include "kernels/x25519/comb.cuh"
#include "scheme/x25519_comb.hpp"

namespace ctrugpu::kernels::x25519 {

// The same residue, in 32-bit words.
constexpr Reduced in_words(const ctrugpu::x25519::Element& number) {
  using ctrugpu::x25519::kLimbBits;
  const auto [limbs] = ctrugpu::x25519::reduce(number);
  Reduced words{};
  for (int i = 0; i < kWords; i++) {
    const int limb = 32 * i / kLimbBits;
    const int skipped = 32 * i % kLimbBits;
    const u64 next = limb + 1 < ctrugpu::x25519::kLimbs ? limbs[limb + 1] : 0;
    words.at[i] = static_cast<u32>(limbs[limb] >> skipped | next << (kLimbBits - skipped));
  }
  return words;
}

constexpr CombTable make_base_table() {
  const ctrugpu::x25519::Comb<kWindowBits> made;
  CombTable table{};
  for (int row = 0; row < kRows; row++) {
    for (int index = 0; index < kWarpSize; index++) {
      const auto& [sum, difference, product] = made.entries[row][index];
      table.rows[row].set(index, {in_words(sum), in_words(difference), in_words(product)});
    }
  }
  table.start = {in_words(made.start.x), in_words(made.start.y), in_words(made.start.z),
                 in_words(made.start.t)};
  return table;
}

CTRUGPU_LANE_TABLE CombTable kBaseTable = make_base_table();
CTRUGPU_UNIFORM_TABLE Reduced kTwiceD = in_words(ctrugpu::x25519::kD + ctrugpu::x25519::kD);
CTRUGPU_UNIFORM_TABLE Reduced kRootOfMinusOne = in_words(ctrugpu::x25519::kRootOfMinusOne);

}  // namespace ctrugpu::kernels::x25519

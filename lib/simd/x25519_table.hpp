// The base point's comb, laid out for vectors. All targets share this one table.
#pragma once

#include "scheme/x25519_comb.hpp"

namespace ctrugpu::simd {

struct CombTable {
  static constexpr int kWindowBits = 5;
  using Comb = x25519::Comb<kWindowBits>;

  // One limb of a row's 16 entries lies together, so that a lane picks its own from registers.
  using Choices = u64[x25519::kLimbs][Comb::kEntries];
  struct alignas(64) Row {
    Choices sum, difference, product;
  };

  Row rows[Comb::kRows];
  x25519::EdwardsPoint start;
};

extern const CombTable kCombTable;

}  // namespace ctrugpu::simd

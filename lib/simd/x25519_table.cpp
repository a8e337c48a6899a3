#include "simd/x25519_table.hpp"

namespace ctrugpu::simd {

constinit const CombTable kCombTable = [] {
  constexpr CombTable::Comb kComb;
  CombTable table = {{}, kComb.start};
  for (int row = 0; row < CombTable::Comb::kRows; row++) {
    for (int j = 0; j < CombTable::Comb::kEntries; j++) {
      const x25519::Addend& entry = kComb.entries[row][j];
      for (int i = 0; i < x25519::kLimbs; i++) {
        table.rows[row].sum[i][j] = entry.sum.limbs[i];
        table.rows[row].difference[i][j] = entry.difference.limbs[i];
        table.rows[row].product[i][j] = entry.product.limbs[i];
      }
    }
  }
  return table;
}();

}  // namespace ctrugpu::simd

// The library's own source of X25519, with two of its constant-time steps replaced by ones that can leak.
#include "tests/leaks/planted_curve.hpp"

#include "simd/x25519_field.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {
namespace {

volatile u64 leaked;

// These two hide the functions of the same names in the enclosing namespace.

U64 pick_of_16(const u64* table, U64 index) {
  if (test::planted_curve_leak == test::CurveLeak::kCombIndex) leaked = table[index[0]];
  return CTRUGPU_TARGET::pick_of_16(table, index);
}

U64 blend(U64 mask, U64 if_set, U64 if_clear) {
  if (test::planted_curve_leak == test::CurveLeak::kLadderBranch && mask[0] != 0) leaked = 1;
  return CTRUGPU_TARGET::blend(mask, if_set, if_clear);
}

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

#include "simd/x25519.cpp"

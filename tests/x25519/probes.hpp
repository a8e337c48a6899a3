// A back end's X25519 and its field, behind plain pointers. probes.cpp is compiled once for each target.
#pragma once

#include "simd/simd.hpp"

namespace ctrugpu::test {

// simd/x25519_field.hpp describes the operations and their ranges.
struct FieldProbe {
  static constexpr int kMaxLimbs = 10;
  static constexpr int kMaxLanes = 8;
  struct Number {
    u64 limbs[kMaxLimbs];
  };
  // Each argument has a number for each lane.
  using Function = void (*)(const Number* a, const Number* b, Number* result);

  int lanes;
  int limbs;
  int (*offset)(int limb);
  u64 (*factor_bound)(int limb);
  u64 (*product_bound)(int limb);
  Function multiply, square, add, subtract, factor, add_a24_times, from_51, to_51;
};

struct CurveProbe {
  FieldProbe field;
  size_t max_records;
  // Without `points`, each is the base point.
  void (*multiply)(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results);
  // Only the vector back ends have it.
  void (*multiply_with_base)(size_t count, Column<const u8> scalars, Column<const u8> points,
                             Column<u8> results, Column<u8> base_results) = nullptr;
};

template <simd::Target kTarget>
struct CurveProbeFor {
  static const CurveProbe kProbe;
};

}  // namespace ctrugpu::test

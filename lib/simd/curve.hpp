// Each target's X25519, as code built for any CPU sees it.
#pragma once

#include "simd/simd.hpp"

namespace ctrugpu::simd {

// Each column has records of 32 bytes. If `points` has no data, each is the base point. A result is zero if
// its point has low order. The caller wipes the stack.
using CurveMultiply = void (*)(size_t count, Column<const u8> scalars, Column<const u8> points,
                               Column<u8> results);

// Ask why_cpu_cannot_run() before a call.
template <Target kTarget>
struct CurveFor {
  static const CurveMultiply kMultiply;
};

}  // namespace ctrugpu::simd

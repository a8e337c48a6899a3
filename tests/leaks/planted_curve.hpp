// The leaks that planted_curve.cpp can switch on inside the X25519 of `avx2`.
#pragma once

namespace ctrugpu::test {

enum class CurveLeak { kNone, kCombIndex, kLadderBranch };

// It has an effect only in a test that links planted_curve.cpp, whose X25519 then replaces the library's.
inline CurveLeak planted_curve_leak = CurveLeak::kNone;

}  // namespace ctrugpu::test

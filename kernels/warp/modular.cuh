// Arithmetic modulo a constant on 32-bit lanes. It uses only multiplications, because the multiplier pipe is
// idle while Keccak runs.
#pragma once

#include "kernels/warp/primitives.cuh"
#include "scheme/modular.hpp"

namespace ctrugpu::kernels {

// a * b + c modulo 2^32.
CTRUGPU_DEVICE i32 wrapping_mad(i32 a, i32 b, i32 c) {
  return static_cast<i32>(static_cast<u32>(a) * static_cast<u32>(b) + static_cast<u32>(c));
}

// `offset` + 2^32 * (x mod q) / q, modulo 2^32, too small by less than 1.25 or too large by 0.25, for any x.
template <int kQ>
CTRUGPU_DEVICE u32 fraction(i32 x, u32 offset) {
  constexpr i32 kHigh = fixed_point(1, kQ);
  constexpr i32 kLow = fixed_point(i64{1} << 32, kQ);  // what rounding kHigh left, with its sign
  const u64 low = static_cast<u64>(i64{x} * kLow) + (u64{offset} << 32);
  return static_cast<u32>(multiply_add(x, kHigh, static_cast<i32>(low >> 32)));
}

// x mod q in [0, q), for any x.
template <int kQ>
CTRUGPU_DEVICE u32 canonical(i32 x) {
  return multiply_high(fraction<kQ>(x, (1U << 31) / kQ), u32{kQ});
}

// The same residue, for any x: within (|x| / 2^33) q of [0, q].
template <int kQ>
CTRUGPU_DEVICE i32 shrink(i32 x) {
  constexpr i32 kReciprocal = fixed_point(1, kQ);
  return wrapping_mad(multiply_high(x, kReciprocal), -kQ, x);
}

// Does what canonical() does, for q > 2^10. It avoids a high product, which would wait for the tensor cores.
// The error of the quotient is less than 1 / 2 + |x| / (2^22 q).
template <int kQ>
CTRUGPU_DEVICE u32 canonical_by_rounding(i32 x) {
  constexpr float kWhole = 3 << 22;  // adding this rounds a float, and leaves it in the low bits
  const float quotient = static_cast<float>(x) * (1.0F / kQ) + kWhole;
  const u32 residue = wrapping_mad(std::bit_cast<i32>(quotient) - std::bit_cast<i32>(kWhole), -kQ, x);
  return minimum(residue, residue + kQ);
}

// x^(q - 2) for a prime q < 2^14: the inverse, or 0 for 0. In and out as from shrink().
template <int kQ>
CTRUGPU_DEVICE i32 invert_scalar(i32 x) {
  constexpr int kTopBit = static_cast<int>(std::bit_width(unsigned{kQ - 2})) - 1;
  i32 power = x;
  CTRUGPU_UNROLL
  for (int bit = kTopBit - 1; bit >= 0; bit--) {
    power = shrink<kQ>(power * power);
    if (((kQ - 2) >> bit & 1) != 0) power = shrink<kQ>(power * x);
  }
  return power;
}

// A prime below 2^13. A constant factor w is kept as the fraction w / p: multiplying by it drops the whole
// part, and what is left, times p, is the centred residue.
template <int kPrime>
struct SmallField {
  static constexpr int kP = kPrime;
  static constexpr i64 kMaxInput = (i64{1} << 32) / kP - 2;  // of times()
  static constexpr i64 kMaxOutput = kP + kP / 4;             // of times() and narrow()
  using Factor = i32;
  using Wide = i32;  // a sum of products
  static constexpr i64 kNarrowDivisor = 1;

  static constexpr Factor factor(i64 w) { return fixed_point(w, kP); }
  // At most p / 2 in size.
  static CTRUGPU_DEVICE i32 times(i32 a, Factor w) {
    return multiply_high(wrapping_mad(a, w, (1U << 31) / kP), i32{kP});
  }
  static CTRUGPU_DEVICE i32 narrow(Wide sum) { return shrink<kP>(sum); }
};

// A prime below 2^25, with Shoup's multiplication by constants and Montgomery's reduction of sums.
template <int kPrime>
struct LargeField {
  static constexpr int kP = kPrime;
  static constexpr i64 kMaxInput = (i64{1} << 31) - 1;
  static constexpr i64 kMaxOutput = kP + kP / 2;  // for sums below 2^32 p
  struct alignas(8) Factor {
    i32 value;
    i32 fraction;
  };
  using Wide = i64;
  static constexpr i64 kNarrowDivisor = i64{1} << 32;

  static constexpr Factor factor(i64 w) { return {static_cast<i32>(centred_mod(w, kP)), fixed_point(w, kP)}; }
  static CTRUGPU_DEVICE i32 times(i32 a, Factor w) {
    return wrapping_mad(multiply_high(a, w.fraction), -kP, wrapping_mad(a, w.value, 0));
  }
  static CTRUGPU_DEVICE i32 narrow(Wide sum) {
    constexpr u32 kInverse = inverse_mod_word(kP);
    return static_cast<i32>(sum >> 32) -
           multiply_high(static_cast<i32>(static_cast<u32>(sum) * kInverse), i32{kP});
  }
};

}  // namespace ctrugpu::kernels

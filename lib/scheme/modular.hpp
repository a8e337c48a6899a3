// Arithmetic modulo a constant, with no division instruction at run time.
#pragma once

#include "base/inline.hpp"
#include "base/types.hpp"

namespace ctrugpu {

// The next five functions compute constants, and do not run in constant time.

constexpr i64 positive_mod(i64 value, i64 modulus) {
  return (value % modulus + modulus) % modulus;
}

constexpr i64 centred_mod(i64 value, i64 modulus) {
  return positive_mod(value + modulus / 2, modulus) - modulus / 2;
}

constexpr i64 power_mod(i64 base, i64 exponent, i64 modulus) {
  i64 result = 1;
  for (base = positive_mod(base, modulus); exponent != 0; exponent /= 2, base = base * base % modulus) {
    if (exponent % 2 != 0) result = result * base % modulus;
  }
  return result;
}

constexpr i64 inverse_mod_prime(i64 value, i64 prime) {
  return power_mod(value, prime - 2, prime);
}

// 2^32 * numerator / denominator, rounded, modulo 2^32.
constexpr i32 fixed_point(i64 numerator, i64 denominator) {
  return static_cast<i32>(((positive_mod(numerator, denominator) << 32) + denominator / 2) / denominator);
}

// The inverse of an odd number modulo 2^32, by Newton's iteration.
constexpr u32 inverse_mod_word(u32 odd) {
  u32 inverse = odd;
  for (int i = 0; i < 4; i++) inverse *= 2 - odd * inverse;
  return inverse;
}

// floor(value / kDivisor) for value < 2^31. With s = 31 + ceil(log2 d), the multiplier ceil(2^s / d) is too
// large by less than 1, so the estimate is too large by less than 2^31 / 2^s <= 1 / d.
template <u32 kDivisor>
CTRUGPU_INLINE u32 divide(u32 value) {
  constexpr int kShift = 31 + static_cast<int>(std::bit_width(kDivisor - 1));
  constexpr u32 kMultiplier = static_cast<u32>(ceil_div(u64{1} << kShift, kDivisor));
  return static_cast<u32>(u64{value} * kMultiplier >> kShift);
}

// value mod kModulus in [0, kModulus), for |value| <= kMax <= 2^30 - kModulus.
//
// Small values need no quotient: the residue is q times the fractional part of (value + 1/2) / q, rounded
// down, as long as that part is known to within 1 / 2q. In units of 2^-32, the rounded reciprocal puts it out
// by at most |value| / 2, and the bits dropped to make room for q by at most 2^kBits.
template <u32 kModulus, i64 kMax = (1 << 30) - kModulus>
CTRUGPU_INLINE u32 reduce(i32 value) {
  static_assert(kMax <= (1 << 30) - kModulus);
  constexpr int kBits = static_cast<int>(std::bit_width(kModulus));
  constexpr u32 kHalf = (1U << 31) / kModulus;
  if constexpr (kMax / 2 + (i64{1} << kBits) < kHalf) {
    constexpr auto kReciprocal = static_cast<u32>(fixed_point(1, kModulus));
    const u32 fraction = static_cast<u32>(value) * kReciprocal + kHalf;
    return (fraction >> kBits) * kModulus >> (32 - kBits);
  } else {
    constexpr u32 kBias = (1U << 30) / kModulus * kModulus;
    const u32 biased = static_cast<u32>(value) + kBias;
    return biased - divide<kModulus>(biased) * kModulus;
  }
}

// Montgomery arithmetic on 16-bit values modulo an odd kQ < 2^14, with R = 2^16.
template <int kQ>
struct Montgomery16 {
  static constexpr i16 kQInverse = static_cast<i16>(inverse_mod_word(kQ));

  // value * R, centred: the form of a constant factor.
  static constexpr i16 constant(i64 value) { return static_cast<i16>(centred_mod(value * 65536, kQ)); }

  // a * b / R, at most |a * b| / R + q / 2 + 1 in size.
  static CTRUGPU_INLINE i16 multiply(i16 a, i16 b) {
    const auto quotient = static_cast<i16>(a * static_cast<i16>(b * kQInverse));
    return static_cast<i16>(high(a, b) - high(quotient, kQ));
  }

  // The same residue, at most 3q / 4 + 1 in size.
  static CTRUGPU_INLINE i16 shrink(i16 a) {
    constexpr i16 kOne = constant(1);
    return multiply(a, kOne);
  }

  // a^(q - 2) for a prime q, both in Montgomery form: the inverse, or 0 for 0. |a| <= q in and out.
  static CTRUGPU_INLINE i16 invert(i16 a) {
    constexpr int kTopBit = static_cast<int>(std::bit_width(unsigned{kQ - 2})) - 1;
    i16 power = a;
    CTRUGPU_UNROLL
    for (int bit = kTopBit - 1; bit >= 0; bit--) {
      power = multiply(power, power);
      if (((kQ - 2) >> bit & 1) != 0) power = multiply(power, a);
    }
    return power;
  }

 private:
  static CTRUGPU_INLINE i16 high(i16 a, i16 b) { return static_cast<i16>(a * b >> 16); }
};

}  // namespace ctrugpu

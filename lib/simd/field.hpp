// Arithmetic modulo an odd kQ in 16-bit lanes, with Montgomery's R = 2^16.
#pragma once

#include "scheme/modular.hpp"
#include "simd/vector.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

// The exact values of 16-bit lanes 0, 2, 4 .. and 1, 3, 5 .., which is how pair products deliver them.
struct Wide {
  I32 even;
  I32 odd;

  CTRUGPU_INLINE Wide operator+(const Wide& other) const { return {even + other.even, odd + other.odd}; }

  // Modulo 2^16.
  [[nodiscard]] CTRUGPU_INLINE I16 low() const { return as<I16>(alternate<2>(even, odd << 16)); }
  [[nodiscard]] CTRUGPU_INLINE I16 high() const { return as<I16>(alternate<2>(even >> 16, odd)); }
};

template <int kModulus>
struct Field16 {
  using Vector = I16;
  static constexpr int kQ = kModulus;
  static constexpr i64 kR = 1 << 16;
  static constexpr i64 kMaxMagnitude = (1 << 15) - 1;  // that a lane holds
  static_assert(kQ % 2 == 1 && kQ > 8 && kQ < 1 << 14);

  // A multiplier with its product by 1 / q modulo R, which saves one multiplication in each use.
  struct Factor {
    I16 value;
    I16 companion;
  };

  // The factor that multiplies lane i by rule(i) exactly.
  template <class Rule>
  static constexpr Factor constants(Rule rule) {
    const auto value = [rule](int i) { return Montgomery16<kQ>::constant(positive_mod(rule(i), kQ)); };
    return {tabulate<I16>(value), tabulate<I16>([value](int i) { return value(i) * kQInverse; })};
  }

  template <i64 kValue>
  static constexpr Factor kConstant = constants([](int) { return kValue; });

  // The factor that multiplies by b / R.
  static CTRUGPU_INLINE Factor factor(I16 b) { return {b, b * kQInverse}; }

  // The most that a product by one of constants() can be, for |a| <= bound.
  static constexpr i64 product_bound(i64 bound) { return bound * (kQ / 2) / kR + kQ / 2 + 2; }

  // a * b.value / R, at most |a * b.value| / R + q / 2 + 1 in size.
  static CTRUGPU_INLINE I16 multiply(I16 a, const Factor& b) {
    return multiply_high(a, b.value) - multiply_high(a * b.companion, splat<I16>(kQ));
  }
  static CTRUGPU_INLINE I16 multiply(I16 a, I16 b) { return multiply(a, factor(b)); }

  // a / R, at most |a| / R + q / 2 + 1 in size, which must fit a lane.
  static CTRUGPU_INLINE I16 reduce(const Wide& a) {
    return a.high() - multiply_high(a.low() * kQInverse, splat<I16>(kQ));
  }

  // Returns the same residues, at most 2^15 q / 2 + 2^16 in size. It multiplies the high 16 bits by R mod q
  // and adds the low 16 bits, which a bias makes signed.
  static CTRUGPU_INLINE Wide shrink(const Wide& a) {
    constexpr i32 kBias = 1 << 15;
    constexpr I16 kWeights = tabulate<I16>([](int i) { return i % 2 == 0 ? 1 : centred_mod(kR, kQ); });
    return {pair_products(as<I16>(a.even ^ kBias), kWeights) + kBias,
            pair_products(as<I16>(a.odd ^ kBias), kWeights) + kBias};
  }

  // The same residue, at most kCentredBound in size, and at most q / 2 if |a| <= 2^14. The reciprocal is at
  // least 2^14 and off by at most 1/2, so a / q is off by under |a| / (2^15 q), and it is never nearer than
  // 1 / (2q) to where rounding changes.
  static constexpr i64 kCentredBound = kQ / 2 + 1;
  static CTRUGPU_INLINE I16 centre(I16 a) {
    constexpr int kShift = static_cast<int>(std::bit_width(unsigned{kQ})) - 2;
    constexpr auto kReciprocal = static_cast<i16>(((kR << kShift) + kQ / 2) / kQ);
    const I16 scaled = multiply_high(a, splat<I16>(kReciprocal));
    return a - multiply_rounded(scaled, splat<I16>(1 << (15 - kShift))) * i16{kQ};
  }

  // The residue in [0, q), for |a| < q.
  static CTRUGPU_INLINE I16 lift(I16 a) { return a + (a >> 15 & i16{kQ}); }

  // The residue of size at most q / 2, for a in [0, q).
  static CTRUGPU_INLINE I16 lower(I16 a) { return a - ((i16{kQ / 2} - a) >> 15 & i16{kQ}); }

  // R^2 / a for a prime q, or 0 for 0: the inverse in Montgomery form. |a| <= q in, and under q out.
  static I16 invert(I16 a) {
    I16 power = a;  // going up from the lowest bit, the products overlap the squarings
    I16 result = a;
    for (int exponent = (kQ - 2) >> 1; exponent != 0; exponent >>= 1) {
      power = multiply(power, power);
      if (exponent % 2 != 0) result = multiply(result, power);
    }
    return result;
  }

  // Lanes 2i and 2i + 1 hold u + v x modulo x^2 - z. `twist` is constants() of 1 and z in those lanes.
  static CTRUGPU_INLINE Wide multiply_linear(I16 a, I16 b, const Factor& twist) {
    return {pair_products(a, multiply(b, twist)), pair_products(a, swap_pairs(b))};
  }

 private:
  static constexpr i16 kQInverse = Montgomery16<kQ>::kQInverse;
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

// Arithmetic modulo an odd kQ in 32-bit lanes, with Montgomery's R = 2^32. Field16 documents the members.
#pragma once

#include "scheme/modular.hpp"
#include "simd/vector.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

template <int kModulus>
struct Field32 {
  using Vector = I32;
  static constexpr int kQ = kModulus;
  static constexpr i64 kR = i64{1} << 32;
  static constexpr i64 kMaxMagnitude = (i64{1} << 31) - 1;
  // Above 2^30 a lane holds only the sum of two centred values, so every product is centred too.
  static constexpr bool kTight = kQ > 1 << 30;

  struct Factor {
    I32 value;
    I32 companion;
  };

  template <class Rule>
  static constexpr Factor constants(Rule rule) {
    const auto value = [rule](int i) { return centred_mod(positive_mod(rule(i), kQ) * kR, kQ); };
    return {tabulate<I32>(value), tabulate<I32>([value](int i) { return value(i) * kQInverse; })};
  }

  template <i64 kValue>
  static constexpr Factor kConstant = constants([](int) { return kValue; });

  static constexpr i64 product_bound(i64 bound) {
    return kTight ? kQ / 2 : bound * (kQ / 2) / kR + kQ / 2 + 2;
  }

  static CTRUGPU_INLINE I32 multiply(I32 a, const Factor& b) {
    const auto half = [](I32 x, I32 value, I32 companion) {
      return minus_multiple(multiply_even_lanes(x, value), multiply_even_lanes(x, companion));
    };
    const I32 product =
        high_halves(half(a, b.value, b.companion), half(odd(a), odd(b.value), odd(b.companion)));
    return kTight ? centre(product) : product;
  }

  // a * b / R, under q in size for a and b in [0, q). Fastest when both are in memory.
  static CTRUGPU_INLINE I32 multiply(const I32& a, const I32& b) {
    const auto half = [](U64 product) {
      return minus_multiple(product, multiply_even_lanes(as<I32>(product), splat<I32>(kQInverse)));
    };
    return high_halves(half(multiply_even_lanes(a, b)),
                       half(multiply_even_lanes(load_odd_lanes(a), load_odd_lanes(b))));
  }

  // Unless kTight, the quotient is by the power of two above q, which must be near it. |a| <= 2^31 - 2^kBits.
  static constexpr int kBits = static_cast<int>(std::bit_width(unsigned{kQ}));
  static constexpr i64 kCentredBound =
      kTight ? kQ / 2 : (1 << (kBits - 1)) + (kR >> (kBits + 1)) * ((i64{1} << kBits) - kQ);
  static_assert(kQ % 2 == 1 && kCentredBound < kQ);
  static CTRUGPU_INLINE I32 centre(I32 a) {
    if constexpr (kTight) {
      return a - ((a > kQ / 2) & kQ) + ((a < -(kQ / 2)) & kQ);
    } else {
      return a - ((a + (1 << (kBits - 1))) >> kBits) * kQ;
    }
  }

  static CTRUGPU_INLINE I32 lift(I32 a) { return as<I32>(minimum(as<U32>(a), as<U32>(a + kQ))); }

 private:
  static constexpr auto kQInverse = static_cast<i32>(inverse_mod_word(kQ));

  static CTRUGPU_INLINE I32 odd(I32 a) {
    return shuffle<4>(a, a, [](int i) { return i | 1; });
  }
  static CTRUGPU_INLINE I32 minus_multiple(U64 product, U64 quotient) {
    return as<I32>(product - multiply_even_lanes(as<I32>(quotient), splat<I32>(kQ)));
  }
  static CTRUGPU_INLINE I32 high_halves(I32 of_even, I32 of_odd) {
    if constexpr (kVectorBytes == 32) return alternate<4>(odd(of_even), of_odd);
    return shuffle<4>(of_even, of_odd, [](int i) { return (i | 1) + i % 2 * kLanesOf<I32>; });
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

// The Field of x25519_field.hpp for the 512-bit targets.
#pragma once

#include "simd/x25519_limbs.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {

// Five limbs of 51 bits, on IFMA's 52-bit multipliers. Those ignore any higher bit, so here it is a Factor
// that is carried, and a Product is left as it comes.
struct Field {
  static constexpr int kLimbs = x25519::kLimbs;
  struct Factor : Limbs<kLimbs> {};
  using Product = Limbs<kLimbs>;

  static constexpr int offset(int i) { return x25519::kLimbBits * i; }
  static constexpr u64 factor_bound(int /*i*/) { return u64{1} << 52; }
  static constexpr u64 product_bound(int /*i*/) { return u64{1} << 61; }

  // A term's high half has the weight 2^52, so it counts twice in the next column. Columns 5 to 9 wrap, and
  // 19 = 2 * 9 + 1 lets them share that doubling. The first limb is the largest, and is below 267 2^52.
  static CTRUGPU_INLINE Product multiply(const Factor& a, const Factor& b) {
    Product upper = {};
    add_terms<kHigh, kAll>(upper, kLimbs, a, b);
    upper = each_limb<Product>([&](int k) { return twice(upper.limbs[k]); });
    add_terms<kLow, kAll>(upper, kLimbs, a, b);

    Product lower = each_limb<Product>([&](int k) { return (upper.limbs[k] << 3) + upper.limbs[k]; });
    add_terms<kHigh, kAll>(lower, 0, a, b);
    lower = each_limb<Product>([&](int k) { return twice(lower.limbs[k]) + upper.limbs[k]; });
    add_terms<kLow, kAll>(lower, 0, a, b);
    return lower;
  }

  // The terms off the diagonal count twice more, so there are two doublings, and 19 = 2 (2 * 4 + 1) + 1.
  static CTRUGPU_INLINE Product square(const Factor& a) {
    Product upper = {};
    add_terms<kHigh, kAboveDiagonal>(upper, kLimbs, a, a);
    upper = each_limb<Product>([&](int k) { return k + 1 < kLimbs ? twice(upper.limbs[k]) : U64{}; });
    add_terms<kLow, kAboveDiagonal>(upper, kLimbs, a, a);
    add_terms<kHigh, kDiagonal>(upper, kLimbs, a, a);
    upper = each_limb<Product>([&](int k) { return twice(upper.limbs[k]); });
    add_terms<kLow, kDiagonal>(upper, kLimbs, a, a);

    Product lower = each_limb<Product>([&](int k) { return upper.limbs[k] << 2; });
    add_terms<kHigh, kAboveDiagonal>(lower, 0, a, a);
    lower = each_limb<Product>([&](int k) { return twice(lower.limbs[k]) + upper.limbs[k]; });
    add_terms<kLow, kAboveDiagonal>(lower, 0, a, a);
    add_terms<kHigh, kDiagonal>(lower, 0, a, a);
    lower = each_limb<Product>([&](int k) { return twice(lower.limbs[k]) + upper.limbs[k]; });
    add_terms<kLow, kDiagonal>(lower, 0, a, a);
    return lower;
  }

  // It takes any limbs.
  static CTRUGPU_INLINE Factor factor(const Product& a) {
    return each_limb<Factor>([&](int i) {
      const U64 kept = a.limbs[i] & x25519::kLimbMask;
      const U64 carried = a.limbs[(i + kLimbs - 1) % kLimbs] >> x25519::kLimbBits;
      return i == 0 ? add_low_52(kept, carried, splat<U64>(x25519::kWrap)) : kept + carried;
    });
  }

  static CTRUGPU_INLINE Factor add(const Product& a, const Product& b) {
    return factor(each_limb<Product>([&](int i) { return a.limbs[i] + b.limbs[i]; }));
  }

  // Adding 2^11 p keeps each limb positive.
  static CTRUGPU_INLINE Factor subtract(const Product& a, const Product& b) {
    return factor(
        each_limb<Product>([&](int i) { return a.limbs[i] + (x25519::limb_of_p(i) << 11) - b.limbs[i]; }));
  }

  static CTRUGPU_INLINE Factor add_a24_times(const Product& a, const Factor& b) {
    return factor(each_limb<Product>([&](int i) {
      const U64 a24 = splat<U64>(x25519::kA24);
      const U64 low = add_low_52(a.limbs[i], b.limbs[i], a24);
      const U64 high = add_high_52(U64{}, b.limbs[(i + kLimbs - 1) % kLimbs], a24);
      return i == 0 ? add_low_52(low, high, splat<U64>(2 * x25519::kWrap)) : low + twice(high);
    }));
  }

  static CTRUGPU_INLINE Factor from_51(const Limbs51& a) { return {a}; }
  static CTRUGPU_INLINE Limbs51 to_51(const Product& a) { return a; }

 private:
  enum Half : u8 { kLow, kHigh };
  enum Terms : u8 { kAll, kDiagonal, kAboveDiagonal };

  // Adds that half of each such term a[i] b[j] that falls in the five columns from `first` on.
  template <Half kHalf, Terms kTerms>
  static CTRUGPU_INLINE void add_terms(Product& sums, int first, const Factor& a, const Factor& b) {
    CTRUGPU_UNROLL
    for (int i = 0; i < kLimbs; i++) {
      CTRUGPU_UNROLL
      for (int k = 0; k < kLimbs; k++) {
        const int j = first + k - i - (kHalf == kHigh ? 1 : 0);
        if (j < 0 || j >= kLimbs || (kTerms == kDiagonal && j != i) || (kTerms == kAboveDiagonal && j <= i))
          continue;
        sums.limbs[k] = kHalf == kHigh ? add_high_52(sums.limbs[k], a.limbs[i], b.limbs[j])
                                       : add_low_52(sums.limbs[k], a.limbs[i], b.limbs[j]);
      }
    }
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

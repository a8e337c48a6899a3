// The Field of x25519_field.hpp for AVX2.
#pragma once

#include "simd/x25519_limbs.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {

// Ten limbs of 26 and 25 bits in turn, on 32-bit multipliers. A Product is carried, and a Factor need not be.
struct Field {
  static constexpr int kLimbs = 10;
  using Factor = Limbs<kLimbs>;
  using Product = Limbs<kLimbs>;

  static constexpr int offset(int i) { return (x25519::kLimbBits * i + 1) / 2; }
  static constexpr int width(int i) { return 26 - i % 2; }
  static constexpr u64 mask(int i) { return (u64{1} << width(i)) - 1; }
  static constexpr u64 product_bound(int i) { return mask(i) + (u64{1} << 18); }
  static constexpr u64 factor_bound(int i) { return product_bound(i) + 2 * mask(i); }

  // A term is doubled if both limbs are odd, and is 19 times as much if it wraps. 19 times an even limb, and
  // 38 times an odd one, are below 2^32. The first column is the largest, and is below 2^63.
  [[gnu::noinline]] static Product multiply(const Factor& a, const Factor& b) {
    Factor wrapped = each_limb<Factor>([&](int j) { return times(x25519::kWrap, b.limbs[j]); });
    keep_in_memory(wrapped);
    Product sums;
    CTRUGPU_UNROLL
    for (int i = 0; i < kLimbs; i++) {
      CTRUGPU_UNROLL
      for (int j = 0; j < kLimbs; j++) {
        const U64 left = i % 2 == 1 && j % 2 == 1 ? twice(a.limbs[i]) : a.limbs[i];
        const U64& right = (i + j < kLimbs ? b : wrapped).limbs[j];
        U64& sum = sums.limbs[(i + j) % kLimbs];
        sum = i == 0 ? multiply_low_halves(left, right) : add_low_halves_product(sum, left, right);
      }
      keep_in_memory(wrapped);
    }
    return carry(sums);
  }

  [[gnu::noinline]] static Product square(const Factor& a) {
    // Only the upper limbs wrap. An odd one is doubled too, since most of its terms need that.
    Factor wrapped;
    CTRUGPU_UNROLL
    for (int j = kLimbs / 2; j < kLimbs; j++) wrapped.limbs[j] = times(x25519::kWrap << j % 2, a.limbs[j]);
    keep_in_memory(wrapped);
    Product sums;
    CTRUGPU_UNROLL
    for (int i = 0; i < kLimbs; i++) {
      CTRUGPU_UNROLL
      for (int j = i; j < kLimbs; j++) {
        const bool wraps = i + j >= kLimbs;
        const int doublings = (i != j ? 1 : 0) + (i & j & 1) - (wraps ? j % 2 : 0);
        const U64 left = doublings == 0   ? a.limbs[i]
                         : doublings == 1 ? twice(a.limbs[i])
                                          : twice(twice(a.limbs[i]));
        const U64& right = (wraps ? wrapped : a).limbs[j];
        U64& sum = sums.limbs[(i + j) % kLimbs];
        sum = i == 0 ? multiply_low_halves(left, right) : add_low_halves_product(sum, left, right);
      }
      keep_in_memory(wrapped);
    }
    return carry(sums);
  }

  // A copy would slow the ladder by a sixth.
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
  static CTRUGPU_INLINE const Factor& factor(const Product& a) { return a; }

  static CTRUGPU_INLINE Factor add(const Product& a, const Product& b) {
    return each_limb<Factor>([&](int i) { return a.limbs[i] + b.limbs[i]; });
  }

  // Adding 2p keeps each limb positive.
  static CTRUGPU_INLINE Factor subtract(const Product& a, const Product& b) {
    return each_limb<Factor>([&](int i) {
      return a.limbs[i] + 2 * (i == 0 ? mask(0) + 1 - x25519::kWrap : mask(i)) - b.limbs[i];
    });
  }

  // Each limb of the sum is below 2^45, so the carries are small enough to be taken all at once.
  static CTRUGPU_INLINE Factor add_a24_times(const Product& a, const Factor& b) {
    const auto sum = each_limb<Factor>([&](int i) { return a.limbs[i] + times(x25519::kA24, b.limbs[i]); });
    return each_limb<Factor>([&](int i) {
      const int lower = (i + kLimbs - 1) % kLimbs;
      const U64 carried = sum.limbs[lower] >> width(lower);
      return (sum.limbs[i] & mask(i)) + (i == 0 ? times(x25519::kWrap, carried) : carried);
    });
  }

  static CTRUGPU_INLINE Product from_51(const Limbs51& a) {
    return each_limb<Product>(
        [&](int i) { return i % 2 == 0 ? a.limbs[i / 2] & mask(0) : a.limbs[i / 2] >> width(0); });
  }

  static CTRUGPU_INLINE Limbs51 to_51(const Product& a) {
    return each_limb<Limbs51>([&](int i) { return a.limbs[2 * i] + (a.limbs[2 * i + 1] << width(0)); });
  }

 private:
  static CTRUGPU_INLINE U64 times(u64 constant, U64 a) {
    return multiply_low_halves(a, splat<U64>(constant));
  }

  // The sums take most of AVX2's registers. This makes the compiler read the other operands from memory in
  // each row, which is free, and not keep them and spill the sums.
  static CTRUGPU_INLINE void keep_in_memory(Factor& a) { asm("" : : "r"(&a) : "memory"); }

  // Limbs below 2^63 in. Two chains of carries run side by side, and each ends by adding less than 2^17 to a
  // limb that the other has already cut.
  static CTRUGPU_INLINE Product carry(Product& a) {
    const auto pass_on = [&](int i) __attribute__((always_inline)) {
      const U64 carried = a.limbs[i] >> width(i);
      a.limbs[i] &= mask(i);
      a.limbs[(i + 1) % kLimbs] += i + 1 < kLimbs ? carried : carried + twice(carried) + (carried << 4);
    };
    CTRUGPU_UNROLL
    for (int i = 0; i <= kLimbs / 2; i++) {
      pass_on(i);
      pass_on((i + kLimbs / 2) % kLimbs);
    }
    return each_limb<Product>([&](int i) { return a.limbs[i]; });
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

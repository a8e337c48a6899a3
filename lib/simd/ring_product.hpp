// Products in rings that have no transform, as Hankel matrices times vectors: out[t] = sum of h[t + k] b[k].
// Karatsuba's trick halves the matrix until it fits the registers, and pair products do the rest.
#pragma once

#include "scheme/ring.hpp"
#include "simd/field.hpp"
#include "simd/polynomial.hpp"
#include "simd/tile_product.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace hankel {

// In all that follows, a matrix of side kSide vectors has 2 kSide vectors of h.

// An unaligned 512-bit load always spans two cache lines, and loading every window would bound the speed.
// This many windows come from slide() instead.
inline constexpr int kSlidWindows = 3;

// A 32-bit lane of a window holds h[2j + k] and h[2j + k + 1], for an even k. Times b[k] and b[k + 1] it adds
// to out[2j], and times b[k - 1] and b[k] to out[2j + 1]. One window serves a whole antidiagonal of blocks.
// This does every k that is kOffset or more modulo the lanes, for kParities parities of t from `parity` on.
template <int kOffset, int kSets, int kParities, int kSide>
CTRUGPU_INLINE void add_columns(const I16* h, const i16* b, int parity,
                                I32 (&sets)[kSets][kParities][kSide]) {
  auto& sums = sets[kOffset / 2 % kSets];
  I16 pairs[kParities][kSide];
  CTRUGPU_UNROLL
  for (int p = 0; p < kParities; p++) {
    CTRUGPU_UNROLL
    for (int column = 0; column < kSide; column++) {
      const int first = column * kLanes + kOffset - parity - p;
      pairs[p][column] = as<I16>(splat<I32>(first < 0 ? b[0] << 16 : load<i32>(b + first)));
    }
  }
  CTRUGPU_UNROLL
  for (int diagonal = 0; diagonal < 2 * kSide - 1; diagonal++) {
    const I16 window = diagonal < kSlidWindows
                           ? slide<kOffset>(h + diagonal)
                           : load<I16>(reinterpret_cast<const i16*>(h + diagonal) + kOffset);
    CTRUGPU_UNROLL
    for (int row = 0; row < kSide; row++) {
      if (diagonal < row || diagonal - row >= kSide) continue;
      CTRUGPU_UNROLL
      for (int p = 0; p < kParities; p++) {
        sums[p][row] = add_pair_products(sums[p][row], window, pairs[p][diagonal - row]);
      }
    }
  }
  if constexpr (kOffset + 2 < kLanes) add_columns<kOffset + 2>(h, b, parity, sets);
}

template <int kSide, int kParities, int kParity>
CTRUGPU_INLINE void schoolbook(const I16* h, const I16* vector, const Wide* base, Wide* out) {
  // The fused instruction needs ten sums in flight to hide its latency.
  constexpr int kSets = kTarget != Target::kAvx2 && kParities * kSide < 10 ? 2 : 1;
  const auto* b = reinterpret_cast<const i16*>(vector);
  const I16 last = as<I16>(splat<U32>(static_cast<u16>(b[kSide * kLanes - 1])));  // has no pair in odd rows
  I32 sums[kSets][kParities][kSide];
  CTRUGPU_UNROLL
  for (int p = 0; p < kParities; p++) {
    CTRUGPU_UNROLL
    for (int row = 0; row < kSide; row++) {
      if constexpr (kSets == 2) sums[1][p][row] = I32{};
      sums[0][p][row] =
          kParity + p == 0 ? base[row].even : add_pair_products(base[row].odd, h[kSide + row], last);
    }
  }
  add_columns<0>(h, b, kParity, sums);
  CTRUGPU_UNROLL
  for (int p = 0; p < kParities; p++) {
    CTRUGPU_UNROLL
    for (int row = 0; row < kSide; row++) {
      if constexpr (kSets == 2) sums[0][p][row] += sums[1][p][row];
      (kParity + p == 0 ? out[row].even : out[row].odd) = sums[0][p][row];
    }
  }
}

constexpr bool is_halved(int side) {
  return side % 2 == 0 && side > 4;
}

// The factor by which the sums inside multiply_add() can exceed the entries of its operands.
constexpr int growth(int side) {
  return is_halved(side) ? 2 * growth(side / 2) : 1;
}

template <int kSide>
inline constexpr Wide kZeros[kSide] = {};

template <int kSide>
void multiply_add(const I16* h, const I16* b, const Wide* base, Wide* out);

// Three products of side kHalf for four:  | H0 H1 | | b0 |  =  | H1 (b0 + b1) + (H0 - H1) b0 |
//                                         | H1 H2 | | b1 |     | H1 (b0 + b1) + (H2 - H1) b1 |
template <int kHalf>
struct Halves {
  I16 upper[2 * kHalf];  // H0 - H1
  I16 lower[2 * kHalf];  // H2 - H1
  I16 sum[kHalf];        // b0 + b1

  CTRUGPU_INLINE void split(const I16* h, const I16* b) {
    CTRUGPU_UNROLL_BY(3)
    for (int i = 0; i < kHalf; i++) {
      const I16 quarter[] = {h[i], h[i + kHalf], h[i + 2 * kHalf], h[i + 3 * kHalf]};
      upper[i] = quarter[0] - quarter[1];
      upper[i + kHalf] = quarter[1] - quarter[2];
      lower[i] = quarter[2] - quarter[1];
      lower[i + kHalf] = quarter[3] - quarter[2];
      sum[i] = b[i] + b[i + kHalf];
    }
  }

  CTRUGPU_INLINE void multiply(const I16* middle, const I16* b, Wide* out) const {
    multiply_add<kHalf>(middle, sum, kZeros<kHalf>, out);
    multiply_add<kHalf>(lower, b + kHalf, out, out + kHalf);
    multiply_add<kHalf>(upper, b, out, out);
  }
};

// out = base + h b, exact modulo 2^32 if growth(kSide) times each operand fits 16 bits, and always modulo
// 2^16. `out` may be `base`.
template <int kSide>
[[gnu::noinline]] void multiply_add(const I16* h, const I16* b, const Wide* base, Wide* out) {
  if constexpr (is_halved(kSide)) {
    Halves<kSide / 2> halves;
    halves.split(h, b);
    if (base == kZeros<kSide>) return halves.multiply(h + kSide / 2, b, out);
    Wide product[kSide];
    halves.multiply(h + kSide / 2, b, product);
    CTRUGPU_UNROLL_BY(6)
    for (int i = 0; i < kSide; i++) out[i] = base[i] + product[i];
  } else if constexpr (kTarget == Target::kAvx2 && kSide > 3) {  // its registers hold one parity at a time
    schoolbook<kSide, 1, 0>(h, b, base, out);
    schoolbook<kSide, 1, 1>(h, b, base, out);
  } else {
    schoolbook<kSide, 2, 0>(h, b, base, out);
  }
}

}  // namespace hankel

inline constexpr int kPowerOfTwo = 0;

// The product of a and b in the ring, whose values from kN on are unspecified.
//
// With kQ = kPowerOfTwo it takes any operands, and is right modulo 2^16. With an odd kQ it takes
// |a| <= kMaxSmall and |b| <= Field16::kCentredBound, is right modulo kQ, and suits Field16::reduce().
// With kBothLarge, which needs kTakesTwoLarge, a may be as large as b.
template <Ring kRing, int kN, int kQ, bool kBothLarge = false>
class RingProduct {
  using Poly = Polynomial<kN>;
  static constexpr int kVectors = Poly::kVectors;
  static constexpr int kHalf = kVectors / 2;
  static_assert(kRing == Ring::kPrime || kRing == Ring::kCyclic);

 public:
  static constexpr int kMaxSmall = 62;
  // Whether 32 bits hold a half-size product of centred operands on top of one that has been shrunk.
  static constexpr bool kTakesTwoLarge =
      i64{kQ / 2 + 1} * (kQ / 2 + 1) * kHalf * kLanes + (i64{kQ + 4} << 14) < i64{1} << 31;

  [[gnu::noinline]] RingProduct(const Poly& a, const Poly& b) {
    // Reversing b turns the Toeplitz matrix of "multiply by a" into a Hankel matrix.
    I16 reversed[kVectors];
    for (int i = 0; i < kVectors; i++) {
      reversed[kVectors - 1 - i] = shuffle<2>(b[i], b[i], [](int lane) { return kLanes - 1 - lane; });
    }
    I16 h[2 * kVectors];
    hankel::Halves<kHalf> halves;
    diagonals(a, h);
    halves.split(h, reversed);
    if constexpr (kQ != kPowerOfTwo) {
      // A diagonal adds two coefficients of a. A value adds a product by those and one by their differences,
      // and value 0 of the prime ring two such values.
      constexpr i64 kMaxB = Field16<kQ>::kCentredBound;
      constexpr i64 kMaxValue = (kMaxB * kMaxSmall) * (2 * (2 + 4) * kHalf * kLanes + 1);
      static_assert(hankel::growth(kHalf) * kMaxB <= Field16<kQ>::kMaxMagnitude);
      static_assert((kMaxValue >> 16) + kQ / 2 + 2 <= Field16<kQ>::kMaxMagnitude);
      for (I16& sum : halves.sum) sum = Field16<kQ>::centre(sum);
    }
    if constexpr (kBothLarge) {
      multiply_large(halves, h + kHalf, reversed);
    } else {
      halves.multiply(h + kHalf, reversed, values_);
    }

    if constexpr (kRing == Ring::kPrime) {  // the diagonals also put x^(n - 1) of the plain product into x^0
      static_assert(kN % 2 == 1);
      const i32 last = values_[(kN - 1) / kLanes].even[(kN - 1) % kLanes / 2];
      values_[0].even -= I32{last - a.coefficients()[kN - 1] * b.coefficients()[kN - 1]};
    }
  }

  CTRUGPU_INLINE const Wide& operator[](int i) const { return values_[i]; }

 private:
  // Halves::multiply(), with a reduction before and after each product.
  CTRUGPU_INLINE void multiply_large(hankel::Halves<kHalf>& halves, I16* middle, const I16* b) {
    static_assert(kTakesTwoLarge);
    using Field = Field16<kQ>;
    for (int i = 0; i < kVectors; i++) {
      middle[i] = Field::centre(middle[i]);
      halves.upper[i] = Field::centre(halves.upper[i]);
      halves.lower[i] = Field::centre(halves.lower[i]);
    }
    hankel::multiply_add<kHalf>(middle, halves.sum, hankel::kZeros<kHalf>, values_);
    for (int i = 0; i < kHalf; i++) values_[i] = Field::shrink(values_[i]);
    hankel::multiply_add<kHalf>(halves.lower, b + kHalf, values_, values_ + kHalf);
    hankel::multiply_add<kHalf>(halves.upper, b, values_, values_);
    for (Wide& value : values_) value = Field::shrink(value);
  }

  // a between zeros. at(i, shift) is vector i of the sequence a[j + shift], for n - kPadded <= shift <= 1.
  class Shifted {
   public:
    CTRUGPU_INLINE explicit Shifted(const Poly& a) {
      CTRUGPU_UNROLL
      for (int i = 0; i < kMargin; i++) vectors_[i] = I16{};
      CTRUGPU_UNROLL_BY(4)
      for (int i = 0; i < kVectors; i++) vectors_[kMargin + i] = a[i];
      vectors_[kMargin + kVectors] = I16{};
    }
    [[nodiscard]] CTRUGPU_INLINE I16 at(int i, int shift) const {
      return load<I16>(reinterpret_cast<const i16*>(vectors_ + kMargin + i) + shift);
    }

   private:
    static constexpr int kMargin = ceil_div(Poly::kPadded - kN, kLanes);
    I16 vectors_[kMargin + kVectors + 1];
  };

  // Diagonal 0 falls in the last lane of the first half of h.
  static CTRUGPU_INLINE I16 main_diagonal(const Poly& a) {
    return splat<I16>(a.coefficients()[0]) & ~first_lanes<I16>(kLanes - 1);
  }

  // h starts at diagonal 1 - kPadded. Diagonal j is a[j] for j >= 0, plus what x^n wraps around for j <= 0.
  static CTRUGPU_INLINE void diagonals(const Poly& a, I16* h) {
    constexpr int kWrap = kN + 1 - Poly::kPadded;
    const Shifted shifted(a);
    CTRUGPU_UNROLL_BY(4)
    for (int i = 0; i < kVectors; i++) {
      h[i] = shifted.at(i, kWrap);
      if constexpr (kRing == Ring::kPrime) h[i] += shifted.at(i, kWrap - 1);
      h[kVectors + i] = shifted.at(i, 1);
    }
    h[kVectors - 1] += main_diagonal(a);
  }

  Wide values_[kVectors];
};

// For |a| <= kMaxSmall. On tiles, the thread must hold a TilesIf<true>.
template <Ring kRing, int kN, int kQ, bool kOnTiles>
using ProductBySmall = std::conditional_t<kOnTiles, TileProduct<kRing, kN>, RingProduct<kRing, kN, kQ>>;

// Products modulo an odd kQ. Large operands, like the results, are at most Field16::kCentredBound in size,
// and `out` may be an operand.
template <Ring kRing, int kN, int kQ, bool kOnTiles = false>
struct RingModulo {
  using Field = Field16<kQ>;
  using Poly = Polynomial<kN>;
  using Product = ProductBySmall<kRing, kN, kQ, kOnTiles>;

  // kScale times vector i of a product, under q in size.
  template <i64 kScale>
  static CTRUGPU_INLINE I16 scaled(const auto& product, int i) {
    return Field::multiply(Field::reduce(product[i]), Field::template kConstant<kScale * Field::kR>);
  }

  // |small| <= Product::kMaxSmall.
  [[gnu::noinline]] static void multiply_small(const Poly& small, const Poly& large, Poly& out) {
    const Product product(small, large);
    out.fill([&](int i) { return Field::centre(scaled<1>(product, i)); });
  }

  [[gnu::noinline]] static void multiply(const Poly& a, const Poly& b, Poly& out) {
    if constexpr (Product::kTakesTwoLarge) {
      const RingProduct<kRing, kN, kQ, true> product(a, b);
      out.fill([&](int i) { return Field::centre(scaled<1>(product, i)); });
    } else {  // a goes in as two small limbs
      constexpr int kLimbBits = 6;
      constexpr i16 kRounding = 1 << (kLimbBits - 1);
      static_assert((Field::kCentredBound + kRounding) >> kLimbBits <= Product::kMaxSmall);
      Poly limb;
      limb.fill([&](int i) { return (a[i] + kRounding) >> kLimbBits; });
      const Product high(limb, b);
      limb.fill([&](int i) { return a[i] - (limb[i] << kLimbBits); });
      const Product low(limb, b);
      out.fill([&](int i) { return Field::centre(scaled<1>(low, i) + scaled<1 << kLimbBits>(high, i)); });
    }
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

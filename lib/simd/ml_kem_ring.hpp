// ML-KEM's ring (FIPS 203, sections 4.2.1 and 4.3): transforms, products and encodings.
#pragma once

#include "scheme/ml_kem.hpp"
#include "simd/ntt.hpp"
#include "simd/packing.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::ml_kem_ring {

using ml_kem::kN;
using ml_kem::kQ;
using Field = Field16<kQ>;
using Poly = Polynomial<kN>;

struct Plan {
  using Field = Field16<kQ>;
  static constexpr int kSize = kN;
  static constexpr int kFactors = 1;
  static constexpr int kLayers = 7;
  static constexpr i64 root(int layer, int index) { return ml_kem::zeta((1 << layer) + index); }
};
using Transform = Ntt<Plan>;

// The largest sizes of a value after each step.
inline constexpr int kMaxTerms = 4;
inline constexpr i64 kDecodedBound = (1 << 12) - 1;
inline constexpr i64 kTransformBound = Transform::forward_bound(kQ);
inline constexpr i64 kSumBound =
    kDecodedBound * Field::product_bound(kTransformBound) * 2 * kMaxTerms / Field::kR + kQ / 2 + 2;
inline constexpr i64 kProductBound = Transform::inverse_bound(kSumBound);

// Algorithm 9, in place. |a| <= q in.
CTRUGPU_INLINE void transform(Poly& a) {
  Transform::forward<kQ>(a.vectors);
}

// A transform made ready to be a factor of several products: for each residue b0 + b1 x, the weights of a0
// and a1 in each half of (a0 + a1 x)(b0 + b1 x).
struct Factor {
  Poly for_even;  // b0, b1 gamma
  Poly for_odd;   // b1, b0
};

template <i64 kScale>
struct Twists {
  Field::Factor at[Poly::kVectors] = {};

  constexpr Twists() {
    int first = 0;
    for (Field::Factor& twist : at) {
      twist = Field::constants(
          [first](int lane) { return lane % 2 == 0 ? kScale : kScale * ml_kem::gamma((first + lane) / 2); });
      first += kLanes;
    }
  }
};

// Makes a factor of kScale times the transform b.
template <i64 kScale>
[[gnu::noinline]] void prepare(const Poly& b, Factor& factor) {
  static constexpr Twists<kScale * Field::kR> kTwists;
  for (int i = 0; i < Poly::kVectors; i++) {
    factor.for_even[i] = Field::multiply(b[i], kTwists.at[i]);
    factor.for_odd[i] = swap_pairs(Field::multiply(b[i], Field::kConstant<kScale * Field::kR>));
  }
}

// The scale that makes up for what inverse_transform() leaves out.
inline constexpr i64 kInverseScale = inverse_mod_prime(1 << Plan::kLayers, kQ);

CTRUGPU_INLINE void inverse_transform(Poly& sum) {
  Transform::inverse<kSumBound>(sum.vectors);
}

// A sum of products by algorithm 11. |a| <= kDecodedBound in.
template <int kTerms>
[[gnu::noinline]] void inner_product(const Poly (&a)[kTerms], const Factor (&b)[kTerms], Poly& sum) {
  static_assert(kTerms <= kMaxTerms);
  sum.fill([&](int i) {
    Wide wide = {pair_products(a[0][i], b[0].for_even[i]), pair_products(a[0][i], b[0].for_odd[i])};
    CTRUGPU_UNROLL
    for (int term = 1; term < kTerms; term++) {
      wide.even = add_pair_products(wide.even, a[term][i], b[term].for_even[i]);
      wide.odd = add_pair_products(wide.odd, a[term][i], b[term].for_odd[i]);
    }
    return Field::reduce(wide);
  });
}

// In the next three, `room` counts the bytes from `string` on that may be touched. The more there are, the
// fewer vectors need a partial load or store.

// Algorithm 5 on rule(i), which is in [0, 2^kBits). It may spoil later bytes.
template <int kBits, class Rule>
CTRUGPU_INLINE void encode(u8* string, size_t room, Rule rule) {
  CTRUGPU_NO_UNROLL
  for (int i = 0; i < Poly::kVectors; i++) pack_vector<kBits>(rule(i), string, room, i);
}

// Algorithm 6 without its reduction.
[[gnu::noinline]] inline void decode(const u8* string, size_t room, Poly& a) {
  a.fill([=](int i) { return unpack_vector<12>(string, room, i); });
}

// Algorithm 6 and equation 4.8, on vector i.
template <int kBits>
CTRUGPU_INLINE I16 decompress(const u8* string, size_t room, int i) {
  return multiply_rounded(unpack_vector<kBits>(string, room, i) << (15 - kBits), splat<I16>(kQ));
}

// Equation 4.7 on x, given 2^kBits x modulo q and at most kCompressBound in size. It needs no division: the
// result is the c with 2^kBits x = c q + rest for |rest| < q / 2, so c is -rest / q modulo 2^kBits.
inline constexpr i64 kCompressBound = 1 << 14;
template <int kBits>
CTRUGPU_INLINE I16 compress(I16 scaled) {
  constexpr auto kMinusQInverse = static_cast<i16>(0 - inverse_mod_word(kQ));
  return Field::centre(scaled) * kMinusQInverse & i16{(1 << kBits) - 1};
}

// The residue in [0, q).
CTRUGPU_INLINE I16 residue(I16 a) {
  return Field::lift(Field::centre(a));
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::ml_kem_ring

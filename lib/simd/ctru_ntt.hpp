// The transform of the 768 sets (scheme/ctru_transform.hpp).
//
// Its radix-2 layers never join coefficients that differ modulo 6. So the pairs of coefficients are
// deinterleaved into three streams, each of which takes a plain transform of 256 values, and the radix-3
// layer then joins the streams lane by lane. Slot 3i + k ends as pair i of stream k.
#pragma once

#include "scheme/ctru_transform.hpp"
#include "simd/polynomial.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::ctru_ntt {

using Coefficients = Polynomial<ctru_transform::kN>;

struct Slots {
  I16 stream[3][Coefficients::kVectors / 3];
};

// Between streams and the slots in their own order, as a public key has them.
void deinterleave(const Coefficients& in_order, Slots& slots);
void collect(const Slots& slots, Coefficients& in_order);

// 2^10 times the product of h with `small`, under 2q in size, from the slots of 2^16 h in [0, q).
// |small| <= kMaxSmall. The factor 2^10 is the first step of compression.
inline constexpr int kMaxSmall = 7;
inline constexpr int kProductScale = 1 << 10;
void multiply(const Slots& h, const Coefficients& small, Coefficients& product);

// Products over the integers, by a second transform modulo 1153 and the Chinese remainder theorem.
inline constexpr int kMaxExactSmall = 3;
inline constexpr int kMaxExactLarge = 256;
struct ExactFactor {
  Slots main;
  Slots second;
};
void prepare(const Coefficients& small, ExactFactor& factor);
// In place, and right modulo 2^16.
void multiply_exactly(const ExactFactor& factor, Coefficients& large);

// The slots of 2^16 g / f in [0, q), for small f and g. False if f has no inverse.
bool divide(const Coefficients& g, const Coefficients& f, Slots& quotient);

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::ctru_ntt

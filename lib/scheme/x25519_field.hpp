// Arithmetic modulo p = 2^255 - 19 on 64-bit words, at run time or compile time. Nothing here branches on a
// value.
#pragma once

#include "scheme/x25519.hpp"

namespace ctrugpu::x25519 {

inline constexpr int kLimbs = 5;
inline constexpr int kLimbBits = 51;
inline constexpr u64 kLimbMask = (u64{1} << kLimbBits) - 1;
inline constexpr u64 kWrap = 19;  // 2^255 modulo p

// Limb i of p.
CTRUGPU_INLINE constexpr u64 limb_of_p(int i) {
  return i == 0 ? kLimbMask + 1 - kWrap : kLimbMask;
}

// The sum of limbs[i] 2^(51 i). An element is "tight" if its limbs are below kTightLimb, and "loose" if they
// are below kLooseLimb.
struct Element {
  u64 limbs[kLimbs];
};

inline constexpr u64 kTightLimb = (u64{1} << kLimbBits) + (u64{1} << 18);
inline constexpr u64 kLooseLimb = u64{1} << 53;
inline constexpr Element kOne = {{1}};

// Any limbs in, tight out.
CTRUGPU_INLINE constexpr Element carry(const Element& a) {
  const auto& [a0, a1, a2, a3, a4] = a.limbs;
  return {{(a0 & kLimbMask) + kWrap * (a4 >> kLimbBits), (a1 & kLimbMask) + (a0 >> kLimbBits),
           (a2 & kLimbMask) + (a1 >> kLimbBits), (a3 & kLimbMask) + (a2 >> kLimbBits),
           (a4 & kLimbMask) + (a3 >> kLimbBits)}};
}

// Tight in, loose out.
CTRUGPU_INLINE constexpr Element operator+(const Element& a, const Element& b) {
  Element sum{};
  CTRUGPU_UNROLL
  for (int i = 0; i < kLimbs; i++) sum.limbs[i] = a.limbs[i] + b.limbs[i];
  return sum;
}

// Tight in, loose out. Adding 2p keeps each limb positive.
CTRUGPU_INLINE constexpr Element operator-(const Element& a, const Element& b) {
  Element difference{};
  CTRUGPU_UNROLL
  for (int i = 0; i < kLimbs; i++) difference.limbs[i] = a.limbs[i] + 2 * limb_of_p(i) - b.limbs[i];
  return difference;
}

using Wide = unsigned __int128;

// Reduces the five columns of a product to a tight element. The last must be below 2^110, and the others
// below 2^114, so that every carry fits a word.
CTRUGPU_INLINE constexpr Element from_columns(Wide c0, Wide c1, Wide c2, Wide c3, Wide c4) {
  return carry({{(static_cast<u64>(c0) & kLimbMask) + static_cast<u64>(c4 >> kLimbBits) * kWrap,
                 (static_cast<u64>(c1) & kLimbMask) + static_cast<u64>(c0 >> kLimbBits),
                 (static_cast<u64>(c2) & kLimbMask) + static_cast<u64>(c1 >> kLimbBits),
                 (static_cast<u64>(c3) & kLimbMask) + static_cast<u64>(c2 >> kLimbBits),
                 (static_cast<u64>(c4) & kLimbMask) + static_cast<u64>(c3 >> kLimbBits)}});
}

// Loose in, tight out. The first column is below 77 2^106, and the last below 5 2^106.
CTRUGPU_INLINE constexpr Element operator*(const Element& a, const Element& b) {
  const Wide a0 = a.limbs[0], a1 = a.limbs[1], a2 = a.limbs[2], a3 = a.limbs[3], a4 = a.limbs[4];
  const auto& [b0, b1, b2, b3, b4] = b.limbs;
  const u64 w1 = kWrap * b1, w2 = kWrap * b2, w3 = kWrap * b3, w4 = kWrap * b4;
  return from_columns(a0 * b0 + a1 * w4 + a2 * w3 + a3 * w2 + a4 * w1,  //
                      a0 * b1 + a1 * b0 + a2 * w4 + a3 * w3 + a4 * w2,  //
                      a0 * b2 + a1 * b1 + a2 * b0 + a3 * w4 + a4 * w3,  //
                      a0 * b3 + a1 * b2 + a2 * b1 + a3 * b0 + a4 * w4,  //
                      a0 * b4 + a1 * b3 + a2 * b2 + a3 * b1 + a4 * b0);
}

// Loose in, tight out.
CTRUGPU_INLINE constexpr Element square(const Element& a) {
  const auto& [a0, a1, a2, a3, a4] = a.limbs;
  const Wide d0 = 2 * a0, d1 = 2 * a1, d2 = 2 * a2, d3 = 2 * a3;
  const u64 w3 = kWrap * a3, w4 = kWrap * a4;
  return from_columns(Wide{a0} * a0 + d1 * w4 + d2 * w3,  //
                      Wide{a3} * w3 + d0 * a1 + d2 * w4,  //
                      Wide{a1} * a1 + d0 * a2 + d3 * w4,  //
                      Wide{a4} * w4 + d0 * a3 + d1 * a2,  //
                      Wide{a2} * a2 + d0 * a4 + d1 * a3);
}

// kA24 a: loose in, tight out.
CTRUGPU_INLINE constexpr Element times_a24(const Element& a) {
  const auto& [a0, a1, a2, a3, a4] = a.limbs;
  constexpr Wide kFactor = kA24;
  return from_columns(kFactor * a0, kFactor * a1, kFactor * a2, kFactor * a3, kFactor * a4);
}

// a to the power whose binary digits are 250 ones and then the `bits` digits of `tail`: loose in, tight out.
CTRUGPU_INLINE constexpr Element power(const Element& a, u32 tail, int bits) {
  constexpr int kOnes = 250;
  Element result = a;
  // The exponent so far is `run` ones. Each turn doubles that run, and may add one more.
  for (int shift = 6, run = 1; shift >= 0; run = kOnes >> shift--) {
    Element shifted = result;
    for (int i = 0; i < run; i++) shifted = square(shifted);
    result = shifted * result;
    if ((kOnes >> shift & 1) != 0) result = square(result) * a;
  }
  while (bits-- > 0) {
    result = square(result);
    if ((tail >> bits & 1) != 0) result = result * a;
  }
  return result;
}

// a^(p - 2), which is 1 / a, or zero for zero: loose in, tight out.
CTRUGPU_INLINE constexpr Element invert(const Element& a) {
  return power(a, 0b01011, 5);
}

// Any limbs in. Out comes the residue below p, with limbs below 2^51.
CTRUGPU_INLINE constexpr Element reduce(const Element& a) {
  Element result = carry(a);
  // That is below 2p, and it is p or more exactly if adding 19 carries out of bit 254.
  u64 excess = kWrap;
  CTRUGPU_UNROLL
  for (const u64 limb : result.limbs) excess = (limb + excess) >> kLimbBits;
  excess *= kWrap;
  CTRUGPU_UNROLL
  for (u64& limb : result.limbs) {
    limb += excess;
    excess = limb >> kLimbBits;
    limb &= kLimbMask;
  }
  return result;
}

// 1 if a is zero modulo p, and else 0. It takes any limbs.
CTRUGPU_INLINE constexpr u32 is_zero(const Element& a) {
  const Element residue = reduce(a);
  const auto& [a0, a1, a2, a3, a4] = residue.limbs;
  return static_cast<u32>(((a0 | a1 | a2 | a3 | a4) - 1) >> 63);
}

// The low 255 bits of 32 bytes, as a tight element.
CTRUGPU_INLINE Element decode(const u8* bytes) {
  u64 w[4];
  __builtin_memcpy(w, bytes, kBytes);
  return {{w[0] & kLimbMask, (w[0] >> 51 | w[1] << 13) & kLimbMask, (w[1] >> 38 | w[2] << 26) & kLimbMask,
           (w[2] >> 25 | w[3] << 39) & kLimbMask, w[3] >> 12 & kLimbMask}};
}

// Writes the 32 bytes of the residue below p. It takes any limbs.
CTRUGPU_INLINE void encode(const Element& a, u8* bytes) {
  const Element residue = reduce(a);
  const auto& [a0, a1, a2, a3, a4] = residue.limbs;
  const u64 words[] = {a0 | a1 << 51, a1 >> 13 | a2 << 38, a2 >> 26 | a3 << 25, a3 >> 39 | a4 << 12};
  __builtin_memcpy(bytes, words, kBytes);
}

}  // namespace ctrugpu::x25519

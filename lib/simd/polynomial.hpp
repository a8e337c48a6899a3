// One polynomial across the 16-bit lanes of consecutive vectors.
#pragma once

#include "simd/vector.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

// It starts uninitialised. Once filled, its coefficients from kN on are zero.
template <int kN>
struct Polynomial {
  // The length is padded because products halve it, and the decoder takes 8 vectors at a time.
  static constexpr int kPadded = round_up(kN, 256);
  static constexpr int kVectors = kPadded / kLanes;
  static constexpr int kUsedVectors = ceil_div(kN, kLanes);

  I16 vectors[kVectors];

  CTRUGPU_INLINE I16& operator[](int i) { return vectors[i]; }
  CTRUGPU_INLINE const I16& operator[](int i) const { return vectors[i]; }
  CTRUGPU_INLINE i16* coefficients() { return reinterpret_cast<i16*>(vectors); }
  [[nodiscard]] CTRUGPU_INLINE const i16* coefficients() const {
    return reinterpret_cast<const i16*>(vectors);
  }

  // Sets vector i to rule(i), in rising order, and clears the padding.
  template <class Rule>
  CTRUGPU_INLINE void fill(Rule rule) {
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kUsedVectors; i++) vectors[i] = rule(i);
    if constexpr (kN % kLanes != 0) vectors[kUsedVectors - 1] &= first_lanes<I16>(kN % kLanes);
    CTRUGPU_UNROLL
    for (int i = kUsedVectors; i < kVectors; i++) vectors[i] = I16{};
  }

  // Zero only if rule(i) is all zeros for every vector in use.
  template <class Rule>
  static CTRUGPU_INLINE u32 any(Rule rule) {
    I16 bits{};
    for (int i = 0; i < kUsedVectors; i++) bits |= rule(i);
    return any_bits(as<U8>(bits));
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

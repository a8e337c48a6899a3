// Numbers modulo p = 2^255 - 19, with one in each 64-bit lane and a vector for each limb.
#pragma once

#include "scheme/x25519_field.hpp"
#include "simd/vector.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {

template <int kCount>
struct Limbs {
  U64 limbs[kCount];
};

// Limb i has the weight 2^(51 i), as in x25519::Element.
using Limbs51 = Limbs<x25519::kLimbs>;

// The T whose limb i is rule(i).
template <class T, class Rule>
CTRUGPU_INLINE T each_limb(Rule rule) {
  T result;
  CTRUGPU_UNROLL
  for (int i = 0; i < static_cast<int>(std::extent_v<decltype(result.limbs)>); i++) result.limbs[i] = rule(i);
  return result;
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

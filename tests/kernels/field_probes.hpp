// Kernels that expose X25519's field arithmetic. A block is one warp, and each lane has one case.
#pragma once

#include "kernels/kernel.hpp"

namespace ctrugpu::test {

using FieldWords = std::array<u32, 8>;

struct FieldCase {
  FieldWords a, b;  // any integers below 2^256
  FieldWords r, s;  // below 2^255 + 2^224

  FieldWords a_times_b, a_squared, a_plus_a24_b, r_plus_s, a_minus_s, r_encoded;
  FieldWords a_inverted;  // by the second kernel
};

// Each takes a pointer to the cases.
extern const kernels::Kernel* const kFieldProbe;
extern const kernels::Kernel* const kInversionProbe;

}  // namespace ctrugpu::test

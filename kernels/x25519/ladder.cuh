// X25519 of any point, by the Montgomery ladder (RFC 7748, section 5), in one lane.
#pragma once

#include "kernels/x25519/field.cuh"

namespace ctrugpu::kernels::x25519 {

// A point's u-coordinate, before the division.
struct Fraction {
  Element numerator;
  Element denominator;
};

using ctrugpu::x25519::kA24;
using ctrugpu::x25519::kCofactorBits;

inline constexpr int kScalarBits = ctrugpu::x25519::kTopBit + 1 - kCofactorBits;

// Gives out bits 254 to 3 of a clamped scalar, from the top. It shifts them up, since an index into its words
// would put them in local memory.
class ScalarBits {
 public:
  CTRUGPU_DEVICE explicit ScalarBits(const u8* scalar) : bits_(decode(scalar)) {
    take<1>();
    bits_.at[kWords - 1] |= kHighBit;
  }

  template <int kCount>
  CTRUGPU_DEVICE u32 take() {
    const u32 taken = bits_.at[kWords - 1] >> (32 - kCount);
    CTRUGPU_UNROLL
    for (int i = kWords - 1; i >= 0; i--)
      bits_.at[i] = funnel_right(i > 0 ? bits_.at[i - 1] : 0, bits_.at[i], 32 - kCount);
    return taken;
  }

 private:
  Element bits_;
};

struct MontgomeryPoint {
  Reduced x;
  Reduced z;

  // Twice the point whose x + z and x - z these are.
  static CTRUGPU_DEVICE MontgomeryPoint twice(const Element& sum, const Element& difference) {
    const Reduced aa = square(sum);
    const Reduced bb = square(difference);
    const Element e = aa - bb;
    return {aa * bb, e * add_multiple<kA24>(aa, e)};
  }
};

// The denominator is zero exactly if the point has low order, whatever the scalar.
//
// Each step adds its two points and doubles one of them. The sum does not depend on their order, so the RFC's
// swaps come down to a choice of which to double.
CTRUGPU_DEVICE Fraction ladder(ScalarBits scalar, const Reduced& u) {
  MontgomeryPoint added = {u, small_element(1)};
  MontgomeryPoint doubled = MontgomeryPoint::twice(added.x + added.z, added.x - added.z);
  u32 last_bit = scalar.take<1>();  // which is 1
  CTRUGPU_NO_UNROLL
  for (int step = 1; step < kScalarBits; step++) {
    const u32 bit = scalar.take<1>();
    const u32 swap = value_barrier(0 - (bit ^ last_bit));
    last_bit = bit;
    const Element a = doubled.x + doubled.z;
    const Element b = doubled.x - doubled.z;
    const Element c = added.x + added.z;
    const Element d = added.x - added.z;
    const Reduced da = d * a;
    const Reduced cb = c * b;
    doubled = MontgomeryPoint::twice(choose(swap, c, a), choose(swap, d, b));
    added = {square(da + cb), u * square(da - cb)};
  }
  const u32 swap = value_barrier(0 - last_bit);
  MontgomeryPoint point = {choose(swap, added.x, doubled.x), choose(swap, added.z, doubled.z)};
  CTRUGPU_NO_UNROLL
  for (int i = 0; i < kCofactorBits; i++)
    point = MontgomeryPoint::twice(point.x + point.z, point.x - point.z);
  return {point.x, point.z};
}

}  // namespace ctrugpu::kernels::x25519

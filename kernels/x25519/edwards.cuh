// Points of the Edwards curve that scheme/x25519_comb.hpp describes. Its formulas hold for any two points.
#pragma once

#include "kernels/x25519/field.cuh"

namespace ctrugpu::kernels::x25519 {

// The point (x, y) as (y + x) / 2, (y - x) / 2 and dxy.
struct Addend {
  Element sum;
  Element difference;
  Element product;
};

// The point (x / z, y / z), with t = xy / z.
struct EdwardsPoint {
  Reduced x, y, z, t;

  // Adds the point, or subtracts it if the mask is all ones. This is RFC 8032, section 5.1.4, with A to H
  // halved.
  CTRUGPU_DEVICE void add(const Addend& other, u32 negative) {
    const Reduced a = (y - x) * choose(negative, other.sum, other.difference);
    const Reduced b = (y + x) * choose(negative, other.difference, other.sum);
    const Reduced c = t * other.product;
    const Element e = b - a;
    const Element h = b + a;
    const Element less = z - c;
    const Element more = z + c;
    x = e * choose(negative, more, less);
    y = h * choose(negative, less, more);
    z = less * more;
    t = e * h;
  }

  // From the same section.
  [[nodiscard]] CTRUGPU_DEVICE EdwardsPoint twice() const {
    const Reduced a = square(x);
    const Reduced b = square(y);
    const Element h = a + b;
    const Element e = h - square(x + y);
    const Element g = a - b;
    const Element f = add_multiple<2>(g, square(z));
    return {e * f, g * h, f * g, e * h};
  }
};

}  // namespace ctrugpu::kernels::x25519

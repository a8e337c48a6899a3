// The table with which a scalar multiplies X25519's base point in about 50 additions. The compiler computes
// it from the curve's definition.
//
// The additions are on the Edwards curve -x^2 + y^2 = 1 + d x^2 y^2 (RFC 7748, section 4.1), whose point
// (x, y) is u = (1 + y) / (1 - y) on the Montgomery curve. Its base point B has y = 4 / 5.
//
// A clamped scalar is 8 k. Cut k into R windows w(i) of W bits, and let digit(i) = 2 w(i) - (2^W - 1). Then
//
//   8 k B  =  (2^(W R) - 1) 4 B  +  the sum of digit(i) 2^(W i) 4 B.
//
// Every digit is odd and depends on one window alone, so there are no carries and no zero to treat apart.
#pragma once

#include "scheme/x25519_field.hpp"

namespace ctrugpu::x25519 {

inline constexpr Element kD = (Element{} - Element{{kA24}}) * invert({{kA24 + 1}});
inline constexpr Element kRootOfMinusOne = power({{2}}, 0b011, 3);  // 2^((p - 1) / 4)

// The point (x / z, y / z), with t = x y / z. The coordinates are tight.
struct EdwardsPoint {
  Element x, y, z, t;
};

// A point in the form that is quickest to add: (y + x) / 2, (y - x) / 2 and d x y, each below p. The first
// two change places in its negative, and the third changes sign.
struct Addend {
  Element sum, difference, product;
};

template <int kWindowBits>
class Comb {
 public:
  static constexpr int kRows = ceil_div(kTopBit + 1 - kCofactorBits, kWindowBits);
  static constexpr int kEntries = 1 << (kWindowBits - 1);

  EdwardsPoint start{};               // (2^(W R) - 1) 4 B, with z = 1 and coordinates below p
  Addend entries[kRows][kEntries]{};  // entry j of row i is (2 j + 1) 2^(W i) 4 B

  constexpr Comb() {
    const EdwardsPoint first = twice(twice(base_point()));
    EdwardsPoint points[kRows * kEntries + 1]{};
    EdwardsPoint unit = first;
    for (int row = 0; row < kRows; row++) {
      EdwardsPoint* multiples = points + row * kEntries;
      const EdwardsPoint step = twice(unit);
      multiples[0] = unit;
      for (int j = 1; j < kEntries; j++) multiples[j] = add(multiples[j - 1], step);
      unit = add(multiples[kEntries - 1], unit);
    }
    points[kRows * kEntries] = add(unit, {negative(first.x), first.y, first.z, negative(first.t)});

    divide_by_z(points);
    const Element half = invert({{2}});
    for (int i = 0; i < kRows * kEntries; i++) {
      const auto& [x, y, z, t] = points[i];
      entries[i / kEntries][i % kEntries] = {reduce((y + x) * half), reduce((y - x) * half), reduce(kD * t)};
    }
    const auto& [x, y, z, t] = points[kRows * kEntries];
    start = {reduce(x), reduce(y), z, reduce(t)};
  }

 private:
  static constexpr Element negative(const Element& a) { return carry(Element{} - a); }

  // Either sign of x will do, since u depends on y alone. RFC 8032, section 5.1.3, has the square root.
  static constexpr EdwardsPoint base_point() {
    const Element y = Element{{kBasePoint - 1}} * invert({{kBasePoint + 1}});
    const Element x_squared = (square(y) - kOne) * invert(kD * square(y) + kOne);
    Element x = power(x_squared, 0b10, 2);  // to the power (p + 3) / 8
    if (is_zero(square(x) - x_squared) == 0) x = x * kRootOfMinusOne;
    return {x, y, kOne, x * y};
  }

  // RFC 8032, section 5.1.4. It holds for any two points, equal ones too.
  static constexpr EdwardsPoint add(const EdwardsPoint& p, const EdwardsPoint& q) {
    const Element a = (p.y - p.x) * (q.y - q.x);
    const Element b = (p.y + p.x) * (q.y + q.x);
    const Element c = (p.t + p.t) * (kD * q.t);
    const Element d = (p.z + p.z) * q.z;
    const Element e = b - a, f = d - c, g = d + c, h = b + a;
    return {e * f, g * h, f * g, e * h};
  }

  static constexpr EdwardsPoint twice(const EdwardsPoint& p) { return add(p, p); }

  // Makes every z 1, with one inversion. Each t is free to hold the product of the earlier points' z.
  template <int kCount>
  static constexpr void divide_by_z(EdwardsPoint (&points)[kCount]) {
    Element product = kOne;
    for (EdwardsPoint& point : points) {
      point.t = product;
      product = product * point.z;
    }
    Element inverse = invert(product);
    for (int i = kCount - 1; i >= 0; i--) {
      const Element one_over_z = inverse * points[i].t;
      inverse = inverse * points[i].z;
      const Element x = points[i].x * one_over_z, y = points[i].y * one_over_z;
      points[i] = {x, y, kOne, x * y};
    }
  }
};

}  // namespace ctrugpu::x25519

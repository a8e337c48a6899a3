// The Montgomery ladder, with the names of RFC 7748, section 5.
#include "portable/x25519.hpp"

#include <algorithm>

#include "base/constant_time.hpp"
#include "scheme/x25519_field.hpp"

namespace ctrugpu::portable {
namespace {

void swap_if(u32 bit, x25519::Element& a, x25519::Element& b) {
  const u64 mask = 0 - u64{value_barrier(bit)};
  for (int i = 0; i < x25519::kLimbs; i++) {
    const u64 change = mask & (a.limbs[i] ^ b.limbs[i]);
    a.limbs[i] ^= change;
    b.limbs[i] ^= change;
  }
}

}  // namespace

void x25519_multiply(const u8* scalar, const u8* point, u8* result) {
  using x25519::Element;
  u8 k[x25519::kBytes];
  std::copy_n(scalar, sizeof k, k);
  x25519::clamp(k);

  const Element x1 = x25519::decode(point);
  Element x2 = x25519::kOne, z2 = {}, x3 = x1, z3 = x25519::kOne;
  u32 swapped = 0;
  for (int t = x25519::kTopBit; t >= 0; t--) {
    const u32 bit = k[t / 8] >> t % 8 & 1;
    swap_if(swapped ^ bit, x2, x3);
    swap_if(swapped ^ bit, z2, z3);
    swapped = bit;

    const Element a = x2 + z2, b = x2 - z2, c = x3 + z3, d = x3 - z3;
    const Element aa = square(a), bb = square(b), e = aa - bb;
    const Element da = d * a, cb = c * b;
    x3 = square(da + cb);
    z3 = x1 * square(da - cb);
    x2 = aa * bb;
    z2 = e * (aa + times_a24(e));
  }
  // The last bit of a clamped scalar is zero, so no swap is left to undo.
  encode(x2 * invert(z2), result);
}

void x25519_multiply_base(const u8* scalar, u8* result) {
  constexpr u8 kPoint[x25519::kBytes] = {x25519::kBasePoint};
  x25519_multiply(scalar, kPoint, result);
}

}  // namespace ctrugpu::portable

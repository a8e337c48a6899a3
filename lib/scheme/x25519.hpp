// What every back end knows of X25519 (RFC 7748), which works modulo p = 2^255 - 19.
#pragma once

#include "base/inline.hpp"
#include "base/types.hpp"

namespace ctrugpu::x25519 {

inline constexpr size_t kBytes = 32;  // of a scalar, a point or a result
inline constexpr u8 kBasePoint = 9;
inline constexpr u32 kA24 = 121665;  // (A - 2) / 4, for the curve v^2 = u^3 + A u^2 + u

// A scalar is clamped before use: bits 0 to 2 and bit 255 are cleared, and bit 254 is set.
inline constexpr int kCofactorBits = 3;
inline constexpr int kTopBit = 254;

// Clamps a scalar that is held as words of any width, lowest first.
template <class Word>
CTRUGPU_INLINE constexpr void clamp(Word (&scalar)[kBytes / sizeof(Word)]) {
  constexpr Word kTop = Word{1} << kTopBit % (8 * sizeof(Word));
  Word& last = scalar[kBytes / sizeof(Word) - 1];
  scalar[0] = static_cast<Word>(scalar[0] >> kCofactorBits << kCofactorBits);
  last = static_cast<Word>((last & (kTop - 1)) | kTop);
}

// Whether a point's order divides 8, on the curve or its twist. Points are public, so this may branch.
//
// These are exactly the points for which X25519 gives zero, whatever the scalar. A clamped scalar is 8 times
// a number below 2^252, and the order of any other point has a prime factor above 2^252.
CTRUGPU_INLINE constexpr bool has_low_order(const u64 (&point)[4]) {
  constexpr u64 kOnes = ~u64{0};
  const auto has_top = [&](u64 second, u64 third, u64 fourth) __attribute__((always_inline)) {
    return point[1] == second && point[2] == third && (point[3] & kOnes >> 1) == fourth;
  };
  // These are 0 and 1; then p - 1, p and p + 1; and then the two points of order 8.
  return (point[0] <= 1 && has_top(0, 0, 0)) || (point[0] + 20 <= 2 && has_top(kOnes, kOnes, kOnes >> 1)) ||
         (point[0] == 0xaeb8413b7c7aebe0 &&
          has_top(0x6ac49ff1fae35616, 0xfdb1329ceb8d09da, 0x00b8495f16056286)) ||
         (point[0] == 0x248c50a3bc959c5f &&
          has_top(0x5bef839c55b1d0b1, 0x868e1c58c45c4404, 0x57119fd0dd4e22d8));
}

}  // namespace ctrugpu::x25519

// Derives a record's seed from its call's master seed. Scalars, vectors and the GPU share this one
// definition.
#pragma once

#include "base/inline.hpp"
#include "scheme/scheme.hpp"

namespace ctrugpu {

inline constexpr size_t kSeedBlockBytes = 64;

// One block of a record's seed, which is the start of blocks 0, 1 and so on. It is the ChaCha20 block (RFC
// 8439, section 2.3) whose key is the master seed, and whose counter and nonce are the words `index_low`,
// `index_high`, the operation's number and `block`. key(i) gives word i of the master seed.
//
// It costs a GPU a sixth of a Keccak permutation, and it is how Linux stretches the seed of `getrandom`.
template <class Word, class Key>
CTRUGPU_INLINE void derive_seed(Word (&x)[16], Key key, Word index_low, Word index_high, Operation operation,
                                u32 block) {
  constexpr u32 kConstants[] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
  Word start[16] = {};
  CTRUGPU_UNROLL
  for (int i = 0; i < 12; i++) start[i] += i < 4 ? kConstants[i] : key(i - 4);
  start[12] = index_low;
  start[13] = index_high;
  start[14] += static_cast<u32>(operation);
  start[15] += block;

  CTRUGPU_UNROLL
  for (int i = 0; i < 16; i++) x[i] = start[i];
  const auto step = [&](int sum, int addend, int turned, int bits) __attribute__((always_inline)) {
    x[sum] += x[addend];
    x[turned] ^= x[sum];
    x[turned] = x[turned] << bits | x[turned] >> (32 - bits);
  };
  CTRUGPU_NO_UNROLL
  for (int round = 0; round < 20; round += 2) {
    CTRUGPU_UNROLL
    for (int quarter = 0; quarter < 8; quarter++) {  // the columns, then the diagonals
      const int slant = quarter / 4;
      const int a = quarter % 4;
      const int b = 4 + (a + slant) % 4;
      const int c = 8 + (a + 2 * slant) % 4;
      const int d = 12 + (a + 3 * slant) % 4;
      step(a, b, d, 16);
      step(c, d, b, 12);
      step(a, b, d, 8);
      step(c, d, b, 7);
    }
  }
  CTRUGPU_UNROLL
  for (int i = 0; i < 16; i++) x[i] += start[i];
}

}  // namespace ctrugpu

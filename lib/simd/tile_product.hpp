// A ring product as dense products of byte matrices, on AMX's tiles.
//
// Multiplying by the large operand is a Toeplitz matrix: c[t] = sum over k of T[t - k] a[k]. With
// t = 64 q + 4 u + s and k = j + 4 u - 60, that is the product of
//
//   A[q, limb, s][j] = T[64 q + 60 + s - j]     2 blocks q, 2 byte limbs and 4 shifts s fill a tile's rows
//   B[j][u] = a[j + 4 u - 60]                   a tile's row has four j for each of the 16 u
//
// A step takes 64 values of j, so a tile of A depends only on q less the step, and all are windows of one
// array. The rows of B are windows of a, 4 bytes apart. They span cache lines, which makes a load several
// times as long, but that costs less than copying them out.
#pragma once

#include "scheme/ring.hpp"
#include "simd/field.hpp"
#include "simd/polynomial.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

template <Ring kRing, int kN>
class TileProduct;
class Tiles;
struct NoTiles {};

// A thread must hold one of these while it multiplies. Creating it is slow, so one serves a whole batch.
template <bool kOnTiles>
using TilesIf = std::conditional_t<kOnTiles, Tiles, NoTiles>;

#ifndef CTRUGPU_TARGET_AVX2

// As RingProduct, for |a| <= kMaxSmall. It is right modulo 2^16, and exact if |b| <= 2^13.
template <Ring kRing, int kN>
class TileProduct {
  using Poly = Polynomial<kN>;
  static constexpr int kBlock = kVectorBytes;
  static constexpr int kShifts = 4;
  static constexpr int kSteps = ceil_div(kN + kBlock - kShifts, kBlock);
  static constexpr int kBlocks = Poly::kPadded / kBlock;  // of the result
  static constexpr int kLead = 2;                         // blocks between making rows and loading them
  static_assert((kRing == Ring::kPrime || kRing == Ring::kCyclic) && kBlocks % 4 == 0);

 public:
  static constexpr int kMaxSmall = 127;
  static constexpr bool kTakesTwoLarge = false;

  [[gnu::noinline]] TileProduct(const Poly& a, const Poly& b) {
    I16 bytes[1 + kSteps];  // of a, after a block of zeros
    bytes[0] = bytes[kSteps] = I16{};
    for (int i = 0; i < ceil_div(kN, kBlock); i++)
      bytes[1 + i] = shuffle<1>(a[2 * i], a[2 * i + 1], [](int at) { return 2 * at; });

    // Two tiles of sums at a time. More would save loads, but measured slower on a busy host.
    enum : u8 { kLower, kUpper, kA, kB };
    Block<U32> rows[kBlocks + kSteps - 1];
    RowMaker maker;
    CTRUGPU_NO_UNROLL
    for (int first = 0; first < kBlocks; first += 4) {
      Tiles::clear<kLower>();
      Tiles::clear<kUpper>();
      CTRUGPU_NO_UNROLL
      for (int step = kSteps - 1; step >= 0; step--) {
        maker.make_up_to(lesser(first + 3 - step + kLead, kBlocks - 1), b, rows);
        Tiles::load<kB>(reinterpret_cast<const u8*>(bytes + step) + kShifts, kShifts);
        Tiles::load<kA>(rows + place_of(first + 1 - step), kVectorBytes);
        Tiles::multiply_add<kLower, kA, kB>();
        Tiles::load<kA>(rows + place_of(first + 3 - step), kVectorBytes);
        Tiles::multiply_add<kUpper, kA, kB>();
      }
      Tiles::store<kLower>(sums_ + place_of(first + 1));
      Tiles::store<kUpper>(sums_ + place_of(first + 3));
    }

    if constexpr (kRing == Ring::kPrime) {  // the diagonals also put x^(n - 1) of the plain product into x^0
      const i32 last = joined((kN - 1) / kBlock, (kN - 1) % kShifts)[(kN - 1) % kBlock / kShifts];
      sums_[place_of(0)][0][0] -= I32{last - a.coefficients()[kN - 1] * b.coefficients()[kN - 1]};
    }
  }

  CTRUGPU_INLINE Wide operator[](int i) const {
    Wide first = {joined(i / 2, 0), joined(i / 2, 1)};
    Wide second = {joined(i / 2, 2), joined(i / 2, 3)};
    zip<4>(first.even, second.even);
    zip<4>(first.odd, second.odd);
    return i % 2 == 0 ? first : second;
  }

 private:
  template <class V>
  using Block = V[2][kShifts];  // half of a tile, by limb and shift

  // Blocks lie in falling order, since T runs backwards.
  static constexpr int place_of(int block) { return kBlocks - 1 - block; }

  // Makes the rows of A between the steps, so that vectors and tiles work at once.
  class RowMaker {
   public:
    CTRUGPU_INLINE void make_up_to(int last, const Poly& b, Block<U32>* rows) {
      for (; block_ <= last; block_++) {
        const I16 first = diagonals(b, 2 * block_);
        const I16 second = diagonals(b, 2 * block_ + 1);
        // Both limbs are reversed, and signed.
        const I16 low = shuffle<1>(first, second, [](int at) { return 2 * (kBlock - at) - 2; });
        const I16 high = shuffle<1>(first + 128, second + 128, [](int at) { return 2 * (kBlock - at) - 1; });
        shift(as<U32>(low), low_before_, rows[place_of(block_)][0]);
        shift(as<U32>(high), high_before_, rows[place_of(block_)][1]);
      }
    }

   private:
    // Returns vector i of T, which is b with the part that x^n wraps around below it. Diagonals before 1 - kN
    // are multiplied only by zeros, so their values do not matter.
    static CTRUGPU_INLINE I16 diagonals(const Poly& b, int i) {
      static_assert(kN % kLanes != 0);
      if (kRing == Ring::kPrime && i == 0) return b[0] + I16{b.coefficients()[kN - 1]};
      if (i >= 0) return b[i];
      const I16 first = b[greater(i + kN / kLanes, 0)];
      const I16 second = b[greater(i + kN / kLanes + 1, 0)];
      const I16 once = shuffle<2>(first, second, [](int at) { return at + kN % kLanes; });
      if constexpr (kRing == Ring::kCyclic) return once;
      return once + shuffle<2>(first, second, [](int at) { return at + kN % kLanes - 1; });
    }

    static CTRUGPU_INLINE void shift(U32 words, U32& before, U32* rows) {
      const U32 next = shuffle<4>(words, before, [](int at) { return at + 1; });
      rows[0] = funnel_right<24>(words, next);
      rows[1] = funnel_right<16>(words, next);
      rows[2] = funnel_right<8>(words, next);
      rows[3] = before = words;
    }

    U32 low_before_{};
    U32 high_before_{};
    int block_ = 1 - kSteps;
  };

  // Lane u is value 4u + s of a block.
  [[nodiscard]] CTRUGPU_INLINE I32 joined(int block, int s) const {
    return sums_[place_of(block)][0][s] + (sums_[place_of(block)][1][s] << 8);
  }

  Block<I32> sums_[kBlocks];
};

#endif

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

// One ring product as a dense matrix product on int8 tensor cores.
//
// Multiplying by the small operand is a Toeplitz matrix: c[t] = sum over k of T[t - k] b[k]. With t = 4m + s,
// K = the padded length and b reversed, that is the product of
//
//   A[m][j] = T[4m + j - (K - 4)]     row m starts at word m of one array of diagonals
//   B[j][s] = b[K - 4 - j + s]        4 shifts times 2 byte limbs fill the 8 columns
//
// The rows form two bands, and a 16 x 32 tile of A has eight rows of each. It then depends only on its tile
// row plus its tile column, so each is loaded once and used along its diagonal, while a window of B and the
// sums stay in registers. Sums are exact in 32 bits.
#pragma once

#include "kernels/ring/diagonals.cuh"

namespace ctrugpu::kernels {

// The result is the exact product over the integers, modulo 2^32, for any 16-bit large operand.
template <Ring kRing, int kN>
class ToeplitzProduct : public Operands<kN> {
  using Base = Operands<kN>;
  using Two = Vector<u32, 2>;
  static constexpr int kTiles = ceil_div(kN, 2 * kWarpSize);
  static constexpr int kBandRows = kTiles * kWarpSize;  // of the result
  static constexpr int kSteps = Base::kPadded / 32;
  static constexpr int kLimbWords = Base::kPadded / 4;

 public:
  // A diagonal is the sum of two coefficients, held in a signed byte. So a coefficient of 64 does not fit,
  // nor does -64 where the ring negates both.
  static constexpr int kMaxSmall = 64;
  static constexpr int kResidentWarps = warps_if_tight(kN <= 800 ? 16 : 12);
  static constexpr int kLanes = kWarpSize;
  static constexpr int kMmas = kTiles * kSteps;

  CTRUGPU_DEVICE void prepare() {
    Base::prepare();
    across_lanes<2>([&](int limb) { limbs_[limb][kLimbWords] = 0; });
  }

  CTRUGPU_DEVICE void take_large() {
    sync_warp();
    across_lanes<kLimbWords / 2>([&](int i) { return view_as<Quad>(this->large.at)[i]; },
                                 [&](int i, Quad eight) {
                                   const auto reversed = [&](u32 bytes) {
                                     return Two{permute_bytes(eight.at[2], eight.at[3], bytes),
                                                permute_bytes(eight.at[0], eight.at[1], bytes)};
                                   };
                                   view_as<Two>(limbs_[0])[kLimbWords / 2 - 1 - i] = reversed(0x0246);
                                   view_as<Two>(limbs_[1])[kLimbWords / 2 - 1 - i] = reversed(0x1357);
                                 });
  }

  template <class Sink>
  CTRUGPU_DEVICE void multiply(Sink sink) {
    sync_warp();
    diagonals_.form(this->small);
    const i32 corner = kRing == Ring::kPrime ? this->small[kN - 1] * this->large.at[kN - 1] : 0;
    sync_warp();

    i32 sums[kTiles][4] = {};
    accumulate(sums);
    const auto row = [&](int start) {
      const i32* limbs = sums[start % kBandRows / kWarpSize] + start / kBandRows * 2;
      return static_cast<u32>(limbs[0]) + (static_cast<u32>(limbs[1]) << 8);
    };
    CTRUGPU_UNROLL
    for (int start = 0; start < kN; start += kWarpSize) {
      u32 value = row(start);
      if (kRing == Ring::kPrime && start == 0) {  // row 0 is the only one that is not Toeplitz
        const u32 top = shuffle(row((kN - 1) / kWarpSize * kWarpSize), kN - 1);
        value -= lane_id() == 0 ? top - corner : 0;
      }
      if (start + kWarpSize <= kN || start + lane_id() < kN) sink(start, static_cast<i32>(value));
    }
    sync_warp();
  }

 private:
  // Lane 4g + t supplies j = 8t..8t+7 of each tile, for row g of both bands and for column g.
  CTRUGPU_DEVICE void accumulate(i32 (&sums)[kTiles][4]) const {
    const int g = lane_id() / 4;
    const int t = lane_id() % 4;
    u32 b[kSteps][2];
    CTRUGPU_UNROLL
    for (int diagonal = 0; diagonal < kTiles + kSteps - 1; diagonal++) {
      if (diagonal < kSteps) {
        const Two* words = view_as<Two>(limbs_[g % 2]) + 4 * diagonal + t;
        const Two two = words[0];
        const int shift = 8 * (3 - g / 2);
        b[diagonal][0] = funnel_right(two.at[0], two.at[1], shift);
        b[diagonal][1] = funnel_right(two.at[1], words[1].at[0], shift);
      }
      const Two left = diagonals_.at[8 * diagonal + 2 * t + g];
      const Two right = diagonals_.at[8 * diagonal + 2 * t + g + 1];
      const u32 a[4] = {left.at[0], left.at[1], right.at[0], right.at[1]};
      CTRUGPU_UNROLL
      for (int tile = kTiles - 1; tile >= 0; tile--) {
        const int step = diagonal - tile;
        if (step >= 0 && step < kSteps) mma(sums[tile], a, b[step]);
      }
    }
  }

  Diagonals<kRing, kN, kBandRows, Base::kPadded - 4, 8 * (kTiles + kSteps)> diagonals_;
  // The large operand's limbs, reversed. The length keeps the two arrays in different banks.
  alignas(8) u32 limbs_[2][round_up(kLimbWords, 16) + 8];
};

}  // namespace ctrugpu::kernels

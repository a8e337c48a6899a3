// One ring product modulo 512, in little more than half of ToeplitzProduct's matrix instructions.
//
// The large operand's low bytes go through the same matrix product as in toeplitz.cuh. With only one limb,
// eight shifts fill the 8 columns, so t = 8m + s and there are half as many rows:
//
//   A[m][j] = T[8m + j - (K - 8)]
//   B[j][s] = b[K - 8 - j + s]
//
// The ninth bits add 256 times their own product, so only its parity counts. That is the same matrix product
// on single bits, of which one instruction takes eight times as many.
#pragma once

#include "kernels/ring/diagonals.cuh"

namespace ctrugpu::kernels {

// It has the interface of operands.cuh, with ToeplitzProduct's limit on small coefficients, but it gives
// coefficients in pairs. Use it only if kHasBitMma.
template <Ring kRing, int kN>
class NineBitProduct : public Operands<kN> {
  using Base = Operands<kN>;
  using Two = Vector<u32, 2>;
  static constexpr int kTileRows = 2 * kWarpSize;  // of the result, in each band
  static constexpr int kTiles = ceil_div(kN, 2 * kTileRows);
  static constexpr int kDepth = round_up(kN + 7, 32);  // K
  static constexpr int kSteps = kDepth / 32;
  static constexpr int kBitSteps = ceil_div(kDepth, 256);
  static constexpr int kDiagonalEights = 8 * kTiles + 4 * kSteps - 1;

 public:
  static constexpr int kMmas = kTiles * (kSteps + kBitSteps);

  CTRUGPU_DEVICE void prepare() {
    Base::prepare();
    across_lanes<kDepth / 4 + 2>([&](int i) { low_bytes_[i] = 0; });
    across_lanes<8 * kBitSteps + 1>([&](int i) { ninth_bits_[i] = 0; });
  }

  CTRUGPU_DEVICE void take_large() {
    sync_warp();
    across_lanes<ceil_div(kN, 8)>([&](int i) { return view_as<Quad>(this->large.at)[i]; },
                                  [&](int i, Quad eight) {
                                    const auto reversed = [&](u32 bytes) {
                                      return Two{permute_bytes(eight.at[2], eight.at[3], bytes),
                                                 permute_bytes(eight.at[0], eight.at[1], bytes)};
                                    };
                                    const Two high = reversed(0x1357);
                                    view_as<Two>(low_bytes_)[kDepth / 8 - 1 - i] = reversed(0x0246);
                                    view_as<u8>(ninth_bits_)[kDepth / 8 - 1 - i] =
                                        parities(high.at[0], high.at[1]);
                                  });
  }

  // Calls sink(i, pair) with coefficients 2i and 2i + 1, below 512, in the halves of a word. If n is odd, the
  // last half is junk.
  template <class Sink>
  CTRUGPU_DEVICE void multiply(Sink sink) {
    sync_warp();
    diagonals_.form(this->small);
    const i32 corner = kRing == Ring::kPrime ? this->small[kN - 1] * this->large.at[kN - 1] : 0;
    sync_warp();
    take_diagonal_bits();
    sync_warp();

    i32 sums[kTiles][4] = {};
    accumulate_bits(sums);
    CTRUGPU_UNROLL
    for (int i = 0; i < 4 * kTiles; i++) sums[i / 4][i % 4] *= 256;
    accumulate_bytes(sums);

    const auto rows = [&](int start) {
      return sums[start / kTileRows % kTiles] + start / kTileRows / kTiles * 2;
    };
    if constexpr (kRing == Ring::kPrime) {  // row 0 is the only one that is not Toeplitz
      const auto top = static_cast<i32>(shuffle(rows(kN - 1)[(kN - 1) % 2], (kN - 1) / 2));
      sums[0][0] -= lane_id() == 0 ? top - corner : 0;
    }
    CTRUGPU_UNROLL
    for (int start = 0; start < kN; start += kTileRows) {
      const u32 pair = permute_bytes(rows(start)[0], rows(start)[1], 0x5410) & 0x01ff01ff;
      if (start + kTileRows <= kN || start + 2 * lane_id() < kN) sink(start / 2 + lane_id(), pair);
    }
    sync_warp();
  }

 private:
  // The lowest bits of eight bytes.
  static CTRUGPU_DEVICE u8 parities(u32 first, u32 second) {
    return static_cast<u8>(
        dot4(first & in_each_byte(1), 0x08040201, dot4(second & in_each_byte(1), 0x80402010, 0)));
  }

  CTRUGPU_DEVICE void take_diagonal_bits() {
    across_lanes<kDiagonalEights>([&](int i) { return view_as<Quad>(diagonals_.at)[i]; },
                                  [&](int i, Quad both) {
                                    u8* bytes = view_as<u8>(diagonal_bits_ + i / 4) + i % 4;
                                    bytes[0] = parities(both.at[0], both.at[2]);
                                    bytes[4] = parities(both.at[1], both.at[3]);
                                  });
  }

  // Lane 4g + t supplies quarter t of all j, 64 at a step, for row g of both bands and for column g.
  CTRUGPU_DEVICE void accumulate_bits(i32 (&sums)[kTiles][4]) const {
    const int g = lane_id() / 4;
    const int quarter = 2 * kBitSteps * (lane_id() % 4);
    const auto b_word = [&](int i) {
      return funnel_right(ninth_bits_[quarter + i], ninth_bits_[quarter + i + 1], 7 - g);
    };
    const auto a_word = [&](int i, int band) {
      const Two* words = diagonal_bits_ + quarter + g / 4 + i;
      return funnel_right(Two{words[0]}.at[band], Two{words[1]}.at[band], 8 * g);
    };
    CTRUGPU_UNROLL
    for (int diagonal = 0; diagonal < kTiles + kBitSteps - 1; diagonal++) {
      const int i = 2 * diagonal;
      const u32 a[4] = {a_word(i, 0), a_word(i, 1), a_word(i + 1, 0), a_word(i + 1, 1)};
      CTRUGPU_UNROLL
      for (int tile = kTiles - 1; tile >= 0; tile--) {
        const int step = diagonal - tile;
        if (step >= 0 && step < kBitSteps) bit_mma(sums[tile], a, {b_word(2 * step), b_word(2 * step + 1)});
      }
    }
  }

  // Lane 4g + t supplies j = 8t..8t+7 of each step. The next tile's diagonals lie two steps further on.
  CTRUGPU_DEVICE void accumulate_bytes(i32 (&sums)[kTiles][4]) const {
    const int g = lane_id() / 4;
    const int t = lane_id() % 4;
    u32 b[kSteps][2];
    CTRUGPU_UNROLL
    for (int diagonal = 0; diagonal < 2 * (kTiles - 1) + kSteps; diagonal++) {
      if (diagonal < kSteps) {
        const u32* words = low_bytes_ + 8 * diagonal + 2 * t + (7 - g) / 4;
        b[diagonal][0] = funnel_right(words[0], words[1], 8 * (7 - g));
        b[diagonal][1] = funnel_right(words[1], words[2], 8 * (7 - g));
      }
      const Quad a = view_as<Quad>(diagonals_.at)[4 * diagonal + g + t];
      CTRUGPU_UNROLL
      for (int tile = kTiles - 1; tile >= 0; tile--) {
        const int step = diagonal - 2 * tile;
        if (step >= 0 && step < kSteps) mma(sums[tile], a.at, b[step]);
      }
    }
  }

  Diagonals<kRing, kN, kTiles * kTileRows, kDepth - 8, 2 * kDiagonalEights> diagonals_;
  // The diagonals' parities. Those past kDiagonalEights bytes are never set, and meet only zeros.
  Two diagonal_bits_[2 * kTiles + 8 * kBitSteps];
  // The large operand, reversed and followed by zeros.
  alignas(8) u32 low_bytes_[kDepth / 4 + 2];
  u32 ninth_bits_[8 * kBitSteps + 1];
};

}  // namespace ctrugpu::kernels

// The schoolbook product modulo x^n - 1 or x^n + 1, a byte of the large factor at a time, on either kind of
// core. With M = 4 kLastWord, the first multiple of 4 from n - 1 on:
//
//   c[r + s] = sum over k of  diagonal[r + k] * large[s + M - k]
//
// where diagonal M + j is small[j], wrapped around for j < 0, and large = 0 outside 0..n-1. The rows r are
// multiples of 4 or 8, so they start at aligned words of the diagonals; the shifts s lie between them, and
// are made by byte permutations of the large factor.
#pragma once

#include "kernels/warp/launch.cuh"

namespace ctrugpu::kernels {

// A lane's share of a product: kGroups runs of kWidth coefficients, exact modulo 2^32. Those from n on are
// junk.
template <int kRuns, int kRunLength, bool kInterleaved>
struct LaneCoefficients {
  static constexpr int kGroups = kRuns;
  static constexpr int kWidth = kRunLength;
  i32 at[kGroups][kWidth];

  // The run starts at coefficient kWidth times this.
  static CTRUGPU_DEVICE int place(int group) {
    return kInterleaved ? kWarpSize * group + lane_id() : kGroups * lane_id() + group;
  }
};

// Lives in shared memory. The caller sets the operands, with a barrier on each side of multiply().
template <int kN, Cores kCores, int kMaxLimbs>
class LimbProduct {
  static constexpr bool kTensor = kCores == Cores::kTensor;
  static constexpr int kTileRows = 128;  // coefficients in 16 rows of 8
  static constexpr int kTileDepth = 32;
  static constexpr int kRowTiles = ceil_div(kN, kTileRows);

 public:
  static constexpr int kLastWord = ceil_div(kN - 1, 4);
  static constexpr int kWords = ceil_div(kN, 4);  // of an operand
  static constexpr int kDepthTiles = ceil_div(4 * kLastWord + 8, kTileDepth);
  static constexpr int kMmasForLimb = kTensor ? kRowTiles * kDepthTiles : 0;
  using Limbs = Vector<u32, kMaxLimbs>;  // the low bytes of four coefficients, and their high bytes
  using Result = LaneCoefficients<kTensor ? 2 * kRowTiles : kRowTiles, kTensor ? 2 : 4, kTensor>;

  // Stores four signed bytes. Bytes past the small factor's last coefficient do not matter, because they are
  // multiplied only by zeros or land in rows past n.
  CTRUGPU_DEVICE void set_diagonals(int word, u32 four) {
    if constexpr (kTensor) {
      // The halves of the warp take the two places in opposite orders, so that no two lanes share a bank.
      const int first = lane_id() < kWarpSize / 2 ? kFirstPair : 1;
      diagonals_[2 * word + first] = four;
      diagonals_[2 * word + kFirstPair + 1 - first] = four;
    } else {
      diagonals_[word] = four;
    }
  }
  CTRUGPU_DEVICE Limbs& large(int word) { return limbs_[kMargin + word]; }

  // Zeroes the words of the large factor outside 0..kWords-1.
  CTRUGPU_DEVICE void clear_margins() {
    across_lanes<kLimbWords - kWords>([&](int i) { limbs_[i < kMargin ? i : i + kWords] = {}; });
  }

  // With one limb, only the low byte of the large factor is read.
  template <int kLimbs>
  [[nodiscard]] CTRUGPU_DEVICE Result multiply() const {
    i32 sums[kRowTiles][kLimbs][4] = {};
    if constexpr (kTensor) {
      on_tensor_cores(sums);
    } else {
      on_cuda_cores(sums);
    }
    Result result;
    CTRUGPU_UNROLL
    for (int i = 0; i < 4 * kRowTiles; i++) {
      const i32 high = kLimbs == 2 ? sums[i / 4][kLimbs - 1][i % 4] * 256 : 0;
      result.at[i / Result::kWidth][i % Result::kWidth] = sums[i / 4][0][i % 4] + high;
    }
    return result;
  }

 private:
  static constexpr int kDepthWords =
      std::max(kDepthTiles * kTileDepth / 4, round_up(kLastWord + 1, kRowTiles));
  static constexpr int kMargin = kDepthWords - kLastWord;
  static constexpr int kLimbWords = kDepthWords + 2;
  static constexpr int kDiagonalWords = kRowTiles * kTileRows / 4 + kDepthWords;
  // Tensor cores get the diagonals as pairs of words i and i + 16, which makes a lane's part of a tile one
  // load. The pairs for i < 0 are written but never read.
  static constexpr int kFirstPair = 2 * 16;

  // Picks byte `shift` of the second word, and the three bytes below it.
  static CTRUGPU_DEVICE u32 downwards_from(int shift) { return 0x1234 + 0x1111 * shift; }

  // Lane 4g + t supplies k = 8t..8t+7 of each tile, for rows 8g and 8g + 64 and for shift g. A tile of the
  // small factor depends only on 4 * row tile + depth tile, so depth tiles four apart share theirs.
  template <int kLimbs>
  CTRUGPU_DEVICE void on_tensor_cores(i32 (&sums)[kRowTiles][kLimbs][4]) const {
    constexpr int kApart = kTileRows / kTileDepth;
    const int g = lane_id() / 4;
    const int t = lane_id() % 4;
    const Quad* rows = view_as<Quad>(diagonals_ + kFirstPair) + g + t;
    const Limbs* columns = limbs_ + (kMargin + kLastWord + g / 4 - 2 * t);
    const u32 selector = downwards_from(g % 4);
    CTRUGPU_UNROLL
    for (int first = 0; first < kApart; first++) {
      const int tiles = ceil_div(kDepthTiles - first, kApart);
      u32 b[ceil_div(kDepthTiles, kApart)][kLimbs][2] = {};
      CTRUGPU_UNROLL
      for (int diagonal = 0; diagonal < ceil_div(kDepthTiles, kApart) + kRowTiles - 1; diagonal++) {
        const int word = kTileDepth / 4 * (first + kApart * diagonal);
        if (diagonal >= tiles + kRowTiles - 1) continue;
        if (diagonal < tiles) {
          const Limbs three[] = {columns[-word - 2], columns[-word - 1], columns[-word]};
          CTRUGPU_UNROLL
          for (int limb = 0; limb < kLimbs; limb++) {
            b[diagonal][limb][0] = permute_bytes(three[1].at[limb], three[2].at[limb], selector);
            b[diagonal][limb][1] = permute_bytes(three[0].at[limb], three[1].at[limb], selector);
          }
        }
        const Quad a = rows[word / 2];
        CTRUGPU_UNROLL
        for (int row = 0; row < kRowTiles; row++) {
          if (diagonal - row < 0 || diagonal - row >= tiles) continue;
          CTRUGPU_UNROLL
          for (int limb = 0; limb < kLimbs; limb++) mma(sums[row][limb], a.at, b[diagonal - row][limb]);
        }
      }
    }
  }

  // Each lane has consecutive rows, four apart, and slides along the small factor as k grows.
  template <int kLimbs>
  CTRUGPU_DEVICE void on_cuda_cores(i32 (&sums)[kRowTiles][kLimbs][4]) const {
    constexpr int kRows = kRowTiles;  // in a lane
    constexpr int kWidth = std::min(kRows & -kRows, 4);
    [[maybe_unused]] constexpr int kTurnsAtOnce = kRows <= 2 ? 8 / kRows : 1;
    using Window = Vector<u32, kWidth>;
    Limbs upper = limbs_[kMargin + kLastWord];
    CTRUGPU_UNROLL_BY(kTurnsAtOnce)
    for (int start = 0; start <= kLastWord; start += kRows) {
      Window window[2 * kRows / kWidth];
      CTRUGPU_UNROLL
      for (int i = 0; i < 2 * kRows / kWidth; i++)
        window[i] = view_as<Window>(diagonals_ + kRows * lane_id() + start)[i];
      CTRUGPU_UNROLL
      for (int step = 0; step < kRows; step++) {
        const Limbs lower = limbs_[kMargin + kLastWord - 1 - start - step];
        CTRUGPU_UNROLL
        for (int column = 0; column < 4 * kLimbs; column++) {
          const int limb = column / 4;
          const u32 b = permute_bytes(lower.at[limb], upper.at[limb], downwards_from(column % 4));
          CTRUGPU_UNROLL
          for (int row = 0; row < kRows; row++) {
            i32& sum = sums[row][limb][column % 4];
            sum = dot4(window[(row + step) / kWidth].at[(row + step) % kWidth], b, sum);
          }
        }
        upper = lower;
      }
    }
  }

  alignas(16) u32 diagonals_[kTensor ? kFirstPair + 2 * kDiagonalWords : kDiagonalWords];
  Limbs limbs_[kLimbWords];
};

}  // namespace ctrugpu::kernels

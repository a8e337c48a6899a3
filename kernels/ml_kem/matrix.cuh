// SampleNTT (FIPS 203, algorithm 7), with each lane making one entry of some record's matrix.
#pragma once

#include "kernels/ml_kem/codec.cuh"
#include "kernels/warp/warp_sponge.cuh"

namespace ctrugpu::kernels::ml_kem {

// The low 12 bits of each value are a coefficient.
struct alignas(8) MatrixEntry {
  static constexpr int kSlack = 4;  // candidates taken between two checks of whether the entry is full
  u16 values[kN + kSlack];

  [[nodiscard]] CTRUGPU_DEVICE Piece piece() const {
    Piece a;
    CTRUGPU_UNROLL
    for (int i = 0; i < kSide; i += 4) {
      const auto four = view_as<Vector<u32, 2>>(values)[kSide / 4 * lane_in_half() + i / 4];
      CTRUGPU_UNROLL
      for (int j = 0; j < 4; j++)
        a.at[i + j] =
            static_cast<i32>(j % 2 == 0 ? four.at[j / 2] & 0xfff : four.at[j / 2] * hidden<1 << 4>() >> 20);
    }
    return a;
  }
};

template <int kK>
struct Matrix {
  MatrixEntry at[kK][kK];

  CTRUGPU_DEVICE void add_row_times(int row, const Multiplier (&vector)[kK], Piece& sum) const {
    CTRUGPU_UNROLL
    for (int j = 0; j < kK; j++) vector[j].add_product(at[row][j].piece(), sum);
  }
};

// Algorithm 7 for one entry in each lane. What it skips depends on rho alone, which is public.
template <int kK>
class EntrySampler {
 public:
  // Prepares to sample entries[index], which is entry `index` mod k^2 of its matrix. An entry that is not
  // `wanted` is left unchanged.
  CTRUGPU_DEVICE EntrySampler(MatrixEntry* entries, int index, bool wanted, const u8* rho, bool transposed)
      : entries_(entries),
        end_(index * static_cast<i32>(sizeof(MatrixEntry)) + 2 * kN),
        next_(wanted ? end_ - 2 * kN : end_) {
    const int row = index / kK % kK;
    const int column = index % kK;
    LaneBytes<kSeedBytes + 2> input;
    load_bytes<kSeedBytes>(rho).copy_to(input.word);
    input.word[kSeedBytes / 8] = transposed ? row | column << 8 : column | row << 8;
    sponge_ = sponge_of<kShake128>(input);
  }

  // The whole warp calls one of these two.
  CTRUGPU_DEVICE void fill() {
    CTRUGPU_NO_UNROLL
    for (int block = 0; block < kUsualBlocks; block++) {
      sponge_.permute();
      take(output());
    }
    finish();
  }

  // Keeps the squeezed blocks in registers, and does not touch the entry, until claim() returns. The blocks
  // are shifted through one loop, so that the code fits the instruction cache.
  template <class Claim>
  CTRUGPU_DEVICE void fill_after(Claim claim) {
    Block first{};
    Block second{};
    CTRUGPU_NO_UNROLL
    for (int block = 0; block < kUsualBlocks; block++) {
      first = second;
      second = output();
      sponge_.permute();
    }
    claim();
    CTRUGPU_NO_UNROLL
    for (int block = 0; block < kUsualBlocks; block++) {
      take(first);
      first = second;
      second = output();
    }
    finish();
  }

 private:
  using Block = LaneBytes<kShake128.rate>;
  static constexpr int kUsualBlocks = 3;
  static constexpr int kCandidates = kShake128.rate * 8 / 12;  // in a block

  [[nodiscard]] CTRUGPU_DEVICE Block output() const { return sponge_.output<kShake128.rate>(); }

  // One entry in 120 is still a few coefficients short. Squeezing another block in every lane would slow
  // every fourth warp, so the lanes share the work of that one entry instead.
  CTRUGPU_DEVICE void finish() {
    constexpr int kAtOnce = 8;
    static_assert(kCandidates % kAtOnce == 0);
    sync_warp();
    for (u32 owners = vote(next_ < end_); owners != 0; owners &= owners - 1) {
      const int owner = count_ones(~owners & (owners - 1));
      WarpSponge<kShake128> sponge(sponge_, owner);
      const auto end = static_cast<i32>(shuffle(end_, owner));
      auto next = static_cast<i32>(shuffle(next_, owner));
      for (int first = 0; vote(next < end) != 0; first = (first + kAtOnce) % kCandidates) {
        if (first == 0) sponge.permute();
        const u32 candidate = sponge.output_at(12 * (first + lane_id())) & 0xfff;
        const bool accepted = lane_id() < kAtOnce && candidate < kQ;
        const u32 all = vote(accepted);
        const i32 place = next + 2 * count_ones(all & ((1U << lane_id()) - 1));
        if (accepted && place < end)
          *view_as<u16>(view_as<u8>(entries_) + place) = static_cast<u16>(candidate);
        next += 2 * count_ones(all);
      }
    }
  }

  CTRUGPU_DEVICE void take(const Block& block) {
    // These are local copies, because the compiler emits 50% more instructions when it works on the members.
    u8* const bytes = view_as<u8>(entries_);
    const i32 end = end_;
    i32 next = next_;
    if (next == end) return;
    CTRUGPU_UNROLL
    for (int i = 0; i < kCandidates; i++) {
      const u32 candidate = field_of<12>(block, i);
      *view_as<u16>(bytes + next) = static_cast<u16>(candidate);
      next = candidate * hidden<1 << 20>() < u32{kQ} << 20 ? next + 2 : next;
      if (i % MatrixEntry::kSlack == MatrixEntry::kSlack - 1) next = minimum(next, end);
    }
    next_ = next;
  }

  MatrixEntry* entries_;
  i32 end_;  // in bytes, so that a store needs no arithmetic
  i32 next_;
  LaneSponge<kShake128> sponge_;
};

}  // namespace ctrugpu::kernels::ml_kem

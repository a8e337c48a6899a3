// SHA-3 and SHAKE with one state that stays spread over a whole warp.
#pragma once

#include "kernels/warp/sponge.cuh"

namespace ctrugpu::kernels {

// Has the interface of LaneSponge, but only for whole words. All lanes must make each call with the same
// arguments, and all get the same result.
template <SpongeKind kKind>
class WarpSponge {
 public:
  WarpSponge() = default;

  // Goes on from the state that lane `owner` has.
  CTRUGPU_DEVICE WarpSponge(const LaneSponge<kKind>& sponge, int owner) {
    u64 word = 0;
    CTRUGPU_UNROLL
    for (int i = 0; i < kKeccakLanes; i++) word |= in_lane(i, warp_keccak::word_from(sponge.state[i], owner));
    word_ = warp_keccak::split(word);
  }

  CTRUGPU_DEVICE void permute() { word_ = warp_keccak::permute(word_, route_); }

  // The bytes end within the first block.
  template <int kAt, int kBytes>
  CTRUGPU_DEVICE void absorb(const LaneBytes<kBytes>& bytes) {
    static_assert(kAt % 8 == 0 && kAt + kBytes < kRate);
    u64 word = 0;
    CTRUGPU_UNROLL
    for (int i = 0; i < LaneBytes<kBytes>::kWords; i++) word |= in_lane(kAt / 8 + i, bytes.word[i]);
    word_ ^= warp_keccak::split(word);
  }

  template <int kAt>
  CTRUGPU_DEVICE void pad() {
    word_ ^= in_lane(kAt % kRate / 8, warp_keccak::split(u64{kKind.suffix} << (8 * (kAt % 8))));
    word_ ^= in_lane(kRate / 8 - 1, warp_keccak::split(u64{1} << 63));
  }

  // Issues all loads first. The words are then shifted through a loop, so that the code holds only one copy
  // of the permutation.
  template <int kAt, int kBytes>
  CTRUGPU_DEVICE void finish_with(const u8* from) {
    static_assert(kAt % 8 == 0 && kAt < kRate && kBytes % 8 == 0);
    constexpr int kBlocks = (kAt + kBytes) / kRate + 1;
    u64 words[kBlocks];
    CTRUGPU_UNROLL
    for (int block = 0; block < kBlocks; block++) {
      const int at = kRate * block + 8 * lane_id() - kAt;
      const bool wanted = 8 * lane_id() < kRate && at >= 0 && at < kBytes;
      const u64 word = load_bytes<8>(from + (wanted ? at : 0)).word[0];
      words[block] = wanted ? warp_keccak::split(word) : 0;
    }
    CTRUGPU_NO_UNROLL
    for (int block = 0; block < kBlocks; block++) {
      word_ ^= words[0];
      CTRUGPU_UNROLL
      for (int i = 1; i < kBlocks; i++) words[i - 1] = words[i];
      if (block == kBlocks - 1) pad<kAt + kBytes>();
      permute();
    }
  }

  template <int kBytes>
  [[nodiscard]] CTRUGPU_DEVICE LaneBytes<kBytes> output() const {
    static_assert(kBytes % 8 == 0 && kBytes <= kRate);
    LaneBytes<kBytes> bytes;
    CTRUGPU_UNROLL
    for (int i = 0; i < kBytes / 8; i++)
      bytes.word[i] = warp_keccak::word_from(warp_keccak::unsplit(word_), i);
    return bytes;
  }

  // 32 bits of the output, from a bit that each lane chooses for itself.
  [[nodiscard]] CTRUGPU_DEVICE u32 output_at(int bit) const {
    const u64 own = warp_keccak::unsplit(word_);
    const u64 word = warp_keccak::word_from(own, bit / 64);
    const u32 next = shuffle(low_half(own), bit / 64 + 1);
    return (bit & 32) == 0 ? funnel_right(low_half(word), high_half(word), bit)
                           : funnel_right(high_half(word), next, bit);
  }

 private:
  static constexpr int kRate = kKind.rate;

  static CTRUGPU_DEVICE u64 in_lane(int lane, u64 word) { return lane_id() == lane ? word : 0; }

  warp_keccak::Route route_ = warp_keccak::kRoutes[lane_id()];
  u64 word_ = 0;  // as permute() takes it
};

}  // namespace ctrugpu::kernels

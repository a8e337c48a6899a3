// SHA-3 and SHAKE with one state in the registers of each lane. Every length is known at compile time, so
// no state is ever indexed at run time. Nothing here needs the other lanes, unless they share a hash.
#pragma once

#include "kernels/warp/warp_keccak.cuh"
#include "scheme/derived_seed.hpp"

namespace ctrugpu::kernels {

CTRUGPU_UNIFORM_TABLE auto kRoundConstants = keccak_round_constants();

struct LaneLogic {
  static CTRUGPU_DEVICE u64 xor3(u64 a, u64 b, u64 c) {
    return join(kernels::xor3(low_half(a), low_half(b), low_half(c)),
                kernels::xor3(high_half(a), high_half(b), high_half(c)));
  }
  static CTRUGPU_DEVICE u64 chi(u64 a, u64 b, u64 c) { return a ^ (~b & c); }
  template <int kBits>
  static CTRUGPU_DEVICE u64 rotate_left(u64 a) {
    static_assert(kBits % 32 != 0);
    const u32 under = kBits < 32 ? low_half(a) : high_half(a);
    const u32 over = kBits < 32 ? high_half(a) : low_half(a);
    return join(funnel_right(over, under, 32 - kBits % 32), funnel_right(under, over, 32 - kBits % 32));
  }
};

// An even lane holds the low halves of a state's words, and the next lane the high halves.
struct PairLogic {
  struct Half {
    u32 bits;
    CTRUGPU_DEVICE void operator^=(u64 word) { bits ^= of(word).bits; }
    static CTRUGPU_DEVICE Half of(u64 word) {
      return {lane_id() % 2 == 0 ? low_half(word) : high_half(word)};
    }
    [[nodiscard]] CTRUGPU_DEVICE u32 partner() const { return shuffle(bits, lane_id() ^ 1); }
  };

  static CTRUGPU_DEVICE Half xor3(Half a, Half b, Half c) { return {kernels::xor3(a.bits, b.bits, c.bits)}; }
  static CTRUGPU_DEVICE Half chi(Half a, Half b, Half c) { return {a.bits ^ (~b.bits & c.bits)}; }
  template <int kBits>
  static CTRUGPU_DEVICE Half rotate_left(Half a) {
    const u32 other = a.partner();
    return {funnel_right(kBits < 32 ? other : a.bits, kBits < 32 ? a.bits : other, 32 - kBits % 32)};
  }
};

// Lanes 2i and 2i + 1, or all 32, may hash the same bytes and share the work. The whole warp must take part.
// Pairs take 30% less time and a warp 50% less, which pays in a batch too small to fill the chip. Choose at
// compile time, because a kernel that contains two of these modes is a fifth slower.
enum class Hashing : u8 { kAlone, kInPairs, kByWarp };

// Each call site adds a copy of one round to the machine code, which is about 3 KB.
CTRUGPU_DEVICE void keccak_permute(u64 (&state)[kKeccakLanes], Hashing hashing = Hashing::kAlone) {
  if (hashing == Hashing::kByWarp) {
    u64 word = 0;
    CTRUGPU_UNROLL
    for (int i = 0; i < kKeccakLanes; i++) word = lane_id() == i ? state[i] : word;
    const warp_keccak::Route route = warp_keccak::kRoutes[lane_id()];
    word = warp_keccak::unsplit(warp_keccak::permute(warp_keccak::split(word), route));
    CTRUGPU_UNROLL
    for (int i = 0; i < kKeccakLanes; i++) state[i] = warp_keccak::word_from(word, i);
    return;
  }
  if (hashing == Hashing::kInPairs) {
    PairLogic::Half halves[kKeccakLanes];
    CTRUGPU_UNROLL
    for (int i = 0; i < kKeccakLanes; i++) halves[i] = PairLogic::Half::of(state[i]);
    CTRUGPU_UNROLL_BY(2)
    for (int round = 0; round < kKeccakRounds; round++)
      keccak_round<PairLogic>(halves, kRoundConstants[round]);
    CTRUGPU_UNROLL
    for (int i = 0; i < kKeccakLanes; i++) {
      state[i] = join(shuffle(halves[i].bits, lane_id() & ~1), shuffle(halves[i].bits, lane_id() | 1));
    }
    return;
  }
  CTRUGPU_NO_UNROLL
  for (int round = 0; round < kKeccakRounds; round++) keccak_round<LaneLogic>(state, kRoundConstants[round]);
}

// The number of permutations that a hash with these lengths takes.
constexpr int permutations(SpongeKind kind, int input_bytes, int output_bytes) {
  return input_bytes / kind.rate + ceil_div(output_bytes, kind.rate);
}

// kAt is always the number of bytes absorbed so far.
template <SpongeKind kKind>
struct LaneSponge {
  static constexpr int kRate = kKind.rate;
  static constexpr int kRateWords = kRate / 8;
  Hashing hashing = Hashing::kAlone;
  u64 state[kKeccakLanes] = {};

  CTRUGPU_DEVICE void permute() { keccak_permute(state, hashing); }

  // Permutes each time the bytes fill a block.
  template <int kAt, int kBytes>
  CTRUGPU_DEVICE void absorb(const LaneBytes<kBytes>& bytes) {
    constexpr int kShift = 8 * (kAt % 8);
    CTRUGPU_UNROLL
    for (int i = 0; i < ceil_div(kAt % 8 + kBytes, 8); i++) {
      u64 word = i < LaneBytes<kBytes>::kWords ? bytes.word[i] << kShift : 0;
      if constexpr (kShift != 0) word |= i > 0 ? bytes.word[i - 1] >> (64 - kShift) : 0;
      const int place = kAt / 8 + i;
      state[place % kRateWords] ^= word;
      if ((place + 1) % kRateWords == 0 && 8 * (place + 1) <= kAt + kBytes) permute();
    }
  }

  // Ends the input. The next permutation gives the first block of output.
  template <int kAt>
  CTRUGPU_DEVICE void pad() {
    state[kAt % kRate / 8] ^= u64{kKind.suffix} << (8 * (kAt % 8));
    state[kRateWords - 1] ^= u64{1} << 63;
  }

  // Absorbs a long last part from global memory, pads and permutes, all with one copy of the round.
  template <int kAt, int kBytes>
  CTRUGPU_DEVICE void finish_with(const u8* from) {
    constexpr int kHead = kRate - kAt % kRate;
    constexpr int kTail = (kBytes - kHead) % kRate;
    constexpr int kBlocks = (kBytes - kHead) / kRate;
    static_assert(kBytes >= kHead);
    mix<kAt % kRate>(load_bytes<kHead>(from));
    from += kHead;
    CTRUGPU_NO_UNROLL
    for (int block = 0; block <= kBlocks + 1; block++, from += kRate) {
      if (block < kBlocks) prefetch(from + kRate - 1);
      permute();
      if (block < kBlocks) {
        mix<0>(load_bytes<kRate>(from));
      } else if (block == kBlocks) {
        if constexpr (kTail != 0) mix<0>(load_bytes<kTail>(from));
        pad<kTail>();
      }
    }
  }

  // Bytes of the block of output that the last permutation gave.
  template <int kBytes, int kFrom = 0>
  [[nodiscard]] CTRUGPU_DEVICE LaneBytes<kBytes> output() const {
    static_assert(kFrom % 8 == 0 && kFrom + kBytes <= kRate);
    return LaneBytes<kBytes>::from(state + kFrom / 8);
  }

  // After pad(): the first kWords words of output, to memory.
  template <int kWords>
  CTRUGPU_DEVICE void squeeze_to(u64* out) {
    CTRUGPU_NO_UNROLL
    for (int done = 0; done < kWords; done += kRateWords) {
      permute();
      CTRUGPU_UNROLL
      for (int i = 0; i < kRateWords; i++) {
        if (i < kWords % kRateWords || done + kRateWords <= kWords) out[done + i] = state[i];
      }
    }
  }

 private:
  // Adds bytes that end within the block, or with it.
  template <int kAt, int kBytes>
  CTRUGPU_DEVICE void mix(const LaneBytes<kBytes>& bytes) {
    LaneSponge<SpongeKind{8 * kKeccakLanes, 0}> wide;
    wide.template absorb<kAt>(bytes);
    CTRUGPU_UNROLL
    for (int i = kAt / 8; i < ceil_div(kAt + kBytes, 8); i++) state[i] ^= wide.state[i];
  }
};

// A sponge that has absorbed `input` and its padding, and is yet to permute.
template <SpongeKind kKind, int kBytes>
CTRUGPU_DEVICE LaneSponge<kKind> sponge_of(const LaneBytes<kBytes>& input,
                                           Hashing hashing = Hashing::kAlone) {
  LaneSponge<kKind> sponge = {hashing};
  sponge.template absorb<0>(input);
  sponge.template pad<kBytes>();
  return sponge;
}

template <SpongeKind kKind, int kOutputBytes, int kBytes>
CTRUGPU_DEVICE LaneBytes<kOutputBytes> hash(const LaneBytes<kBytes>& input,
                                            Hashing hashing = Hashing::kAlone) {
  auto sponge = sponge_of<kKind>(input, hashing);
  sponge.permute();
  return sponge.template output<kOutputBytes>();
}

// The seed of one record, given or derived as Batch says. The master seed is aligned to 16 bytes.
template <int kBytes>
CTRUGPU_DEVICE LaneBytes<kBytes> seed_of(const Batch& batch, size_t record) {
  if (batch.master_seed == nullptr) return load_bytes<kBytes>(batch.inputs[record]);
  const u64 index = batch.first + record;
  const Quad key[] = {view_as<Quad>(batch.master_seed)[0], view_as<Quad>(batch.master_seed)[1]};
  constexpr int kBlockWords = kSeedBlockBytes / sizeof(u64);
  LaneBytes<kBytes> seed;
  CTRUGPU_UNROLL
  for (int start = 0; start < seed.kWords; start += kBlockWords) {
    u32 words[16];
    derive_seed(
        words, [&](int i) { return key[i / 4].at[i % 4]; }, low_half(index), high_half(index),
        batch.operation, start / kBlockWords);
    CTRUGPU_UNROLL
    for (int i = 0; i < kBlockWords; i++) {
      if (start + i < seed.kWords) seed.word[start + i] = join(words[2 * i], words[2 * i + 1]);
    }
  }
  return seed;
}

}  // namespace ctrugpu::kernels

// Keccak's permutation of one state by a whole warp. It takes less than half the time of a single lane, so it
// suits a hash that other work waits for.
#pragma once

#include "kernels/warp/lane_bytes.cuh"
#include "scheme/keccak.hpp"

namespace ctrugpu::kernels::warp_keccak {

// A round waits for shuffles, so it has as few as can be: two stages of six. Each word is split into its even
// bits (half 0) and its odd bits (half 1), which rotate without each other. Lane half + 2x + 10y, for y < 3,
// holds that half of two words of column x: an upper one from row y, and a lower one from row 3 or 4, or
// zeros. The last two lanes hold zeros.
constexpr int lane_of(int half, int x, int y) {
  return half + 2 * (x % 5) + 10 * y;
}
inline constexpr int kUpperWords = 15;
inline constexpr int kEmptyLane = 30;

// Exchanges the bits under a mask with those 2^step places higher.
constexpr u64 exchange_bits(u64 word, int step) {
  constexpr u64 kMasks[] = {0x2222'2222'2222'2222, 0x0c0c'0c0c'0c0c'0c0c, 0x00f0'00f0'00f0'00f0,
                            0x0000'ff00'0000'ff00, 0x0000'0000'ffff'0000};
  const u64 change = (word ^ word >> (1 << step)) & kMasks[step];
  return word ^ change ^ change << (1 << step);
}

// Puts the even bits in the low half of a word, and the odd bits in the high half.
constexpr u64 split(u64 word) {
  return exchange_bits(exchange_bits(exchange_bits(exchange_bits(exchange_bits(word, 0), 1), 2), 3), 4);
}
constexpr u64 unsplit(u64 word) {
  return exchange_bits(exchange_bits(exchange_bits(exchange_bits(exchange_bits(word, 4), 3), 2), 1), 0);
}

constexpr std::array<u64, kKeccakRounds> split_round_constants() {
  auto constants = keccak_round_constants();
  for (u64& constant : constants) constant = split(constant);
  return constants;
}
CTRUGPU_UNIFORM_TABLE auto kSplitRoundConstants = split_round_constants();

// The constants that one lane needs. In each pair of values, the first is for the upper rows and the second
// for the lower rows.
struct alignas(16) Route {
  u64 of_constant = 0;                      // the bits of iota that belong to this lane
  int words[2] = {kEmptyLane, kEmptyLane};  // x + 5y of the words that this lane holds
  int right_rotations[2] = {};              // rho, by where pi takes the word
  int sources[2][3] = {{kEmptyLane, kEmptyLane, kEmptyLane},
                       {kEmptyLane, kEmptyLane, kEmptyLane}};  // for chi
  int home = kEmptyLane;  // the lane with half 0 of the word that has this lane's number
  bool crosses = false;   // pi takes its upper word to a lower row, and the other way round
};

constexpr std::array<Route, kWarpSize> routes() {
  std::array<Route, kWarpSize> all{};
  for (int half = 0; half < 2; half++) all[half].of_constant = u64{~0U} << (32 * half);
  const auto goes_up = [](int word) { return keccak_pi(word) < kUpperWords; };
  // A shuffle takes one value from each lane, so a lower word joins an upper one that pi takes the other way.
  for (int word = 0; word < kKeccakLanes; word++) {
    const bool lower = word >= kUpperWords;
    int home = lane_of(0, word, lower ? 0 : word / 5);
    while (lower && (all[home].words[1] != kEmptyLane || goes_up(all[home].words[0]) == goes_up(word)))
      home += 10;
    all[word].home = home;
    for (Route* route : {&all[home], &all[home + 1]}) {
      route->words[lower ? 1 : 0] = word;
      route->crosses = goes_up(word) == lower;
    }
  }
  for (int word = 0; word < kKeccakLanes; word++) {
    const int to = keccak_pi(word);
    const int side = goes_up(word) ? 0 : 1;
    for (int half = 0; half < 2; half++) {  // an odd rotation exchanges the halves
      const int lane = all[word].home + half;
      all[lane].right_rotations[side] = -((keccak_rho(word) + half) / 2);
      for (int i = 0; i < 3; i++) {
        const int reader = all[to / 5 * 5 + (to + 5 - i) % 5].home + (keccak_rho(word) + half) % 2;
        all[reader].sources[side][i] = lane;
      }
    }
  }
  return all;
}
CTRUGPU_LANE_TABLE auto kRoutes = routes();

CTRUGPU_DEVICE u64 word_from(u64 word, int lane) {
  const u32 low = shuffle(low_half(word), lane);
  return join(low, shuffle(high_half(word), lane));
}

// Lane i passes in and gets back word i of the state, in the form of split(). The last seven lanes pass and
// get zeros.
CTRUGPU_DEVICE u64 permute(u64 word, const Route& route) {
  const int lane = lane_id();
  const int half = lane % 2;
  const auto own_half = [&](u64 both) { return half == 0 ? low_half(both) : high_half(both); };
  u32 upper = own_half(word_from(word, route.words[0]));
  u32 lower = own_half(word_from(word, route.words[1]));
  u32 both = upper ^ lower;
  CTRUGPU_UNROLL_BY(4)
  for (int round = 0; round < kKeccakRounds; round++) {
    const auto parity = [&](int of_half, int x) {
      const auto part = [&](int y) {
        return shuffle(both, lane < kEmptyLane ? lane_of(of_half, x, y) : lane);
      };
      const u32 first = part(0);
      const u32 second = part(1);
      return xor3(first, second, part(2));
    };
    const u32 after = parity(1 - half, lane / 2 + 1);
    const u32 before = parity(half, lane / 2 + 4);
    const u32 turned = funnel_right(after, after, half - 1);  // the top odd bit comes round to be an even one
    const auto rest_of_round = [&](u32 bits, int side) {
      const u32 mixed = xor3(bits, before, turned);
      const u32 rotated = funnel_right(mixed, mixed, route.right_rotations[side]);
      const u32 second = shuffle(rotated, route.sources[side][1]);
      const u32 third = shuffle(rotated, route.sources[side][2]);
      return shuffle(rotated, route.sources[side][0]) ^ (~second & third);
    };
    const u32 rising = route.crosses ? lower : upper;
    const u32 falling = route.crosses ? upper : lower;
    const u64 iota = kSplitRoundConstants[round] & route.of_constant;
    const u32 constant = low_half(iota) | high_half(iota);
    upper = rest_of_round(rising, 0);
    lower = rest_of_round(falling, 1);
    both = xor3(upper, lower, constant);  // so that the next round need not wait for iota
    upper ^= constant;
  }
  const u64 even = word_from(join(upper, lower), route.home);
  const u64 odd = word_from(join(upper, lower), route.home + 1);
  return lane < kUpperWords ? join(low_half(even), low_half(odd)) : join(high_half(even), high_half(odd));
}

}  // namespace ctrugpu::kernels::warp_keccak

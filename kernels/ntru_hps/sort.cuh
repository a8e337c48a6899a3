// A sorting network over the registers of a warp. It compares the same places for any input.
#pragma once

#include "kernels/warp/launch.cuh"
#include "kernels/warp/modular.cuh"

namespace ctrugpu::kernels::ntru_hps {
namespace sort_detail {

CTRUGPU_DEVICE void order(i32& low, i32& high) {
  const i32 least = minimum(low, high);
  high = maximum(low, high);
  low = least;
}

// Batcher's merge exchange (Knuth, volume 3, algorithm 5.2.2M), a pass at a time.
template <int kSize, int kRun, int kSpan, int kDistance, int kFirst>
CTRUGPU_DEVICE void merge_exchange(i32* words) {
  constexpr int kTop = std::bit_ceil(unsigned{kSize}) / 2;
  CTRUGPU_UNROLL
  for (int i = 0; i + kDistance < kSize; i++) {
    if ((i & kRun) == kFirst) order(words[i], words[i + kDistance]);
  }
  if constexpr (kSpan > kRun) {
    merge_exchange<kSize, kRun, kSpan / 2, kSpan - kRun, kRun>(words);
  } else if constexpr (kRun > 1) {
    merge_exchange<kSize, kRun / 2, kTop, kRun / 2, 0>(words);
  }
}

template <int kSize>
CTRUGPU_DEVICE void sort_in_lane(i32* words) {
  constexpr int kTop = std::bit_ceil(unsigned{kSize}) / 2;
  if constexpr (kSize > 1) merge_exchange<kSize, kTop, kTop, kTop, 0>(words);
}

// Sorts a bitonic sequence: one that rises and then falls, or a rotation of that. Any even length splits into
// two bitonic halves.
template <int kSize>
CTRUGPU_DEVICE void sort_bitonic(i32* words) {
  if constexpr (kSize % 2 != 0) {
    sort_in_lane<kSize>(words);
  } else {
    CTRUGPU_UNROLL
    for (int i = 0; i < kSize / 2; i++) order(words[i], words[i + kSize / 2]);
    sort_bitonic<kSize / 2>(words);
    sort_bitonic<kSize / 2>(words + kSize / 2);
  }
}

// Returns word ^ mask, for a mask of all ones or zero. It uses the multiplier pipe, because the comparisons
// keep the logic pipe busy.
CTRUGPU_DEVICE i32 complement_if(i32 mask, i32 word) {
  return wrapping_mad(word, 2 * mask + 1, mask);
}

// Orders each word with a word of lane `lane ^ partner`, and the lane with `bit` set keeps the greater. That
// lane complements its words, so that every lane can take a minimum. `complemented` tracks whether this
// lane's words are complemented.
template <bool kMirrored, int kSize>
CTRUGPU_DEVICE void order_across(i32 (&words)[kSize], i32& complemented, int partner, int bit) {
  const i32 wanted = -minimum(lane_id() & bit, 1);
  const i32 change = complemented ^ wanted;
  i32 others[kSize];
  CTRUGPU_UNROLL
  for (int i = 0; i < kSize; i++) {
    const i32 sent = complement_if(~change, words[kMirrored ? kSize - 1 - i : i]);
    others[i] = static_cast<i32>(shuffle(sent, lane_id() ^ partner));
  }
  CTRUGPU_UNROLL
  for (int i = 0; i < kSize; i++) words[i] = minimum(complement_if(change, words[i]), others[i]);
  complemented = wanted;
}

}  // namespace sort_detail

// Afterwards lane l holds words l * kSize and up of the ascending order.
template <int kSize>
CTRUGPU_DEVICE void sort_across_warp(i32 (&words)[kSize]) {
  sort_detail::sort_in_lane<kSize>(words);
  CTRUGPU_NO_UNROLL
  for (int lanes = 1; lanes < kWarpSize; lanes *= 2) {  // merges sorted runs of that many lanes, in pairs
    i32 complemented = 0;
    sort_detail::order_across<true>(words, complemented, 2 * lanes - 1, lanes);
    CTRUGPU_NO_UNROLL
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      sort_detail::order_across<false>(words, complemented, distance, distance);
    }
    CTRUGPU_UNROLL
    for (i32& word : words) word = sort_detail::complement_if(complemented, word);
    sort_detail::sort_bitonic<kSize>(words);
  }
}

}  // namespace ctrugpu::kernels::ntru_hps

// Byte strings in the registers of one lane, to and from global memory at any alignment.
#pragma once

#include "kernels/warp/launch.cuh"

namespace ctrugpu::kernels {

// The bytes past kBytes are zero.
template <int kBytes>
struct LaneBytes {
  static constexpr int kWords = ceil_div(kBytes, 8);
  u64 word[kWords];

  [[nodiscard]] CTRUGPU_DEVICE u32 half(int i) const {
    return static_cast<u32>(word[i / 2] >> (32 * (i % 2)));
  }

  // The first kBytes bytes of some words.
  static CTRUGPU_DEVICE LaneBytes from(const u64* words) {
    LaneBytes bytes;
    CTRUGPU_UNROLL
    for (int i = 0; i < kWords; i++) bytes.word[i] = words[i];
    if constexpr (kBytes % 8 != 0) bytes.word[kWords - 1] &= (u64{1} << (8 * (kBytes % 8))) - 1;
    return bytes;
  }

  CTRUGPU_DEVICE void copy_to(u64* words) const {
    CTRUGPU_UNROLL
    for (int i = 0; i < kWords; i++) words[i] = word[i];
  }
};

CTRUGPU_DEVICE u32 low_half(u64 word) {
  return static_cast<u32>(word);
}

CTRUGPU_DEVICE u32 high_half(u64 word) {
  return static_cast<u32>(word >> 32);
}

CTRUGPU_DEVICE u64 join(u32 low, u32 high) {
  return u64{high} << 32 | low;
}

// How far an address is past a multiple of kAlignment.
template <int kAlignment>
CTRUGPU_DEVICE int misalignment(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % kAlignment);
}

// Each lane's load is a separate transaction, so the loads are as wide as can be realigned cheaply.
template <int kBytes>
CTRUGPU_DEVICE LaneBytes<kBytes> load_bytes(const u8* from) {
  constexpr int kWords = LaneBytes<kBytes>::kWords;
  const int skew = misalignment<8>(from);
  const u64* aligned = view_as<u64>(from - skew);
  LaneBytes<8 * kWords + 8> raw;
  CTRUGPU_UNROLL
  for (int i = 0; i <= kWords; i++) raw.word[i] = i < kWords || 8 * i - skew < kBytes ? aligned[i] : 0;
  const auto half = [&](int i) { return skew < 4 ? raw.half(i) : raw.half(i + 1); };
  u64 words[kWords];
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) {
    words[i] = join(funnel_right(half(2 * i), half(2 * i + 1), 8 * skew),
                    funnel_right(half(2 * i + 1), half(2 * i + 2), 8 * skew));
  }
  return LaneBytes<kBytes>::from(words);
}

// Nonzero unless the two are equal.
template <int kBytes>
CTRUGPU_DEVICE u32 difference(const LaneBytes<kBytes>& a, const LaneBytes<kBytes>& b) {
  u32 bits = 0;
  CTRUGPU_UNROLL
  for (int i = 0; i < ceil_div(kBytes, 4); i++) bits |= a.half(i) ^ b.half(i);
  return bits;
}

// Stores in the widest units that divide the length, if the address is aligned for them.
template <int kBytes>
CTRUGPU_DEVICE void store_bytes(u8* to, const LaneBytes<kBytes>& bytes) {
  constexpr int kUnit = std::min(kBytes & -kBytes, 16);
  static_assert(kUnit > 1);
  if (misalignment<kUnit>(to) == 0) {
    CTRUGPU_UNROLL
    for (int i = 0; i < kBytes / kUnit; i++) {
      if constexpr (kUnit == 16) view_as<Vector<u64, 2>>(to)[i] = {bytes.word[2 * i], bytes.word[2 * i + 1]};
      if constexpr (kUnit == 8) view_as<u64>(to)[i] = bytes.word[i];
      if constexpr (kUnit == 4) view_as<u32>(to)[i] = bytes.half(i);
      if constexpr (kUnit == 2) view_as<u16>(to)[i] = static_cast<u16>(bytes.half(i / 2) >> (16 * (i % 2)));
    }
  } else {
    CTRUGPU_UNROLL
    for (int i = 0; i < kBytes; i++) to[i] = static_cast<u8>(bytes.word[i / 8] >> (8 * (i % 8)));
  }
}

}  // namespace ctrugpu::kernels

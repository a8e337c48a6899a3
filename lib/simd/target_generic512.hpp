// The instructions that each target supplies, defined in plain C++. They stay out of line, which keeps the
// build short, and like the instructions they neither branch nor index on data.
#pragma once

#include "simd/vector_types.hpp"

namespace ctrugpu::simd::generic512 {

template <class V, class Rule>
CTRUGPU_INLINE V each_lane(Rule rule) {
  LaneOf<V> lanes[kLanesOf<V>];
  for (int i = 0; i < kLanesOf<V>; i++) lanes[i] = static_cast<LaneOf<V>>(rule(i));
  return load<V>(lanes);
}

[[gnu::noinline]] inline I16 multiply_high(const I16& a, const I16& b) {
  return each_lane<I16>([&](int i) { return a[i] * b[i] >> 16; });
}

[[gnu::noinline]] inline U16 multiply_high(const U16& a, const U16& b) {
  return each_lane<U16>([&](int i) { return u32{a[i]} * b[i] >> 16; });
}

// a * b / 2^15, to the nearest.
[[gnu::noinline]] inline I16 multiply_rounded(const I16& a, const I16& b) {
  return each_lane<I16>([&](int i) { return (a[i] * b[i] + (1 << 14)) >> 15; });
}

// The full products of the low 32 bits of each lane.
[[gnu::noinline]] inline U64 multiply_low_halves(const U64& a, const U64& b) {
  return (a & ~u32{0}) * (b & ~u32{0});
}

CTRUGPU_INLINE U64 twice(const U64& a) {
  return a + a;
}

inline constexpr u64 kLow52Bits = (u64{1} << 52) - 1;

// Adds bits 0 to 51 of the product of the low 52 bits of each lane. Only the 512-bit targets have it.
[[gnu::noinline]] inline U64 add_low_52(const U64& sum, const U64& a, const U64& b) {
  return each_lane<U64>([&](int i) { return sum[i] + (a[i] * b[i] & kLow52Bits); });
}

// Adds bits 52 to 103 of the same product.
[[gnu::noinline]] inline U64 add_high_52(const U64& sum, const U64& a, const U64& b) {
  using Wide = unsigned __int128;
  return each_lane<U64>(
      [&](int i) { return sum[i] + (Wide{a[i] & kLow52Bits} * (b[i] & kLow52Bits) >> 52); });
}

// The full, signed products of lanes 0, 2, 4 ..
[[gnu::noinline]] inline U64 multiply_even_lanes(const I32& a, const I32& b) {
  return each_lane<U64>([&](int i) { return i64{a[2 * i]} * b[2 * i]; });
}

// Lanes 1, 1, 3, 3 .. of a vector in memory. The load does the shuffle, and takes no arithmetic port.
[[gnu::noinline]] inline I32 load_odd_lanes(const I32& a) {
  return each_lane<I32>([&](int i) { return a[i | 1]; });
}

// Lane i is sum[i] + a[2i] b[2i] + a[2i + 1] b[2i + 1].
[[gnu::noinline]] inline I32 add_pair_products(const I32& sum, const I16& a, const I16& b) {
  const I32 low = as<I32>(a * b);
  const I32 high = as<I32>(multiply_high(a, b));
  return sum + (low & 0xffff) + (high << 16) + as<I32>(as<U32>(low) >> 16) + (high & ~0xffff);
}

CTRUGPU_INLINE I32 pair_products(const I16& a, const I16& b) {
  return add_pair_products(I32{}, a, b);
}

template <class V>
[[gnu::noinline]] V minimum(const V& a, const V& b) {
  return each_lane<V>([&](int i) { return b[i] ^ ((a[i] ^ b[i]) & (i64{a[i]} - b[i]) >> 63); });
}

[[gnu::noinline]] inline I16 magnitude(const I16& a) {
  return (a ^ (a >> 15)) - (a >> 15);
}

CTRUGPU_INLINE U64 xor3(const U64& a, const U64& b, const U64& c) {
  return a ^ b ^ c;
}

CTRUGPU_INLINE U64 xor_and_not(const U64& a, const U64& b, const U64& c) {
  return a ^ (~b & c);
}

// Bits kBits to kBits + 31 of each lane of `high` above that of `low`. Only the 512-bit targets have it.
template <int kBits>
CTRUGPU_INLINE U32 funnel_right(const U32& low, const U32& high) {
  return low >> kBits | high << (32 - kBits);
}

// Zero only if every bit is.
[[gnu::noinline]] inline u32 any_bits(const U8& a) {
  u32 bits = 0;
  for (int i = 0; i < kVectorBytes; i++) bits |= a[i];
  return bits;
}

// Byte i is byte index[i] < 16 of the same group of the table, or zero if index[i] >= 128.
[[gnu::noinline]] inline U8 look_up(const U8& table, const U8& index) {
  using Group [[gnu::vector_size(kGroupBytes)]] = u8;
  Group found[kGroups] = {};
  for (int group = 0; group < kGroups; group++) {
    const auto wanted = load<Group>(reinterpret_cast<const u8*>(&index) + group * kGroupBytes);
    for (u8 i = 0; i < kGroupBytes; i++)
      found[group] |= as<Group>(wanted == i) & table[group * kGroupBytes + i];
  }
  return load<U8>(found);
}

// Lane i is table[index[i]], for indices below 16.
[[gnu::noinline]] inline U64 pick_of_16(const u64* table, const U64& index) {
  U64 found = {};
  for (u64 i = 0; i < 16; i++) found |= -(((index ^ i) - 1) >> 63) & table[i];
  return found;
}

template <class V>
[[gnu::noinline]] V pick_lanes(const V& a, const V& b, const V& index) {
  const V both[] = {a, b};
  return each_lane<V>([&](int i) { return both[index[i] / kLanesOf<V>][index[i] % kLanesOf<V>]; });
}

// Lane i is lane kIndex[i] of a followed by b.
template <int... kIndex, class V>
CTRUGPU_INLINE V pick(const V& a, const V& b) {
  static constexpr V kIndices = {kIndex...};
  return pick_lanes(a, b, kIndices);
}

// The lanes of two vectors from an even kOffset on.
template <int kOffset>
CTRUGPU_INLINE I16 slide(const I16* two) {
  return load<I16>(reinterpret_cast<const i16*>(two) + kOffset);
}

// The first size <= kVectorBytes bytes, then zeros.
[[gnu::noinline]] inline U8 load_first(const u8* from, size_t size) {
  U8 bytes{};
  std::memcpy(&bytes, from, size);
  return bytes;
}

[[gnu::noinline]] inline void store_first(u8* to, const U8& bytes, size_t size) {
  std::memcpy(to, &bytes, size);
}

// Group g starts with the kUsed bytes at from + g * kUsed, and its other bytes are unspecified. Bytes from
// `room` on are not read, and count as zeros.
template <int kUsed>
[[gnu::noinline]] U8 load_groups(const u8* from, size_t room) {
  return each_lane<U8>([&](int i) {
    const size_t at = i / kGroupBytes * kUsed + i % kGroupBytes;
    return at < room ? from[at] : 0;
  });
}

// The reverse. It writes nothing from `room` on, and may spoil the bytes between its own and there.
template <int kUsed>
[[gnu::noinline]] void store_groups(u8* to, const U8& groups, size_t room) {
  for (size_t i = 0; i < kVectorBytes && i < room; i++) {
    to[i] = groups[(i / kUsed * kGroupBytes + i % kUsed) % kVectorBytes];
  }
}

// Writes the lanes that are below the limit, in order, and returns their number. It may spoil the rest of a
// vector's worth at `to`. Alone among these, it is only for public values: they decide addresses.
[[gnu::noinline]] inline int store_lanes_below(i16* to, const I16& values, i16 limit) {
  int count = 0;
  for (int i = 0; i < kLanes; i++) {
    store(to + count, values[i]);
    count += values[i] < limit ? 1 : 0;
  }
  return count;
}

// Eight matrices, each of 16 rows that are one vector wide. A thread may use them while it holds this object.
// Only the 512-bit targets have them.
class Tiles {
 public:
  Tiles() { held = this; }
  ~Tiles() { held = nullptr; }
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;

  template <int kTile>
  static void clear() {
    held->tiles_[kTile] = {};
  }

  // The rows start `stride` bytes apart.
  template <int kTile>
  [[gnu::noinline]] static void load(const void* from, size_t stride) {
    for (int row = 0; row < kRows; row++)
      std::memcpy(held->tiles_[kTile].at[row], static_cast<const u8*>(from) + row * stride, kVectorBytes);
  }

  template <int kTile>
  static void store(void* to) {
    std::memcpy(to, &held->tiles_[kTile], sizeof(Tile));
  }

  // 32-bit sums of products of signed bytes. Lane j of row r of B holds B[4r][j] to B[4r + 3][j].
  template <int kSums, int kA, int kB>
  static void multiply_add() {
    add_products(held->tiles_[kSums], held->tiles_[kA], held->tiles_[kB]);
  }

 private:
  static constexpr int kRows = 16;
  struct Tile {
    i32 at[kRows][kLanesOf<I32>];
  };

  [[gnu::noinline]] static void add_products(Tile& sums, const Tile& a, const Tile& b) {
    i16 columns[kLanesOf<I32>][kVectorBytes];
    for (int j = 0; j < kLanesOf<I32>; j++) {
      i32 words[kRows];
      for (int row = 0; row < kRows; row++) words[row] = b.at[row][j];
      widen(words, columns[j]);
    }
    for (int i = 0; i < kRows; i++) {
      i16 row[kVectorBytes];
      widen(a.at[i], row);
      for (int j = 0; j < kLanesOf<I32>; j++) {
        i32 sum = 0;
        for (int k = 0; k < kVectorBytes; k++) sum += row[k] * columns[j][k];
        sums.at[i][j] += sum;
      }
    }
  }

  static CTRUGPU_INLINE void widen(const i32* words, i16* bytes) {
    for (int k = 0; k < kVectorBytes; k++)
      bytes[k] = static_cast<i16>((reinterpret_cast<const u8*>(words)[k] ^ 128) - 128);
  }

  // Using tiles without holding a Tiles faults, as the real instructions do.
  static inline thread_local Tiles* held = nullptr;
  Tile tiles_[8];
};

}  // namespace ctrugpu::simd::generic512

// The vector header: the target's instructions, and the movements of lanes that are built on them.
#pragma once

#include "simd/vector_types.hpp"

#if defined(CTRUGPU_TARGET_AVX2)
#include "simd/target_avx2.hpp"
#elif defined(CTRUGPU_TARGET_AVX512)
#include "simd/target_avx512.hpp"
#else
#include "simd/target_generic512.hpp"
#endif

namespace ctrugpu::simd::CTRUGPU_TARGET {

// These replace std::min and std::max, because an unoptimised build would leave one copy of those for all
// targets to share.
template <class T>
CTRUGPU_INLINE constexpr T lesser(T a, std::type_identity_t<T> b) {
  return a < b ? a : b;
}

template <class T>
CTRUGPU_INLINE constexpr T greater(T a, std::type_identity_t<T> b) {
  return a < b ? b : a;
}

// The bits of `if_set` where the mask has ones, and of `if_clear` elsewhere.
template <class V>
CTRUGPU_INLINE V blend(V mask, V if_set, V if_clear) {
  return if_clear ^ (mask & (if_set ^ if_clear));
}

// All ones in the first `count` lanes.
template <class V>
CTRUGPU_INLINE V first_lanes(int count) {
  static constexpr V kOnesThenZeros[] = {tabulate<V>([](int) { return -1; }), V{}};
  return load<V>(reinterpret_cast<const u8*>(kOnesThenZeros) + (kLanesOf<V> - count) * sizeof(LaneOf<V>));
}

template <int kUnit, class Rule, class V, int... kLane>
CTRUGPU_INLINE V pick_units(V a, V b, std::integer_sequence<int, kLane...> /*lanes*/) {
  return pick<(Rule{}(kLane / kUnit) * kUnit + kLane % kUnit)...>(a, b);
}

// In units of kBytes: unit i of the result is unit rule(i) of a followed by b. The rule captures nothing.
template <int kBytes, class V, class Rule>
CTRUGPU_INLINE V shuffle(V a, V b, Rule /*rule*/) {
  using Lanes = std::conditional_t<kBytes >= 4, std::conditional_t<kBytes == 4, U32, U64>,
                                   std::conditional_t<kBytes == 2, U16, U8>>;
  constexpr int kUnit = kBytes / sizeof(LaneOf<Lanes>);
  return as<V>(pick_units<kUnit, Rule>(as<Lanes>(a), as<Lanes>(b),
                                       std::make_integer_sequence<int, kLanesOf<Lanes>>()));
}

// The even units of a and the odd units of b, each in its place.
template <int kBytes, class V>
CTRUGPU_INLINE V alternate(V a, V b) {
  return shuffle<kBytes>(a, b, [](int i) { return i + i % 2 * (kVectorBytes / kBytes); });
}

// In units of kBytes:  a0 a1 a2 a3 ..  becomes  a0 b0 a2 b2 ..  and a second call undoes it.
//                      b0 b1 b2 b3 ..           a1 b1 a3 b3 ..
template <int kBytes, class V>
CTRUGPU_INLINE void exchange(V& a, V& b) {
  constexpr int kUnits = kVectorBytes / kBytes;
  const V old = a;
  if constexpr (kBytes == 2 || (kBytes == 4 && kVectorBytes == 32)) {  // no one instruction is as quick
    using Pairs = std::conditional_t<kBytes == 2, U32, U64>;
    a = alternate<kBytes>(old, as<V>(as<Pairs>(b) << 8 * kBytes));
    b = alternate<kBytes>(as<V>(as<Pairs>(old) >> 8 * kBytes), b);
  } else {
    a = shuffle<kBytes>(old, b, [](int i) { return i + i % 2 * (kUnits - 1); });
    b = shuffle<kBytes>(old, b, [](int i) { return i + 1 + i % 2 * (kUnits - 1); });
  }
}

// In units of kBytes, a followed by b becomes a0 b0 a1 b1 ..
template <int kBytes, class V>
CTRUGPU_INLINE void zip(V& a, V& b) {
  constexpr int kUnits = kVectorBytes / kBytes;
  const V old = a;
  a = shuffle<kBytes>(old, b, [](int i) { return i / 2 + i % 2 * kUnits; });
  b = shuffle<kBytes>(old, b, [](int i) { return (kUnits + i) / 2 + i % 2 * kUnits; });
}

// The reverse: a takes the even units and b the odd ones.
template <int kBytes, class V>
CTRUGPU_INLINE void unzip(V& a, V& b) {
  const V old = a;
  a = shuffle<kBytes>(old, b, [](int i) { return 2 * i; });
  b = shuffle<kBytes>(old, b, [](int i) { return 2 * i + 1; });
}

// Transposes a square of units of kBytes, one vector to a row.
template <int kBytes, class V, int kDistance = 1>
CTRUGPU_INLINE void transpose(V* rows) {
  if constexpr (kBytes * kDistance < kVectorBytes) {
    CTRUGPU_UNROLL
    for (int i = 0; i < kVectorBytes / kBytes; i++) {
      if ((i & kDistance) == 0) exchange<kBytes * kDistance>(rows[i], rows[i + kDistance]);
    }
    transpose<kBytes, V, 2 * kDistance>(rows);
  }
}

inline constexpr int kNoByte = 128;

// Byte i of each group becomes byte rule(i) of that group, or zero for kNoByte.
template <class V, class Rule>
CTRUGPU_INLINE V shuffle_in_groups(V vector, Rule /*rule*/) {
  constexpr U8 kIndex = tabulate<U8>([](int i) { return Rule{}(i % kGroupBytes); });
  return as<V>(look_up(as<U8>(vector), kIndex));
}

// Lanes 2i and 2i + 1 change places.
CTRUGPU_INLINE I16 swap_pairs(I16 a) {
  return shuffle_in_groups(a, [](int i) { return i ^ 2; });
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

// The instructions of target_generic512.hpp, in AVX2.
#pragma once

#include <immintrin.h>

#include "simd/vector_types.hpp"

namespace ctrugpu::simd::avx2 {

template <class V>
CTRUGPU_INLINE __m256i raw(V vector) {
  return reinterpret_cast<__m256i>(vector);
}

CTRUGPU_INLINE I16 multiply_high(I16 a, I16 b) {
  return as<I16>(_mm256_mulhi_epi16(raw(a), raw(b)));
}

CTRUGPU_INLINE U16 multiply_high(U16 a, U16 b) {
  return as<U16>(_mm256_mulhi_epu16(raw(a), raw(b)));
}

CTRUGPU_INLINE I16 multiply_rounded(I16 a, I16 b) {
  return as<I16>(_mm256_mulhrs_epi16(raw(a), raw(b)));
}

CTRUGPU_INLINE U64 multiply_low_halves(U64 a, U64 b) {
  return as<U64>(_mm256_mul_epu32(raw(a), raw(b)));
}

// Only this target has it. The barrier does the same job as that of add_pair_products().
CTRUGPU_INLINE U64 add_low_halves_product(U64 sum, U64 a, U64 b) {
  sum += multiply_low_halves(a, b);
  asm("" : "+x"(sum));
  return sum;
}

// g++ 12 would use a shift here, and fewer ports can shift than add.
CTRUGPU_INLINE U64 twice(U64 a) {
  U64 sum;
  asm("vpaddq %1, %1, %0" : "=x"(sum) : "x"(a));
  return sum;
}

CTRUGPU_INLINE U64 multiply_even_lanes(I32 a, I32 b) {
  return as<U64>(_mm256_mul_epi32(raw(a), raw(b)));
}

// With the intrinsic, g++ 12 shuffles a register that already has the vector.
CTRUGPU_INLINE I32 load_odd_lanes(const I32& a) {
  I32 odd;
  asm("vmovshdup %1, %0" : "=x"(odd) : "m"(a));
  return odd;
}

CTRUGPU_INLINE I32 pair_products(I16 a, I16 b) {
  return as<I32>(_mm256_madd_epi16(raw(a), raw(b)));
}

// The barrier keeps the compiler from regrouping a run of these, for which it lacks registers.
CTRUGPU_INLINE I32 add_pair_products(I32 sum, I16 a, I16 b) {
  sum += pair_products(a, b);
  asm("" : "+x"(sum));
  return sum;
}

template <class V>
CTRUGPU_INLINE V minimum(V a, V b) {
  return a < b ? a : b;
}

CTRUGPU_INLINE I16 magnitude(I16 a) {
  return as<I16>(_mm256_abs_epi16(raw(a)));
}

CTRUGPU_INLINE U64 xor3(U64 a, U64 b, U64 c) {
  return a ^ (b ^ c);
}

CTRUGPU_INLINE U64 xor_and_not(U64 a, U64 b, U64 c) {
  return a ^ (~b & c);
}

CTRUGPU_INLINE u32 any_bits(U8 a) {
  return ~static_cast<u32>(_mm256_movemask_epi8(raw(a == 0)));
}

CTRUGPU_INLINE U8 look_up(U8 table, U8 index) {
  return as<U8>(_mm256_shuffle_epi8(raw(table), raw(index)));
}

// The low two bits of an index pick from each vector of four, and the other two choose among those.
CTRUGPU_INLINE U64 pick_of_16(const u64* table, U64 index) {
  const __m256i halves = raw((index << 1 | index << 33) + (u64{1} << 32));
  const auto from = [&](int start) __attribute__((always_inline)) {
    return as<__m256d>(_mm256_permutevar8x32_epi32(load<__m256i>(table + start), halves));
  };
  const auto bit_2 = as<__m256d>(index << 61);
  return as<U64>(_mm256_blendv_pd(_mm256_blendv_pd(from(0), from(4), bit_2),
                                  _mm256_blendv_pd(from(8), from(12), bit_2), as<__m256d>(index << 60)));
}

template <int... kIndex, class V>
CTRUGPU_INLINE V pick(V a, V b) {
  return __builtin_shufflevector(a, b, kIndex...);
}

template <int kOffset>
CTRUGPU_INLINE I16 slide(const I16* two) {
  return load<I16>(reinterpret_cast<const i16*>(two) + kOffset);
}

// A copy through memory would stall the load that follows it.
CTRUGPU_INLINE U8 load_first(const u8* from, size_t size) {
  constexpr I32 kLane = tabulate<I32>([](int i) { return i; });
  const auto whole_lanes = static_cast<i32>(size / 4);
  i32 rest = 0;
  for (; size % 4 != 0; size--) rest = rest << 8 | from[size - 1];
  const __m256i whole = _mm256_maskload_epi32(reinterpret_cast<const int*>(from), raw(kLane < whole_lanes));
  return as<U8>(as<I32>(whole) | ((kLane == whole_lanes) & rest));
}

CTRUGPU_INLINE void store_first(u8* to, U8 bytes, size_t size) {
  std::memcpy(to, &bytes, size);
}

template <int kUsed>
CTRUGPU_INLINE U8 load_groups(const u8* from, size_t room) {
  U8 last;
  if (room < kUsed + kGroupBytes) {
    last = load_first(from, room);
    from = reinterpret_cast<const u8*>(&last);
  }
  return as<U8>(_mm256_set_m128i(load<__m128i>(from + kUsed), load<__m128i>(from)));
}

template <int kUsed>
CTRUGPU_INLINE void store_groups(u8* to, U8 groups, size_t room) {
  u8 last[kVectorBytes];
  u8* first = room < kUsed + kGroupBytes ? last : to;
  store(first, _mm256_castsi256_si128(raw(groups)));
  store(first + kUsed, _mm256_extracti128_si256(raw(groups), 1));
  if (room < kUsed + kGroupBytes) std::memcpy(to, last, room);
}

// For each set of a group's eight lanes, the look-up that moves them to its front.
struct Gatherings {
  alignas(kGroupBytes) u8 of[256][kGroupBytes] = {};

  constexpr Gatherings() {
    for (int lanes = 0; lanes < 256; lanes++) {
      for (int from = 0, to = 0; from < kGroupBytes; from++) {
        if ((lanes >> from / 2 & 1) != 0) of[lanes][to++] = static_cast<u8>(from);
      }
    }
  }
};

CTRUGPU_INLINE int store_lanes_below(i16* to, I16 values, i16 limit) {
  static constexpr Gatherings kGatherings;
  const __m256i below = raw(values < limit);
  const auto lanes = static_cast<u32>(_mm256_movemask_epi8(_mm256_packs_epi16(below, __m256i{})));
  const u32 low = lanes & 0xff;
  const __m256i index =
      _mm256_set_m128i(load<__m128i>(kGatherings.of[lanes >> 16]), load<__m128i>(kGatherings.of[low]));
  const __m256i gathered = _mm256_shuffle_epi8(raw(values), index);
  store(to, _mm256_castsi256_si128(gathered));
  store(to + __builtin_popcount(low), _mm256_extracti128_si256(gathered, 1));
  return __builtin_popcount(lanes);
}

}  // namespace ctrugpu::simd::avx2

// The instructions of target_generic512.hpp, in AVX-512 F, BW, VL, VBMI, VBMI2, VNNI and IFMA, and in AMX.
#pragma once

#include <immintrin.h>

#include "simd/vector_types.hpp"

namespace ctrugpu::simd::avx512 {

template <class V>
CTRUGPU_INLINE __m512i raw(V vector) {
  return reinterpret_cast<__m512i>(vector);
}

CTRUGPU_INLINE I16 multiply_high(I16 a, I16 b) {
  return as<I16>(_mm512_mulhi_epi16(raw(a), raw(b)));
}

CTRUGPU_INLINE U16 multiply_high(U16 a, U16 b) {
  return as<U16>(_mm512_mulhi_epu16(raw(a), raw(b)));
}

CTRUGPU_INLINE I16 multiply_rounded(I16 a, I16 b) {
  return as<I16>(_mm512_mulhrs_epi16(raw(a), raw(b)));
}

// Here and below, a full mask gives the plain instruction, whose own intrinsic draws a false warning of an
// uninitialised value from g++ 12.
CTRUGPU_INLINE U64 multiply_low_halves(U64 a, U64 b) {
  return as<U64>(_mm512_maskz_mul_epu32(0xff, raw(a), raw(b)));
}

// g++ 12 would use a shift here, which runs only on the port that also multiplies.
CTRUGPU_INLINE U64 twice(U64 a) {
  U64 sum;
  asm("vpaddq %1, %1, %0" : "=v"(sum) : "v"(a));
  return sum;
}

// A virtual machine may hide IFMA from a CPU that has the rest. So its two instructions are assembly, and no
// compiler flag lets them into other code.
CTRUGPU_INLINE bool has_ifma() {
  return __builtin_cpu_supports("avx512ifma");
}

CTRUGPU_INLINE U64 add_low_52(U64 sum, U64 a, U64 b) {
  asm("vpmadd52luq %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

CTRUGPU_INLINE U64 add_high_52(U64 sum, U64 a, U64 b) {
  asm("vpmadd52huq %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

CTRUGPU_INLINE U64 multiply_even_lanes(I32 a, I32 b) {
  return as<U64>(_mm512_maskz_mul_epi32(0xff, raw(a), raw(b)));
}

// With the intrinsic, g++ 12 shuffles a register that already has the vector.
CTRUGPU_INLINE I32 load_odd_lanes(const I32& a) {
  I32 odd;
  asm("vmovshdup %1, %0" : "=v"(odd) : "m"(a));
  return odd;
}

// With the intrinsic, g++ 12 copies each sum to another register and back.
CTRUGPU_INLINE I32 add_pair_products(I32 sum, I16 a, I16 b) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

CTRUGPU_INLINE I32 pair_products(I16 a, I16 b) {
  return as<I32>(_mm512_madd_epi16(raw(a), raw(b)));
}

template <class V>
CTRUGPU_INLINE V minimum(V a, V b) {
  return a < b ? a : b;
}

CTRUGPU_INLINE I16 magnitude(I16 a) {
  return as<I16>(_mm512_abs_epi16(raw(a)));
}

// A ternary operation is named by its result on these three columns of a truth table.
inline constexpr int kFirst = 0xf0;
inline constexpr int kSecond = 0xcc;
inline constexpr int kThird = 0xaa;

CTRUGPU_INLINE U64 xor3(U64 a, U64 b, U64 c) {
  return as<U64>(_mm512_ternarylogic_epi64(raw(a), raw(b), raw(c), kFirst ^ kSecond ^ kThird));
}

CTRUGPU_INLINE U64 xor_and_not(U64 a, U64 b, U64 c) {
  return as<U64>(_mm512_ternarylogic_epi64(raw(a), raw(b), raw(c), kFirst ^ (~kSecond & kThird)));
}

template <int kBits>
CTRUGPU_INLINE U32 funnel_right(U32 low, U32 high) {
  return as<U32>(_mm512_shrdi_epi32(raw(low), raw(high), kBits));
}

CTRUGPU_INLINE u32 any_bits(U8 a) {
  return _mm512_test_epi32_mask(raw(a), raw(a));
}

CTRUGPU_INLINE U8 look_up(U8 table, U8 index) {
  return as<U8>(_mm512_shuffle_epi8(raw(table), raw(index)));
}

CTRUGPU_INLINE U64 pick_of_16(const u64* table, U64 index) {
  return as<U64>(_mm512_permutex2var_epi64(load<__m512i>(table), raw(index), load<__m512i>(table + 8)));
}

template <int... kIndex, class V>
CTRUGPU_INLINE V pick(V a, V b) {
  return __builtin_shufflevector(a, b, kIndex...);
}

template <int kOffset>
CTRUGPU_INLINE I16 slide(const I16* two) {
  return kOffset == 0 ? two[0]
                      : as<I16>(_mm512_maskz_alignr_epi32(0xffff, raw(two[1]), raw(two[0]), kOffset / 2));
}

CTRUGPU_INLINE __mmask64 first_bytes(size_t size) {
  return _bzhi_u64(~u64{0}, static_cast<u32>(size));
}

CTRUGPU_INLINE U8 load_first(const u8* from, size_t size) {
  return as<U8>(_mm512_maskz_loadu_epi8(first_bytes(size), from));
}

CTRUGPU_INLINE void store_first(u8* to, U8 bytes, size_t size) {
  _mm512_mask_storeu_epi8(to, first_bytes(size), raw(bytes));
}

CTRUGPU_INLINE U8 permute_bytes(U8 bytes, U8 index) {
  return as<U8>(_mm512_maskz_permutexvar_epi8(~u64{0}, raw(index), raw(bytes)));
}

template <int kUsed>
CTRUGPU_INLINE U8 load_groups(const u8* from, size_t room) {
  constexpr U8 kSpread = tabulate<U8>([](int i) { return i / kGroupBytes * kUsed + i % kGroupBytes; });
  return permute_bytes(room >= kVectorBytes ? load<U8>(from) : load_first(from, room), kSpread);
}

template <int kUsed>
CTRUGPU_INLINE void store_groups(u8* to, U8 groups, size_t room) {
  constexpr U8 kGather = tabulate<U8>([](int i) { return i / kUsed * kGroupBytes + i % kUsed; });
  if (room >= kVectorBytes) {
    store(to, permute_bytes(groups, kGather));
  } else {
    store_first(to, permute_bytes(groups, kGather), room);
  }
}

// Compressing straight to memory is very slow on Zen 4.
CTRUGPU_INLINE int store_lanes_below(i16* to, I16 values, i16 limit) {
  const __mmask32 below = _mm512_cmplt_epi16_mask(raw(values), raw(splat<I16>(limit)));
  store(to, _mm512_mask_compress_epi16(raw(values), below, raw(values)));
  return __builtin_popcount(below);
}

// Only the back end `amx` may create a Tiles. The instructions are written in assembly for two reasons: no
// compiler flag then lets AMX into `avx512`, and g++'s intrinsics do not tell it that a load reads memory.
class Tiles {
 public:
  CTRUGPU_INLINE Tiles() {
    struct alignas(64) Shapes {
      u8 palette[16] = {1};
      u16 row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      u8 rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Shapes kShapes;
    asm volatile("ldtilecfg %0" : : "m"(kShapes));
  }
  CTRUGPU_INLINE ~Tiles() { asm volatile("tilerelease"); }  // which zeroes them
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;

  template <int kTile>
  static CTRUGPU_INLINE void clear() {
    asm volatile("tilezero %%tmm%c0" : : "n"(kTile));
  }

  template <int kTile>
  static CTRUGPU_INLINE void load(const void* from, size_t stride) {
    asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "n"(kTile) : "memory");
  }

  template <int kTile>
  static CTRUGPU_INLINE void store(void* to) {
    asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(sizeof(I32)), "n"(kTile) : "memory");
  }

  template <int kSums, int kA, int kB>
  static CTRUGPU_INLINE void multiply_add() {
    asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "n"(kSums), "n"(kA), "n"(kB));
  }
};

}  // namespace ctrugpu::simd::avx512

// The vector building blocks behind plain pointers. probes.cpp is compiled once for each target; the tests
// themselves, with Catch2's many inline functions, never are.
#pragma once

#include <array>
#include <span>

#include "scheme/keccak.hpp"
#include "scheme/ring.hpp"
#include "simd/simd.hpp"

namespace ctrugpu::test {

struct ProductProbe {
  Ring ring;
  int n;
  int modulus;
  int largest_a;
  int largest_b;
  void (*multiply)(const i16* a, const i16* b, i16* product);
};

struct PackingProbe {
  int bits;
  void (*pack)(const i16* values, u8* string);
  void (*unpack)(const u8* string, i16* values);
};

struct Probes {
  static constexpr int kPackedValues = 509;
  static constexpr int kDecodedValues = 1277;

  size_t ways;
  // Absorbs and squeezes in two parts each, the first of `cut` bytes.
  void (*hash)(SpongeKind kind, size_t ways, Column<const u8> input, Column<u8> output, size_t cut);
  // Runs a background hash for the first `ways` inputs, and one for the next, while it squeezes `carried`
  // from SHAKE128 on no input. The first hash has a prefix of `cut` bytes, and the second waits for as many
  // at its end.
  void (*hash_in_background)(SpongeKind kind, size_t ways, Column<const u8> input, Column<u8> output,
                             size_t cut, Column<u8> carried);
  std::array<ProductProbe, 9> products;
  std::span<const ProductProbe> tile_products;
  std::array<PackingProbe, 6> packings;
  // 2^10 h * small modulo 3457, from the slots of 2^16 h in order.
  void (*transformed_product)(const i16* slots, const i16* small, i16* product);
  void (*decode_10_bits)(const i16* values, u8* message);
  void (*decode_11_bits)(const i16* values, u8* message);
  // The mixed-radix code of 761 digits below 4591.
  void (*radix_encode)(const i16* digits, u8* string);
  void (*radix_decode)(const u8* string, i16* digits);
  // NTRU-HPS's two samplers, on raw coins.
  void (*sample_509)(const u8* coins, i16* free, i16* fixed);
  void (*sample_677)(const u8* coins, i16* free, i16* fixed);
};

template <simd::Target kTarget>
struct ProbesFor {
  static const Probes kProbes;
};

}  // namespace ctrugpu::test

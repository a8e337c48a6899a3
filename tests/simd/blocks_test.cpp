// Each vector building block against its portable counterpart. Buffers have their exact sizes, so that the
// address sanitizer sees any step outside them.
#include <algorithm>
#include <vector>

#include "engine/backend.hpp"
#include "portable/ctru_ntt.hpp"
#include "portable/radix_codec.hpp"
#include "portable/sponge.hpp"
#include "scheme/e8_code.hpp"
#include "scheme/ntru_hps.hpp"
#include "tests/simd/probes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/polynomials.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

void check_hashes(const Probes& probes) {
  for (const SpongeKind kind : {kShake128, kShake256, kSha3_256, kSha3_512}) {
    const size_t rate = kind.rate;
    for (const size_t size : {size_t{0}, size_t{33}, size_t{64}, rate - 1, rate, rate + 1, 3 * rate + 70}) {
      for (size_t ways = 1; ways <= probes.ways; ways++) {
        const size_t cut = size * ways / (probes.ways + 1);
        const size_t out_size = size + 32;
        CAPTURE(rate, size, ways);
        const std::vector<u8> input = seeded_bytes(ways * size, size);
        std::vector<u8> expected(ways * out_size);
        std::vector<u8> found(expected.size());
        for (size_t way = 0; way < ways; way++) {
          portable::hash(kind, {Bytes(input).subspan(way * size, size)},
                         MutableBytes(expected).subspan(way * out_size, out_size));
        }
        probes.hash(kind, ways, {input.data(), size, size}, {found.data(), out_size, out_size}, cut);
        REQUIRE(found == expected);
      }
    }
  }
}

// The sponge stops before, as and after the background hashes end, and has room for both, one or none.
void check_background_hashes(const Probes& probes) {
  const size_t rate = kSha3_256.rate;
  const size_t out_size = 32;
  for (const size_t size : {size_t{40}, rate - 1, rate, rate + 1, 2 * rate, 2 * rate + 70}) {
    for (size_t ways = 1; ways <= probes.ways; ways++) {
      const std::vector<u8> input = seeded_bytes((ways + 1) * size, size);
      std::vector<u8> expected((ways + 1) * out_size);
      for (size_t way = 0; way <= ways; way++) {
        portable::hash(kSha3_256, {Bytes(input).subspan(way * size, size)},
                       MutableBytes(expected).subspan(way * out_size, out_size));
      }
      for (size_t blocks = 1; blocks <= 4; blocks++) {
        std::vector<u8> expected_carried(blocks * kShake128.rate);
        portable::hash(kShake128, {}, expected_carried);
        for (const size_t cut : {0, 33}) {
          CAPTURE(size, ways, blocks, cut);
          std::vector<u8> found(expected.size());
          std::vector<u8> carried(expected_carried.size());
          probes.hash_in_background(kSha3_256, ways, {input.data(), size, size},
                                    {found.data(), out_size, out_size}, cut,
                                    {carried.data(), carried.size(), 0});
          REQUIRE(found == expected);
          REQUIRE(carried == expected_carried);
        }
      }
    }
  }
}

void check_products(std::span<const ProductProbe> probes) {
  REQUIRE(!probes.empty());
  for (const ProductProbe& probe : probes) {
    CAPTURE(probe.n, probe.modulus, probe.largest_a);
    for (const Values& a : extreme_operands(probe.n, probe.largest_a)) {
      for (const Values& b : extreme_operands(probe.n, probe.largest_b)) {
        Values found(probe.n);
        probe.multiply(a.data(), b.data(), found.data());
        if (probe.modulus % 2 != 0) {
          REQUIRE(std::ranges::all_of(found, [&](i16 value) { return std::abs(value) <= probe.largest_b; }));
          for (i16& value : found) value = static_cast<i16>(centred_mod(value, probe.modulus));
        }
        REQUIRE(found == schoolbook(probe.ring, a, b, probe.modulus));
      }
    }
  }
}

void check_transformed_products(const Probes& probes) {
  using ctru_transform::kN;
  using ctru_transform::kQ;
  constexpr i64 kScale = (1 << 10) * inverse_mod_prime(1 << 16, kQ);
  for (Values slots : extreme_operands(kN, kQ / 2)) {
    portable::ctru_ntt::Slots h{};
    for (int i = 0; i < kN; i++) h.values[i] = slots[i] = static_cast<i16>(kQ / 2 - slots[i]);
    Values scaled_h;
    for (const i16 value : portable::ctru_ntt::inverse(h)) {
      scaled_h.push_back(static_cast<i16>(centred_mod(value * kScale, kQ)));
    }
    for (const Values& small : extreme_operands(kN, 7)) {
      Values found(kN);
      probes.transformed_product(slots.data(), small.data(), found.data());
      REQUIRE(std::ranges::all_of(found, [](i16 value) { return std::abs(value) < 2 * kQ; }));
      for (i16& value : found) value = static_cast<i16>(centred_mod(value, kQ));
      REQUIRE(found == schoolbook(Ring::kTrinomial, small, scaled_h, kQ));
    }
  }
}

void check_packing(const Probes& probes) {
  for (const PackingProbe& probe : probes.packings) {
    CAPTURE(probe.bits);
    const Values values = seeded_values(Probes::kPackedValues, 0, (1 << probe.bits) - 1, probe.bits);
    const int bits = Probes::kPackedValues * probe.bits;
    std::vector<u8> expected(ceil_div(bits, 8));
    for (int i = 0; i < bits; i++) {
      expected[i / 8] |= static_cast<u8>((values[i / probe.bits] >> i % probe.bits & 1) << i % 8);
    }
    std::vector<u8> string(expected.size(), 0xff);
    probe.pack(values.data(), string.data());
    REQUIRE(string == expected);
    Values found(values.size());
    probe.unpack(string.data(), found.data());
    REQUIRE(found == values);
  }
}

// Values on a coarse grid tie often, and ties must fall as they do in the scalar decoder.
template <int kD>
void check_decoder(void (*decode)(const i16*, u8*)) {
  for (u64 seed = 0; seed < 200; seed++) {
    Values values = seeded_values(Probes::kDecodedValues, INT16_MIN, INT16_MAX, seed);
    for (i16& value : values) value = static_cast<i16>(value & -(1 << seed % kD));
    const std::vector<i32> wide(values.begin(), values.end());
    std::vector<u8> expected(values.size() / 16);
    for (size_t i = 0; i < expected.size(); i++) {
      expected[i] = static_cast<u8>(e8_decode<kD>(&wide[16 * i]) | e8_decode<kD>(&wide[16 * i + 8]) << 4);
    }
    std::vector<u8> found(expected.size());
    decode(values.data(), found.data());
    REQUIRE(found == expected);
  }
}

// Digits of q - 1 sit at the edge of validity, where raising any byte may or may not cross it.
void check_radix_codec(const Probes& probes) {
  constexpr int kN = 761;
  constexpr int kQ = 4591;
  size_t valid_strings = 0;
  size_t invalid_strings = 0;
  for (const int least : {0, kQ - 1}) {
    portable::Polynomial<kN> digits;
    std::ranges::copy(seeded_values(kN, least, kQ - 1, 1), digits.begin());
    std::vector<u8> expected(kRadixLayout<kN, kQ>.bytes);
    std::vector<u8> string(expected.size());
    portable::radix_encode<kQ>(digits, expected.data());
    probes.radix_encode(digits.data(), string.data());
    REQUIRE(string == expected);

    for (size_t changed = 0; changed < string.size(); changed++) {
      CAPTURE(least, changed);
      string = expected;
      string[changed] = changed % 2 == 0 ? 0xff : static_cast<u8>(string[changed] + 1);
      portable::Polynomial<kN> found;
      probes.radix_decode(string.data(), found.data());
      const bool valid = portable::radix_decode<kQ>(string.data(), digits);
      REQUIRE((valid ? found == digits : *std::max_element(found.data(), found.data() + kN) >= kQ));
      (valid ? valid_strings : invalid_strings)++;
    }
  }
  CHECK(valid_strings > 1000);
  CHECK(invalid_strings > 500);
}

// Hashed coins almost never give equal sort keys, or the greatest one, which lies next to the padding.
template <class P>
void check_samplers(void (*sample)(const u8* coins, i16* free, i16* fixed)) {
  constexpr u32 kSign = 1U << (P::kSortKeyBits - 1);
  std::mt19937_64 generator(P::kN);
  for (const u32 varying : {0U, 1U, kSign, kSign | 3, 2 * kSign - 1}) {
    for (const u32 base : {0U, kSign - 1, kSign, 2 * kSign - 1}) {
      std::vector<u8> coins(P::kCoinBytes);
      std::vector<i32> words(P::kStored);
      Values free(P::kN);
      Values fixed(P::kN);
      for (int i = 0; i < P::kStored; i++) {
        coins[i] = static_cast<u8>(i);
        free[i] = static_cast<i16>(centred_mod(coins[i], 3));
        const u32 key = base ^ (static_cast<u32>(generator()) & varying);
        for (int bit = 0, at = i * P::kSortKeyBits; bit < P::kSortKeyBits; bit++, at++) {
          coins[P::kStored + at / 8] |= static_cast<u8>((key >> bit & 1) << at % 8);
        }
        words[i] = static_cast<i32>(key << 2 | P::tag(i));
      }
      std::sort(words.begin(), words.end());
      for (int i = 0; i < P::kStored; i++) fixed[i] = static_cast<i16>(centred_mod(words[i] & 3, 3));

      Values found_free(P::kN);
      Values found_fixed(P::kN);
      sample(coins.data(), found_free.data(), found_fixed.data());
      REQUIRE(found_free == free);
      REQUIRE(found_fixed == fixed);
    }
  }
}

void check_blocks(const Probes& probes) {
  SECTION("hashes") {
    check_hashes(probes);
  }
  SECTION("background hashes") {
    check_background_hashes(probes);
  }
  SECTION("ring products") {
    check_products(probes.products);
  }
  SECTION("products through the transform") {
    check_transformed_products(probes);
  }
  SECTION("packing") {
    check_packing(probes);
  }
  SECTION("decoder") {
    check_decoder<10>(probes.decode_10_bits);
    check_decoder<11>(probes.decode_11_bits);
  }
  SECTION("mixed radix") {
    check_radix_codec(probes);
  }
  SECTION("sampling by sorting") {
    check_samplers<NtruHps509>(probes.sample_509);
    check_samplers<NtruHps677>(probes.sample_677);
  }
}

}  // namespace

TEST_CASE("the 512-bit logic matches portable code", "[generic512]") {
  check_blocks(ProbesFor<simd::Target::kGeneric512>::kProbes);
}

TEST_CASE("the logic of the tiles matches the schoolbook", "[generic512]") {
  check_products(ProbesFor<simd::Target::kGeneric512>::kProbes.tile_products);
}

#ifdef CTRUGPU_HAVE_VECTORS
TEST_CASE("the AVX2 blocks match portable code", "[avx2]") {
  if (const auto reason = why_unavailable(Backend::kAvx2)) return skip(*reason);
  check_blocks(ProbesFor<simd::Target::kAvx2>::kProbes);
}

TEST_CASE("the AVX-512 blocks match portable code", "[avx512]") {
  if (const auto reason = why_unavailable(Backend::kAvx512)) return skip(*reason);
  check_blocks(ProbesFor<simd::Target::kAvx512>::kProbes);
}

TEST_CASE("products on AMX's tiles match the schoolbook", "[amx]") {
  if (const auto reason = why_unavailable(Backend::kAmx)) return skip(*reason);
  check_products(ProbesFor<simd::Target::kAvx512>::kProbes.tile_products);
}
#endif

}  // namespace ctrugpu::test

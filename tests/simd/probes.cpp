#include "tests/simd/probes.hpp"

#include "simd/ctru_ntt.hpp"
#include "simd/e8_code.hpp"
#include "simd/ntru_hps_ring.hpp"
#include "simd/radix_codec.hpp"
#include "simd/ring_product.hpp"
#include "simd/sponge.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace {

using test::Probes;

template <int kN>
Polynomial<kN> read(const i16* values) {
  Polynomial<kN> polynomial{};
  std::memcpy(polynomial.coefficients(), values, kN * sizeof(i16));
  return polynomial;
}

template <int kN>
void write(const Polynomial<kN>& polynomial, i16* values) {
  std::memcpy(values, polynomial.coefficients(), kN * sizeof(i16));
}

void hash(SpongeKind kind, size_t ways, Column<const u8> input, Column<u8> output, size_t cut) {
  Sponge(kind, ways)
      .absorb(part(input, 0, cut))
      .absorb(part(input, cut, input.size - cut))
      .squeeze(part(output, 0, cut))
      .squeeze(part(output, cut, output.size - cut));
}

void hash_in_background(SpongeKind kind, size_t ways, Column<const u8> input, Column<u8> output, size_t cut,
                        Column<u8> carried) {
  u8 late[1024] = {};
  std::memcpy(late, input[ways], input.size - cut);
  BackgroundHash second(kind, 1, {late, input.size, 0});
  second.wait_for(cut);
  BackgroundHash first(kind, ways, part(input, cut, input.size - cut), &second);
  first.prefix(part(input, 0, cut));
  Sponge(kShake128, 1, &first).squeeze(carried);
  std::memcpy(late, input[ways], input.size);
  first.finish(output);
  second.finish({output[ways], output.size, 0});
}

template <Ring kRing, int kN, bool kOnTiles = false>
constexpr test::ProductProbe wrapping_product() {
  using Product = ProductBySmall<kRing, kN, kPowerOfTwo, kOnTiles>;
  constexpr int kMaxA = kOnTiles ? Product::kMaxSmall : 1 << 15;
  return {kRing, kN, 1 << 16, kMaxA, 1 << 15, [](const i16* a, const i16* b, i16* product) {
            [[maybe_unused]] const TilesIf<kOnTiles> tiles;
            Polynomial<kN> values = read<kN>(a);
            const Product wide(values, read<kN>(b));
            values.fill([&](int i) { return wide[i].low(); });
            write(values, product);
          }};
}

constexpr test::ProductProbe kExactProduct = {Ring::kTrinomial,
                                              ctru_transform::kN,
                                              1 << 16,
                                              ctru_ntt::kMaxExactSmall,
                                              ctru_ntt::kMaxExactLarge,
                                              [](const i16* a, const i16* b, i16* product) {
                                                ctru_ntt::ExactFactor factor;
                                                ctru_ntt::prepare(read<ctru_transform::kN>(a), factor);
                                                ctru_ntt::Coefficients values = read<ctru_transform::kN>(b);
                                                ctru_ntt::multiply_exactly(factor, values);
                                                write(values, product);
                                              }};

template <int kN, int kQ, bool kIsSmall, bool kOnTiles = false>
constexpr test::ProductProbe prime_product() {
  using Products = RingModulo<Ring::kPrime, kN, kQ, kOnTiles>;
  constexpr int kLarge = Field16<kQ>::kCentredBound;
  constexpr int kMaxA = kIsSmall ? Products::Product::kMaxSmall : kLarge;
  return {Ring::kPrime, kN, kQ, kMaxA, kLarge, [](const i16* a, const i16* b, i16* product) {
            [[maybe_unused]] const TilesIf<kOnTiles> tiles;
            Polynomial<kN> values = read<kN>(a);
            (kIsSmall ? Products::multiply_small : Products::multiply)(values, read<kN>(b), values);
            write(values, product);
          }};
}

template <int kBits>
constexpr test::PackingProbe packing() {
  constexpr int kN = Probes::kPackedValues;
  return {kBits, [](const i16* values, u8* string) { pack<kBits>(read<kN>(values), string); },
          [](const u8* string, i16* values) {
            Polynomial<kN> polynomial;
            unpack<kBits>(string, polynomial);
            write(polynomial, values);
          }};
}

void transformed_product(const i16* slots, const i16* small, i16* product) {
  ctru_ntt::Coefficients values = read<ctru_transform::kN>(slots);
  ctru_ntt::Slots h;
  ctru_ntt::deinterleave(values, h);
  ctru_ntt::multiply(h, read<ctru_transform::kN>(small), values);
  write(values, product);
}

template <int kD>
void decode(const i16* values, u8* message) {
  decode_message<kD>(read<Probes::kDecodedValues>(values), message);
}

void radix_encode(const i16* digits, u8* string) {
  Polynomial<761> values = read<761>(digits);
  RadixCodec<761, 4591>::encode(values, string);
}

void radix_decode(const u8* string, i16* digits) {
  Polynomial<761> values;
  RadixCodec<761, 4591>::decode(string, values);
  write(values, digits);
}

template <class P>
void sample(const u8* coins, i16* free, i16* fixed) {
  Polynomial<P::kN> first;
  Polynomial<P::kN> second;
  HpsRing<P>::sample(coins, first, second);
  write(first, free);
  write(second, fixed);
}

#ifdef CTRUGPU_TARGET_AVX2
constexpr std::span<const test::ProductProbe> kTileProducts;
#else
constexpr test::ProductProbe kTileProducts[] = {
    wrapping_product<Ring::kPrime, 761, true>(),  wrapping_product<Ring::kCyclic, 509, true>(),
    wrapping_product<Ring::kCyclic, 677, true>(), prime_product<653, 4621, true, true>(),
    prime_product<761, 4591, true, true>(),       prime_product<1277, 7879, true, true>(),
    prime_product<1277, 7879, false, true>()};
#endif

constexpr Probes kAllProbes = {
    kWays,
    hash,
    hash_in_background,
    {wrapping_product<Ring::kPrime, 761>(), kExactProduct, wrapping_product<Ring::kCyclic, 509>(),
     wrapping_product<Ring::kCyclic, 677>(), prime_product<653, 4621, true>(),
     prime_product<761, 4591, true>(), prime_product<1277, 7879, true>(), prime_product<653, 4621, false>(),
     prime_product<1277, 7879, false>()},
    kTileProducts,
    {packing<1>(), packing<5>(), packing<10>(), packing<11>(), packing<12>(), packing<13>()},
    transformed_product,
    decode<10>,
    decode<11>,
    radix_encode,
    radix_decode,
    sample<NtruHps509>,
    sample<NtruHps677>};

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET

template <>
const ctrugpu::test::Probes ctrugpu::test::ProbesFor<ctrugpu::simd::CTRUGPU_TARGET::kTarget>::kProbes =
    ctrugpu::simd::CTRUGPU_TARGET::kAllProbes;

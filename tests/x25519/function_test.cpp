// Each back end's X25519 against RFC 7748 and libcrypto.
#include <algorithm>
#include <cstring>

#include "portable/x25519.hpp"
#include "scheme/x25519.hpp"
#include "tests/support/libcrypto_x25519.hpp"
#include "tests/support/low_order_points.hpp"
#include "tests/support/seeded.hpp"
#include "tests/x25519/targets.hpp"

namespace ctrugpu::test {
namespace {

using Records = std::vector<CurveBytes>;

constexpr CurveBytes kBase = {9};

Records seeded_records(size_t count, u64 seed) {
  Records records(count);
  std::memcpy(records.data(), seeded_bytes(count * x25519::kBytes, seed).data(), count * x25519::kBytes);
  return records;
}

// With no points, each is the base point. One point serves every scalar.
Records multiply_all(const CurveProbe& probe, const Records& scalars, const Records& points,
                     size_t per_call) {
  constexpr size_t kSize = x25519::kBytes;
  Records results(scalars.size());
  const Column<const u8> all_points = {reinterpret_cast<const u8*>(points.data()), kSize,
                                       points.size() > 1 ? kSize : 0};
  for (size_t first = 0; first < scalars.size(); first += per_call) {
    probe.multiply(std::min(per_call, scalars.size() - first), {scalars[first].data(), kSize, kSize},
                   all_points.from(first), {results[first].data(), kSize, kSize});
  }
  return results;
}

// A record alone takes another path than one in a group, so each goes both ways.
void require_libcrypto_results(const CurveProbe& probe, const Records& scalars, const Records& points) {
  Records expected;
  for (size_t i = 0; i < scalars.size(); i++)
    expected.push_back(libcrypto_x25519(scalars[i], points.empty() ? kBase : points[i % points.size()]));
  for (const size_t per_call : {size_t{1}, size_t{9}, probe.max_records}) {
    const Records found = multiply_all(probe, scalars, points, per_call);
    for (size_t i = 0; i < scalars.size(); i++) {
      CAPTURE(per_call, i);
      REQUIRE(found[i] == expected[i]);
    }
  }
}

// These start with p to 2^255 - 1, which are not reduced. Of the small points, 2, 3 and 5 are on the twist.
Records edge_points() {
  Records points;
  for (int i = 0; i < 24; i++) {
    CurveBytes large;
    large.fill(0xff);
    large.front() = static_cast<u8>(0xff - i);
    large.back() = i % 2 == 0 ? 0x7f : 0xff;
    points.push_back(large);
  }
  for (u8 i = 2; i < 10; i++) points.push_back({i});
  for (const int bit : {25, 26, 51, 102, 153, 204, 254}) {
    points.emplace_back()[bit / 8] = static_cast<u8>(1 << bit % 8);
  }
  return points;
}

// Scalar j has j in every window of five bits, so together they use every entry of the comb with each sign.
Records comb_scalars() {
  Records scalars(32);
  for (int j = 0; j < 32; j++) {
    for (int bit = 3; bit < 256; bit++)
      scalars[j][bit / 8] |= static_cast<u8>((j >> (bit - 3) % 5 & 1) << bit % 8);
  }
  return scalars;
}

void check_function(const CurveProbe& probe) {
  SECTION("RFC 7748, sections 5.2 and 6.1") {
    const Records scalars = {curve_bytes("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
                             curve_bytes("4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d")};
    const Records points = {curve_bytes("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"),
                            curve_bytes("e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493")};
    const Records results = {curve_bytes("c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"),
                             curve_bytes("95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957")};
    CHECK(multiply_all(probe, scalars, points, 1) == results);
    CHECK(multiply_all(probe, scalars, points, 2) == results);
    CHECK(multiply_all(
              probe, {curve_bytes("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")}, {},
              1) == Records{curve_bytes("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")});

    Records k = {kBase}, u = {kBase};
    for (int i = 0; i < 1000; i++) u = std::exchange(k, multiply_all(probe, k, u, 1));
    CHECK(k[0] == curve_bytes("684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"));
  }
  SECTION("random points, of which half are on the twist") {
    require_libcrypto_results(probe, seeded_records(130, 1), seeded_records(130, 2));
    require_libcrypto_results(probe, seeded_records(10, 3), seeded_records(1, 4));
  }
  SECTION("unreduced, small and sparse points") {
    require_libcrypto_results(probe, seeded_records(edge_points().size(), 5), edge_points());
  }
  SECTION("the base point, by the comb and by the ladder") {
    require_libcrypto_results(probe, seeded_records(130, 6), {});
    require_libcrypto_results(probe, comb_scalars(), {});
    require_libcrypto_results(probe, comb_scalars(), {kBase});
  }
  SECTION("a point of low order gives zero, and spoils no other") {
    const Records low = low_order_points();
    Records points = seeded_records(3 * low.size(), 7);
    for (size_t i = 0; i < low.size(); i++) points[3 * i] = low[i];
    require_libcrypto_results(probe, seeded_records(points.size(), 8), points);
    CHECK(multiply_all(probe, seeded_records(low.size(), 9), low, low.size()) == Records(low.size()));
  }
  if (probe.multiply_with_base == nullptr) return;
  SECTION("a point and the base point in one call, where a point of low order spoils neither") {
    constexpr size_t kSize = x25519::kBytes;
    for (const size_t count : {size_t{1}, size_t{2}, size_t{9}, probe.max_records}) {
      for (const bool has_low_order : {false, true}) {
        CAPTURE(count, has_low_order);
        const Records scalars = seeded_records(count, 11);
        Records points = seeded_records(count, 12), results(count), base_results(count);
        if (has_low_order) points[0] = low_order_points().back();
        probe.multiply_with_base(count, {scalars[0].data(), kSize, kSize}, {points[0].data(), kSize, kSize},
                                 {results[0].data(), kSize, kSize}, {base_results[0].data(), kSize, kSize});
        for (size_t i = 0; i < count; i++) {
          REQUIRE(results[i] == libcrypto_x25519(scalars[i], points[i]));
          REQUIRE(base_results[i] == libcrypto_x25519(scalars[i], kBase));
        }
      }
    }
  }
}

bool is_refused(const CurveBytes& point) {
  u64 words[4];
  std::memcpy(words, point.data(), sizeof words);
  return x25519::has_low_order(words);
}

}  // namespace

TEST_CASE("portable X25519 is right", "[portable]") {
  check_function(
      {{}, 128, [](size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results) {
         for (size_t i = 0; i < count; i++) {
           if (points.data == nullptr) {
             portable::x25519_multiply_base(scalars[i], results[i]);
           } else {
             portable::x25519_multiply(scalars[i], points[i], results[i]);
           }
         }
       }});
}

TEST_CASE("the points that count as of low order are those that give zero", "[portable]") {
  Records points = edge_points();
  for (const CurveBytes& low : low_order_points()) {
    points.push_back(low);
    for (int bit = 0; bit < 255 && low.back() < 0x80; bit++)
      points.emplace_back(low)[bit / 8] ^= static_cast<u8>(1 << bit % 8);
  }
  const CurveBytes scalar = seeded_records(1, 10)[0];
  for (const CurveBytes& point : points) {
    CAPTURE(point);
    REQUIRE(is_refused(point) == (libcrypto_x25519(scalar, point) == CurveBytes{}));
  }
}

TEST_CASE("the 512-bit logic of X25519 is right", "[generic512]") {
  check_function(CurveProbeFor<simd::Target::kGeneric512>::kProbe);
}

#ifdef CTRUGPU_HAVE_VECTORS
// The table that __builtin_cpu_supports() reads. Its layout is part of the ABI of libgcc and compiler-rt.
extern "C" volatile u32 cpu_model[4] asm("__cpu_model");

class HiddenIfma {
 public:
  [[gnu::noinline]] HiddenIfma() { cpu_model[kFeatures] = features_ & ~kIfma; }
  ~HiddenIfma() { cpu_model[kFeatures] = features_; }

 private:
  static constexpr int kFeatures = 3;
  static constexpr u32 kIfma = 1 << 27;
  u32 features_ = cpu_model[kFeatures];
};

TEST_CASE("X25519 in AVX2 is right", "[avx2]") {
  check_if_available<simd::Target::kAvx2>(check_function);
}

TEST_CASE("X25519 in AVX-512 is right", "[avx512]") {
  check_if_available<simd::Target::kAvx512>(check_function);
}

TEST_CASE("X25519 in AVX-512 is right on a CPU without IFMA", "[avx512]") {
  check_if_available<simd::Target::kAvx512>([](const CurveProbe& probe) {
    const HiddenIfma hidden;
    REQUIRE_FALSE(__builtin_cpu_supports("avx512ifma"));
    check_function(probe);
  });
}
#endif

}  // namespace ctrugpu::test

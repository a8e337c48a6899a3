// X25519's kernels against RFC 7748 and libcrypto.
#include "kernels/x25519/x25519.hpp"

#include <algorithm>

#include "gpu/device.hpp"
#include "tests/support/libcrypto_x25519.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

using Number = CurveBytes;
using Numbers = std::vector<Number>;

constexpr u8 kUntouched = 0xa5;

Numbers random_numbers(size_t count, u64 seed) {
  Numbers numbers(count);
  std::ranges::copy(seeded_bytes(count * sizeof(Number), seed), reinterpret_cast<u8*>(numbers.data()));
  return numbers;
}

// p + offset, for an offset from -237 to 18.
Number near_p(int offset) {
  Number number = curve_bytes("edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f");
  number[0] = static_cast<u8>(number[0] + offset);
  return number;
}

Numbers with_either_top_bit(Numbers numbers) {
  for (Number number : Numbers(numbers)) {
    number[31] ^= 0x80;
    numbers.push_back(number);
  }
  return numbers;
}

struct Outcome {
  Numbers public_keys;
  Numbers secrets;
  std::vector<u8> statuses;
  u32 first_invalid = ~0U;
  size_t table_bytes = 0;
};

// There is a point for each scalar, or one for all. Each column starts at an odd address.
Outcome on_gpu(const Numbers& scalars, const Numbers& points, Status low_order = Status::kBadCiphertext) {
  const gpu::Device& device = gpu::device_at(0);
  const auto stream = device.make_stream();
  std::vector<Buffer> buffers;
  const auto upload = [&](const void* data, size_t size, size_t skew) {
    u8* place = buffers.emplace_back(device.allocate(gpu::Memory::kDevice, skew + size)).data() + skew;
    stream->copy(place, data, size);
    return place;
  };
  const size_t count = scalars.size();
  const size_t bytes = count * sizeof(Number);
  Outcome outcome = {Numbers(count), Numbers(count), std::vector<u8>(count)};
  std::vector<u8> scratch(kernels::x25519::scratch_bytes(count, true, true), kUntouched);
  u8* statuses = upload(outcome.statuses.data(), count, 0);
  const auto word = [&] { return reinterpret_cast<u32*>(upload(&outcome.first_invalid, sizeof(u32), 0)); };
  const kernels::x25519::Multiplication work = {{count,
                                                 {upload(scalars.data(), bytes, 1), 32, 32},
                                                 {upload(points.data(), points.size() * sizeof(Number), 7),
                                                  32, points.size() == count ? size_t{32} : 0},
                                                 {upload(scratch.data(), bytes, 3), 32, 32},
                                                 {upload(scratch.data(), bytes, 5), 32, 32},
                                                 low_order},
                                                upload(scratch.data(), scratch.size(), 0),
                                                {word(), word(), statuses, statuses}};
  kernels::x25519::enqueue(*stream, work);
  stream->copy(outcome.public_keys.data(), work.public_keys.data, bytes);
  stream->copy(outcome.secrets.data(), work.secrets.data, bytes);
  stream->copy(outcome.statuses.data(), statuses, count);
  stream->copy(&outcome.first_invalid, work.report.first_invalid, sizeof(u32));
  stream->copy(scratch.data(), work.scratch, scratch.size());
  stream->wait();
  // Each result had a fraction there. A key's table, which is public, may follow them.
  CHECK(std::all_of(scratch.data(), scratch.data() + 4 * bytes, [](u8 byte) { return byte == 0; }));
  outcome.table_bytes =
      std::ranges::count_if(scratch, [](u8 byte) { return byte != 0 && byte != kUntouched; });
  return outcome;
}

// Checks the first 200 records at most.
Outcome check_against_libcrypto(const Numbers& scalars, const Numbers& points) {
  Outcome found = on_gpu(scalars, points);
  for (size_t i = 0; i < std::min<size_t>(scalars.size(), 200); i++) {
    CAPTURE(i);
    const Number secret = libcrypto_x25519(scalars[i], points[i % points.size()]);
    CHECK(found.secrets[i] == secret);
    CHECK(found.public_keys[i] == libcrypto_x25519(scalars[i], {9}));
    CHECK(found.statuses[i] == (secret == Number{} ? status_byte(Status::kBadCiphertext) : 0));
  }
  return found;
}

}  // namespace

TEST_CASE("the kernels give the answers of RFC 7748, sections 5.2 and 6.1") {
  if (gpu::survey().devices.empty()) return skip(gpu::survey().problem);
  const Number bob = curve_bytes("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f");
  const Outcome found =
      on_gpu({curve_bytes("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
              curve_bytes("4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d"),
              curve_bytes("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"),
              curve_bytes("5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb")},
             {curve_bytes("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"),
              curve_bytes("e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493"),
              bob,
              {9}});
  CHECK(found.secrets ==
        Numbers{curve_bytes("c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"),
                curve_bytes("95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957"),
                curve_bytes("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"), bob});
  CHECK(found.public_keys[2] ==
        curve_bytes("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"));
  CHECK(found.public_keys[3] == bob);
  CHECK(found.first_invalid == ~0U);
}

// Half of all numbers lie on the twist, 2 and 3 among them.
TEST_CASE("the kernels agree with libcrypto on small, unreduced, twist and random points") {
  if (gpu::survey().devices.empty()) return skip(gpu::survey().problem);
  Numbers points =
      with_either_top_bit({{2}, {3}, {4}, near_p(-3), near_p(-2), near_p(2), near_p(9), near_p(18)});
  for (const Number& point : random_numbers(21, 1)) points.push_back(point);
  CHECK(check_against_libcrypto(random_numbers(points.size(), 2), points).first_invalid == ~0U);
}

TEST_CASE("every entry of the tables is right, with either sign") {
  if (gpu::survey().devices.empty()) return skip(gpu::survey().problem);
  // Enough for one key to get a table. Scalar w has the value w in every window of the comb.
  Numbers scalars =
      random_numbers(kernels::x25519::kMaxLaddersForOneKey * gpu::survey().devices[0].multiprocessors + 1, 3);
  for (size_t window = 0; window < 64; window++) {
    scalars[window] = {};
    for (size_t bit = 3; bit < 256; bit++)
      scalars[window][bit / 8] |= static_cast<u8>((window >> (bit - 3) % 6 & 1) << bit % 8);
  }
  // These need either candidate for the square root, and have a part of low order.
  for (const Number& key : {Number{6}, Number{11}})
    CHECK(check_against_libcrypto(scalars, {key}).table_bytes > 100000);
  CHECK(check_against_libcrypto(scalars, {low_order_points().back()}).first_invalid ==
        failure_code(0, Status::kBadCiphertext));
  CHECK(check_against_libcrypto(scalars, {{2}}).table_bytes == 0);  // on the twist
}

TEST_CASE("a point of low order fails its own record, and spoils none that shares its inversion") {
  if (gpu::survey().devices.empty()) return skip(gpu::survey().problem);
  const Numbers low = low_order_points();
  Numbers points = random_numbers(3 * low.size(), 4);
  for (size_t i = 0; i < low.size(); i++) points[3 * i + i % 3] = low[i];
  CHECK(std::ranges::count(check_against_libcrypto(random_numbers(points.size(), 5), points).statuses, 0) ==
        std::ssize(points) - std::ssize(low));

  const Numbers scalars = random_numbers(3, 6);
  CHECK(on_gpu(scalars, {{9}, low[5], low[0]}).first_invalid == failure_code(1, Status::kBadCiphertext));
  // A key that the batch shares has only the first status.
  CHECK(on_gpu(scalars, {low[6]}, Status::kBadKey).statuses ==
        std::vector<u8>{status_byte(Status::kBadKey), 0, 0});
}

}  // namespace ctrugpu::test

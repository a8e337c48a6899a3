#include "gpu/plan.hpp"

#include <random>

#include "gpu/device_run.hpp"
#include "gpu/uncached_copy.hpp"
#include "tests/support/round_trips.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {

TEST_CASE("a plan keeps to the limits that it is given, and leaves no thread without a slice") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; trial++) {
    const Scheme& scheme = all_schemes()[random() % all_schemes().size()];
    const Request request =
        Records(scheme, 2, 2).batch(kOperations[random() % kOperations.size()], MasterSeed());
    gpu::Routes routes{};
    for (gpu::Route& route : routes) route = static_cast<gpu::Route>(random() % 3);
    const size_t count = 1 + random() % (size_t{2} << random() % 21);
    const size_t threads = random() % 7;
    const size_t streams = random() % 5;
    CAPTURE(trial, count, threads, streams);

    const gpu::Plan plan(scheme, {request, routes}, count, threads, streams);
    REQUIRE((threads == 0 || std::max(plan.threads, plan.copiers) <= threads));
    REQUIRE((streams == 0 || plan.streams <= streams));
    REQUIRE(gpu::Layout({request, routes}, plan.slice, gpu::Route::kStaged).total() <=
            gpu::kMaxKeptPinnedBytes);
    REQUIRE(plan.slice != 0);
    REQUIRE((plan.computing >= 1 && plan.computing <= plan.streams));
    REQUIRE((plan.computing == plan.streams || plan.shares_copy_streams));
    REQUIRE(plan.threads <= ceil_div(count, plan.slice));
  }
}

TEST_CASE("one stream takes a call from pinned memory whole, and eight pace their key generation") {
  const Records records(find_scheme("ctru-prime-761"), 2, 2);
  const MasterSeed seed;
  gpu::Routes routes;
  routes.fill(gpu::Route::kCopied);
  CHECK(gpu::Plan(records.scheme, {records.batch(Operation::kEncaps, seed), routes}, 4096, 0, 1).slice ==
        4096);
  CHECK(
      gpu::Plan(records.scheme, {records.batch(Operation::kEncaps, seed), routes}, 1 << 18, 0, 0).computing ==
      8);
  const Request keygen = records.batch(Operation::kKeygen, seed);
  CHECK(gpu::Plan(records.scheme, {keygen, routes}, 1 << 18, 0, 0).computing == 2);
  CHECK(gpu::Plan(records.scheme, {keygen, routes}, 1 << 18, 0, 0, {.slow_keygen = true}).computing == 4);
  routes.fill(gpu::Route::kStaged);
  const gpu::Plan staged(records.scheme, {keygen, routes}, 1 << 18, 0, 0);
  CHECK(staged.computing == 8);
  CHECK(gpu::Plan(records.scheme, {keygen, routes}, 1, 0, 0).copiers == 1);
}

TEST_CASE("an uncached copy writes just its bytes, at any alignment and length") {
  const std::vector<u8> from = seeded_bytes(300, 1);
  for (size_t offset = 0; offset < 64; offset++) {
    for (const size_t size : {0, 1, 63, 64, 65, 127, 128, 200}) {
      std::vector<u8> to(from.size());
      std::vector<u8> expected = to;
      std::copy_n(from.data() + offset % 7, size, expected.data() + offset);
      gpu::copy_uncached(to.data() + offset, from.data() + offset % 7, size);
      REQUIRE(to == expected);
    }
  }
}

}  // namespace ctrugpu::test

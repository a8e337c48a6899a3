// CPU engines on several threads.
#include <algorithm>
#include <thread>

#include "base/thread_pool.hpp"
#include "engine/choice.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/round_trips.hpp"

namespace ctrugpu::test {
namespace {

Engine cpu_engine(const SchemeEntry& scheme, unsigned threads) {
  return {scheme, choose_backend("cpu", scheme), {.threads = threads}};
}

// Enough to wake this many threads, with a short slice at the end.
size_t count_for(const Engine& engine, size_t threads) {
  return 2 * threads * engine.scheme().cpu_kem(engine.backend())->lanes + 1;
}

}  // namespace

TEST_CASE("threads do not change a byte") {
  const SchemeEntry& scheme =
      find_scheme(GENERATE("ctru-prime-653", "cntr-768", "ml-kem-512", "ntru-hps-2048-509"));
  CAPTURE(scheme.name);
  Engine engine = cpu_engine(scheme, 3);
  const size_t count = count_for(engine, 3);
  const MasterSeed seed;
  for (const size_t keys : {size_t{1}, count}) {
    const Records found(scheme, keys, count);
    run_round_trips(engine, found, seed);
    require_as_portable(scheme, found, seed);
  }
}

TEST_CASE("separate engines may run at the same time") {
  const SchemeEntry& scheme = find_scheme("ctru-768");
  const size_t count = count_for(cpu_engine(scheme, 1), 2);
  const MasterSeed seed;
  const std::array records = {Records(scheme, count, count), Records(scheme, count, count)};
  {
    std::vector<std::jthread> callers;
    for (const Records& each : records) {
      callers.emplace_back([&] {
        Engine engine = cpu_engine(scheme, 2);
        run_round_trips(engine, each, seed);
      });
    }
  }
  for (const Records& each : records) require_as_portable(scheme, each, seed);
}

TEST_CASE("threads name the first invalid key, zero all outputs, and then work again") {
  const SchemeEntry& scheme = find_scheme("ctru-768");
  Engine engine = cpu_engine(scheme, 4);
  const size_t count = count_for(engine, 4);
  const MasterSeed seed;
  const Records records(scheme, count, count);
  run_round_trips(engine, records, seed);
  check_invalid_keys(engine, records, seed, {count - 1, count / 2, 1});
}

TEST_CASE("an engine fills in its settings, and refuses those that make no sense") {
  const SchemeEntry& scheme = find_scheme(kDefaultScheme);
  Engine engine(scheme, Backend::kPortable, {.streams = 3});
  CHECK(engine.settings().threads == usable_cores());
  CHECK(engine.settings().streams == 0);
  for (const EngineSettings& settings : {EngineSettings{.threads = kMaxThreads + 1},
                                         {.streams = kMaxStreams + 1},
                                         {.devices = std::vector<int>()}}) {
    CHECK(error_of([&] { Engine(scheme, Backend::kPortable, settings); }).kind() == ErrorKind::kUsage);
  }
}

TEST_CASE("a batch takes one key or one a record, and whole records only") {
  const Scheme& scheme = find_scheme(kDefaultScheme);
  const auto decaps = [&](size_t keys, size_t ciphertext_bytes, size_t secret_bytes) {
    std::vector<u8> secrets(secret_bytes);
    return decaps_batch(scheme, std::vector<u8>(keys * scheme.secret_key_bytes),
                        std::vector<u8>(ciphertext_bytes), secrets);
  };
  const size_t ciphertexts = 3 * scheme.ciphertext_bytes;
  const size_t secrets = 3 * scheme.shared_secret_bytes;
  CHECK(decaps(1, ciphertexts, secrets).keys.shared());
  CHECK_FALSE(decaps(3, ciphertexts, secrets).keys.shared());
  CHECK(mentions(error_of([&] { decaps(2, ciphertexts, secrets); }), "secret keys"));
  CHECK(mentions(error_of([&] { decaps(3, ciphertexts - 1, secrets); }), "ciphertexts"));
  CHECK(mentions(error_of([&] { decaps(3, ciphertexts, secrets + 1); }), "shared secrets"));
}

}  // namespace ctrugpu::test

// Whole round trips, for tests that link an engine.
#pragma once

#include <algorithm>
#include <cstring>

#include "engine/dispatcher.hpp"
#include "engine/records.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::test {

inline Backend backend_for(std::string_view request, const SchemeEntry& scheme, u64 records,
                           const EngineSettings& settings = {}) {
  return Dispatcher(scheme, request, settings).expect(Operation::kKeygen, records);
}

// Runs the three operations under one master seed.
inline void run_round_trips(Engine& engine, const Records& records, Seeds seeds) {
  for (const Operation operation : kOperations) engine.run(records.batch(operation, seeds));
}

// Requires each buffer of `found` to equal the start of that of `expected`.
inline void require_same(const Records& found, const Records& expected) {
  const auto same = [&](Buffer Records::* buffer) {
    return std::memcmp((found.*buffer).data(), (expected.*buffer).data(), (found.*buffer).size()) == 0;
  };
  REQUIRE(same(&Records::public_keys));
  REQUIRE(same(&Records::secret_keys));
  REQUIRE(same(&Records::ciphertexts));
  REQUIRE(same(&Records::sent));
  REQUIRE(same(&Records::received));
}

// Requires the bytes that one thread of `portable` gives from these seeds.
inline void require_as_portable(const SchemeEntry& scheme, const Records& found, Seeds seeds) {
  const Records expected(scheme, found.public_keys.size() / scheme.public_key_bytes,
                         found.sent.size() / scheme.shared_secret_bytes);
  Engine oracle(scheme, Backend::kPortable, {.threads = 1});
  run_round_trips(oracle, expected, seeds);
  require_same(found, expected);
}

inline bool all_zeros(const Buffer& buffer) {
  return std::ranges::all_of(buffer.bytes(), [](u8 byte) { return byte == 0; });
}

// Spoils those public keys in turn, each before the last. Encaps must name the first and zero its outputs,
// and the engine must then work again.
inline void check_invalid_keys(Engine& engine, const Records& records, Seeds seeds,
                               std::initializer_list<size_t> indices) {
  const SchemeEntry& scheme = engine.scheme();
  for (const size_t invalid : indices) {
    std::fill_n(records.public_keys.data() + invalid * scheme.public_key_bytes, 2, 0xff);
    const Error error = error_of([&] { engine.run(records.batch(Operation::kEncaps, seeds)); });
    CHECK(std::string(error.what()) == InvalidKey(invalid).what());
    CHECK(all_zeros(records.ciphertexts));
    CHECK(all_zeros(records.sent));
  }
  run_round_trips(engine, records, seeds);
  require_as_portable(scheme, records, seeds);
}

}  // namespace ctrugpu::test

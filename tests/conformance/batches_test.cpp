// What every scheme must do on every back end.
#include <algorithm>
#include <cstring>

#include "engine/choice.hpp"
#include "engine/selftest.hpp"
#include "scheme/x25519.hpp"
#include "tests/conformance/subject.hpp"
#include "tests/support/hybrids.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

EngineSettings one_worker() {
  return {.threads = 1, .streams = 1};
}

// A record's bytes depend on its index alone, so each count must give a prefix of the longest run.
void require_counts(Engine& engine, std::initializer_list<size_t> counts, bool shared_key) {
  const SchemeEntry& scheme = engine.scheme();
  const MasterSeed seed;
  const Records expected(scheme, shared_key ? 1 : std::max(counts), std::max(counts));
  Engine oracle(scheme, Backend::kPortable);
  run_round_trips(oracle, expected, seed);
  REQUIRE(std::ranges::equal(expected.sent.bytes(), expected.received.bytes()));
  for (const size_t count : counts) {
    CAPTURE(count, shared_key);
    const Records found(scheme, shared_key ? 1 : count, count);
    run_round_trips(engine, found, seed);
    require_same(found, expected);
  }
}

// For a back end that decapsulates from seeds in one step. Every third ciphertext is changed, and in a hybrid
// two near the end have a point of low order.
void require_counts_from_seeds(Engine& engine, std::initializer_list<size_t> counts) {
  const SchemeEntry& scheme = engine.scheme();
  const CpuKem* kem = scheme.cpu_kem(engine.backend());
  if (kem == nullptr || kem->decaps_from_seeds == nullptr) return;
  const size_t max_count = std::max(counts);
  const std::vector<u8> seeds = seeded_bytes(max_count * scheme.key_seed_bytes, 1);
  const Records records(scheme, max_count, max_count);
  const MasterSeed seed;
  const Batch encaps = records.batch(Operation::kEncaps, seed);
  Engine oracle(scheme, Backend::kPortable);
  oracle.run(records.batch(Operation::kKeygen, Seeds::given(seeds)));
  oracle.run(encaps);
  for (size_t i = 1; i < max_count; i += 3) encaps.outputs[i][i] ^= 1;
  if (is_hybrid(scheme.name)) {
    for (const size_t i : {max_count - 6, max_count - 1})
      std::memset(encaps.outputs[i] + encaps.outputs.size - x25519::kBytes, 0, x25519::kBytes);
  }

  // Returns the secrets and the statuses.
  const auto decapsulate = [&](Engine& on, size_t count) {
    std::vector<u8> secrets(count * scheme.shared_secret_bytes, 0xff), statuses(count, 0xff);
    on.run({count,
            DecapsFromSeeds{rows_in(seeds.data(), scheme.key_seed_bytes), encaps.outputs,
                            rows_in(secrets.data(), scheme.shared_secret_bytes)},
            rows_in(statuses.data(), 1)});
    return std::pair(secrets, statuses);
  };
  const auto [expected_secrets, expected_statuses] = decapsulate(oracle, max_count);
  for (const size_t count : counts) {
    CAPTURE(count);
    const auto [secrets, statuses] = decapsulate(engine, count);
    REQUIRE(std::equal(secrets.begin(), secrets.end(), expected_secrets.begin()));
    REQUIRE(std::equal(statuses.begin(), statuses.end(), expected_statuses.begin()));
  }
}

}  // namespace

TEST_CASE("a thousand seeded cases give the known digest", "[thorough]") {
  for_each_scheme(check_known_digest);
}

TEST_CASE("small batches equal portable's") {
  for_each_scheme(
      [](Engine& engine) {
        require_counts(engine, {1, 9}, false);
        require_counts(engine, {5}, true);
        require_counts_from_seeds(engine, {1, 2, 17});
      },
      one_worker());
}

// The emulated GPU has four schedulers: its warps fill at 128 records, and a fifth starts at 129.
TEST_CASE("batches around the widths of vectors and warps equal portable's", "[thorough]") {
  for_each_scheme(
      [](Engine& engine) {
        require_counts(engine, {2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 127, 129}, false);
        require_counts(engine, {2, 33, 129}, true);
        require_counts_from_seeds(engine, {3, 4, 5, 7, 8, 9, 127, 128, 129, 143});
      },
      one_worker());
}

TEST_CASE("threads, streams and chunks do not change a byte", "[thorough]") {
  for_each_scheme(
      [](Engine& engine) {
        require_counts(engine, {5, 6, 7, 71}, false);
        require_counts_from_seeds(engine, {71});
      },
      {.threads = 3, .streams = 2, .gpu_memory = 1 << 20});
}

// Too many for the emulator. A real GPU fills its warps, blocks and slices only here.
TEST_CASE("batches around the boundaries of a whole GPU equal the CPU's", "[large]") {
  for (const unsigned streams : {1U, 2U}) {
    for_each_scheme(
        [](Engine& engine) {
          const SchemeEntry& scheme = engine.scheme();
          const size_t warps = 4 * engine.device()->info().multiprocessors;
          const std::array<size_t, 9> counts = {warps - 1, warps + 1,      4095,       4097,          8193,
                                                16385,     32 * warps - 1, 32 * warps, 32 * warps + 1};
          const size_t most = std::ranges::max(counts);
          const MasterSeed seed;
          const Records expected(scheme, most, most);
          Engine cpu(scheme, choose_backend("cpu", scheme));
          run_round_trips(cpu, expected, seed);
          for (const size_t count : counts) {
            CAPTURE(count);
            const Records found(scheme, count, count, [&](size_t size) {
              return engine.settings().streams == 1 ? engine.allocate(size) : Buffer(size);
            });
            run_round_trips(engine, found, seed);
            require_same(found, expected);
          }
        },
        {.streams = streams});
  }
}

TEST_CASE("columns may start at any byte, and nothing outside them is written") {
  for_each_scheme(
      [](Engine& engine) {
        constexpr size_t kCount = 2;
        constexpr size_t kGuard = 32;
        constexpr u8 kFiller = 0xc3;
        const SchemeEntry& scheme = engine.scheme();
        const MasterSeed seed;
        const Records expected(scheme, kCount, kCount);
        Engine oracle(scheme, Backend::kPortable);
        run_round_trips(oracle, expected, seed);

        // On a GPU, only columns in its own memory reach the kernels as they lie.
        const auto stream = engine.device() != nullptr ? engine.device()->make_stream() : nullptr;
        const auto copy = [&](u8* to, const u8* from, size_t size) {
          if (!stream) return static_cast<void>(std::memcpy(to, from, size));
          stream->copy(to, from, size);
          stream->wait();
        };
        for (const size_t skew : {1, 6, 11}) {
          CAPTURE(skew);
          std::vector<Buffer> blocks;
          const Records found(scheme, kCount, kCount, [&](size_t size) {
            const std::vector<u8> filler(size + 2 * kGuard, kFiller);
            blocks.push_back(stream ? engine.device()->allocate(gpu::Memory::kDevice, filler.size())
                                    : Buffer(filler.size()));
            copy(blocks.back().data(), filler.data(), filler.size());
            return Buffer(blocks.back().data() + skew, size, [](u8*) {});
          });
          run_round_trips(engine, found, seed);
          const std::array wanted = {&expected.public_keys, &expected.secret_keys, &expected.ciphertexts,
                                     &expected.sent, &expected.received};
          for (size_t i = 0; i < blocks.size(); i++) {
            std::vector<u8> whole(blocks[i].size());
            copy(whole.data(), blocks[i].data(), whole.size());
            std::vector<u8> framed(whole.size(), kFiller);
            std::ranges::copy(wanted[i]->bytes(), framed.begin() + static_cast<std::ptrdiff_t>(skew));
            CAPTURE(i);
            REQUIRE((whole == framed));
          }
        }
      },
      one_worker());
}

TEST_CASE("a tampered ciphertext gives portable's rejection secret, and no error") {
  for_each_scheme(
      [](Engine& engine) {
        const SchemeEntry& scheme = engine.scheme();
        const size_t size = scheme.ciphertext_bytes;
        // The last bit is unused in most schemes. The two whole records decode to noise.
        const std::array<size_t, 5> bits = {0, 31, 4 * size, 8 * size - 9, 8 * size - 1};
        const size_t count = bits.size() + 3;
        const MasterSeed seed;
        const Records records(scheme, 1, count);
        Engine oracle(scheme, Backend::kPortable);
        run_round_trips(oracle, records, seed);
        u8* ciphertexts = records.ciphertexts.data();
        for (size_t i = 0; i < bits.size(); i++)
          ciphertexts[i * size + bits[i] / 8] ^= static_cast<u8>(1 << bits[i] % 8);
        std::memset(ciphertexts + (count - 3) * size, 0, size);
        if (is_hybrid(scheme.name)) ciphertexts[(count - 2) * size - 1] = 1;  // the point 0 would be refused
        std::memset(ciphertexts + (count - 2) * size, 0xff, size);

        const Batch decaps = records.batch(Operation::kDecaps, seed);
        oracle.run(decaps);
        const std::vector<u8> expected(records.received.bytes().begin(), records.received.bytes().end());
        std::ranges::fill(records.received.bytes(), 0);
        engine.run(decaps);
        REQUIRE(std::ranges::equal(records.received.bytes(), expected));
        for (size_t i = 0; i < count; i++) {
          const bool accepted = std::memcmp(decaps.secrets[i], records.sent.data() + i * decaps.secrets.size,
                                            decaps.secrets.size) == 0;
          // X25519 ignores the last bit, and TLS's hybrid does not hash its ciphertext.
          const bool is_ignored = scheme.name == "x25519-ml-kem-768" && i == bits.size() - 1;
          REQUIRE(accepted == (i == count - 1 || is_ignored));
        }
      },
      one_worker());
}

}  // namespace ctrugpu::test

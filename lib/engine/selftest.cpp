#include "engine/selftest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "engine/records.hpp"
#include "portable/sponge.hpp"

namespace ctrugpu {
namespace {

constexpr size_t kCpuRoundTripBatch = size_t{1} << 14;
constexpr size_t kGpuRoundTripBatch = size_t{1} << 18;
constexpr size_t kOracleRecords = 2;
constexpr size_t kFirstCases = 2;  // with one, its key would take the path of a shared key
constexpr size_t kShortDigestDigits = 16;

MutableBytes record_of(const Buffer& buffer, size_t size, size_t index) {
  return buffer.bytes().subspan(index * size, size);
}

void require_equal(Bytes found, Bytes expected, size_t record_size, u64 first, std::string_view what) {
  if (std::memcmp(found.data(), expected.data(), expected.size()) == 0) return;
  const auto at = static_cast<size_t>(std::ranges::mismatch(found, expected).in1 - found.begin());
  throw Error(ErrorKind::kInternal, fmt::format("{} in record {}", what, first + at / record_size + 1));
}

// Runs round trips where the engine is fastest, which for a GPU is in its own memory.
class RoundTrips {
 public:
  RoundTrips(Engine& engine, size_t keys, size_t count)
      : engine_(engine),
        oracle_(engine.scheme(), Backend::kPortable, {.threads = 1}),
        stream_(engine.device() != nullptr && engine.settings().devices.size() == 1
                    ? engine.device()->make_stream()
                    : nullptr),
        keys_(keys),
        records_(engine.scheme(), keys, count,
                 [&](size_t size) {
                   return stream_ ? engine.device()->allocate(gpu::Memory::kDevice, size)
                                  : engine.allocate(size);
                 }),
        expected_(engine.scheme(), std::min(keys, kOracleRecords), std::min(count, kOracleRecords)),
        sent_(engine.allocate(records_.sent.size())),
        fetched_(engine.allocate(
            std::max(records_.sent.size(), expected_.secret_keys.size() + expected_.ciphertexts.size()))) {}

  void run(size_t count, u64 first) {
    for (const Operation operation : kOperations) {
      const MasterSeed seed;
      const size_t length = operation == Operation::kKeygen ? std::min(keys_, count) : count;
      const Batch batch = records_.batch(operation, seed).slice(0, length);
      const Batch sample = expected_.batch(operation, seed).slice(0, std::min(length, kOracleRecords));
      engine_.run(batch);
      oracle_.run(sample);
      for (const auto column : {&Batch::outputs, &Batch::secrets}) {
        const Column<u8>& wanted = sample.*column;
        if (wanted.size == 0) continue;
        const size_t size = wanted.extent(sample.count);
        require_equal(fetch((batch.*column).data, size, fetched_), {wanted.data, size}, wanted.size, first,
                      fmt::format("{} differs from portable", name_of(operation)));
      }
    }
    const size_t size = count * engine_.scheme().shared_secret_bytes;
    require_equal(fetch(records_.received.data(), size, fetched_), fetch(records_.sent.data(), size, sent_),
                  engine_.scheme().shared_secret_bytes, first, "decaps and encaps disagree");
  }

 private:
  Bytes fetch(const u8* from, size_t size, const Buffer& room) {
    if (!stream_) return {from, size};
    stream_->copy(room.data(), from, size);
    stream_->wait();
    return room.bytes().first(size);
  }

  Engine& engine_;
  Engine oracle_;
  std::unique_ptr<gpu::Stream> stream_;
  size_t keys_;
  Records records_;
  Records expected_;
  Buffer sent_;
  Buffer fetched_;
};

// In hex, or words that say why there is none.
std::string digest_of_cases(Engine& engine, size_t count) {
  const SchemeEntry& scheme = engine.scheme();
  const Buffer keygen_seeds(count * scheme.key_seed_bytes);
  const Buffer encaps_seeds(count * scheme.encaps_seed_bytes);
  std::vector<std::array<u8, 4>> flips(count);
  portable::Sponge source(kShake128);
  source.absorb(bytes_of(scheme.name));
  for (size_t i = 0; i < count; i++) {
    source.squeeze(record_of(keygen_seeds, scheme.key_seed_bytes, i));
    source.squeeze(record_of(encaps_seeds, scheme.encaps_seed_bytes, i));
    source.squeeze(flips[i]);
  }

  const Records records(scheme, count, count);
  const Batch decaps = records.batch(Operation::kDecaps, Seeds::given({}));
  engine.run(records.batch(Operation::kKeygen, Seeds::given(keygen_seeds.bytes())));
  engine.run(records.batch(Operation::kEncaps, Seeds::given(encaps_seeds.bytes())));
  engine.run(decaps);
  const bool agree = std::ranges::equal(records.received.bytes(), records.sent.bytes());
  if (!agree) return "none, since decaps and encaps disagree";

  const auto flip_bits = [&] {
    for (size_t i = 0; i < count; i++) {
      const size_t bit = std::bit_cast<u32>(flips[i]) % (8 * scheme.ciphertext_bytes);
      record_of(records.ciphertexts, scheme.ciphertext_bytes, i)[bit / 8] ^= static_cast<u8>(1 << bit % 8);
    }
  };
  flip_bits();
  engine.run(decaps);
  flip_bits();

  portable::Sponge sink(kShake128);
  for (size_t i = 0; i < count; i++) {
    for (const Buffer* kind : {&records.public_keys, &records.secret_keys, &records.ciphertexts,
                               &records.sent, &records.received}) {
      sink.absorb(record_of(*kind, kind->size() / count, i));
    }
  }
  std::array<u8, 32> digest;
  sink.squeeze(digest);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string digest_of_first_cases(Engine& engine) {
  return digest_of_cases(engine, kFirstCases).substr(0, kShortDigestDigits);
}

void check_known_digest(Engine& engine) {
  const KnownDigest& known = engine.scheme().digest;
  const std::string found = digest_of_cases(engine, known.cases);
  if (found != known.hex)
    throw Error(ErrorKind::kInternal, fmt::format("expected the digest {}, found {}", known.hex, found));
  const std::string start = digest_of_first_cases(engine);
  if (start == known.of_first_cases) return;
  throw Error(ErrorKind::kInternal,
              fmt::format("expected the short digest {}, found {}", known.of_first_cases, start));
}

void check_round_trips(Engine& engine, u64 count, const std::function<void(u64)>& progress) {
  const size_t batch =
      std::min<u64>(count, is_gpu(engine.backend()) ? kGpuRoundTripBatch : kCpuRoundTripBatch);
  if (batch == 0) return;
  RoundTrips(engine, 1, batch).run(batch, 0);
  RoundTrips distinct(engine, batch, batch);
  for (u64 done = 0; done < count;) {
    const size_t now = std::min<u64>(batch, count - done);
    distinct.run(now, done);
    done += now;
    if (progress) progress(done);
  }
}

}  // namespace ctrugpu

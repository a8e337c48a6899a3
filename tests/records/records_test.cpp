#include <atomic>
#include <latch>

#include "app/os/pipeline.hpp"
#include "app/text/file_type.hpp"
#include "engine/choice.hpp"
#include "engine/records.hpp"
#include "tests/records/in_memory.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::files {

using test::transcribe;

TEST_CASE("records survive every format, whatever their number and the size of the blocks") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20; round++) {
    const SchemeEntry& scheme = all_schemes()[round % all_schemes().size()];
    const Expected expected = {round % 3 == 0 ? Kind::kPublicKey : Kind::kCiphertext, &scheme};
    const size_t count = std::max<size_t>(random() % 4 * kFrameRecords + random() % 3, 2) - 1;
    const size_t size = Description{Format::kRaw, *expected.kind, &scheme}.record_bytes();
    const std::vector<u8> raw = test::seeded_bytes(count * size, random());
    for (const Format format : {Format::kCtru, Format::kPem, Format::kHex}) {
      CAPTURE(scheme.name, count, name_of(format));
      const std::vector<u8> file = transcribe(raw, expected, format, 1 + random() % 3);
      REQUIRE((file == transcribe(raw, expected, format, 4)));
      REQUIRE((raw == transcribe(file, expected, Format::kRaw, 1 + random() % 3)));
    }
  }
}

TEST_CASE("a container with any byte changed, lost or added, or cut anywhere, is bad input") {
  const Expected expected = {Kind::kCiphertext, &find_scheme("ntru-hps-2048-509")};
  const std::vector<u8> file =
      transcribe(test::seeded_bytes(expected.scheme->ciphertext_bytes, 2), expected, Format::kCtru);
  for (size_t at = 0; at < file.size(); at++) {
    std::array<std::vector<u8>, 4> damaged = {file, file, file, file};
    damaged[0][at] ^= static_cast<u8>(1 << at % 8);
    damaged[1].erase(damaged[1].begin() + static_cast<std::ptrdiff_t>(at));
    damaged[2].insert(damaged[2].begin() + static_cast<std::ptrdiff_t>(at) + 1, 0x55);
    damaged[3].resize(at);
    for (const std::vector<u8>& bytes : damaged) {
      CAPTURE(at, bytes.size());
      REQUIRE(test::error_of([&] { transcribe(bytes, expected, Format::kRaw); }).kind() ==
              ErrorKind::kBadInput);
    }
  }
}

TEST_CASE("raw records are not taken for text, even after a byte-order mark") {
  for (const SchemeEntry& scheme : all_schemes()) {
    const Records records(scheme, 1, 1);
    const std::vector<u8> seed = test::seeded_bytes(128, 3);
    Engine engine(scheme, Backend::kPortable);
    engine.run(records.batch(Operation::kKeygen, Seeds::given(Bytes(seed).first(scheme.key_seed_bytes))));
    engine.run(records.batch(Operation::kEncaps, Seeds::given(Bytes(seed).first(scheme.encaps_seed_bytes))));
    for (const Buffer* record : {&records.public_keys, &records.secret_keys, &records.ciphertexts}) {
      for (const std::string_view mark : {"", "\xff\xfe", "\xfe\xff", "\xef\xbb\xbf"}) {
        std::ranges::copy(mark, record->data());
        Input input("test", record->bytes());
        // No secret key has the bytes of a UTF-16 mark as its first coefficients.
        if (record != &records.secret_keys || mark.size() != 2)
          CHECK(recognise(input) == FileType::kOtherBinary);
      }
    }
  }
}

TEST_CASE("short random seeds are not taken for text, even after a byte-order mark") {
  constexpr size_t kSeeds = 5000;
  for (const size_t size : {32, 64}) {
    for (const std::string_view mark : {"", "\xff\xfe", "\xfe\xff"}) {
      std::vector<u8> seeds = test::seeded_bytes(kSeeds * size, size);
      size_t raw = 0;
      for (size_t at = 0; at < seeds.size(); at += size) {
        std::ranges::copy(mark, &seeds[at]);
        Input input("test", Bytes(seeds).subspan(at, size));
        raw += recognise(input) == FileType::kOtherBinary ? 1 : 0;
      }
      CHECK(raw == kSeeds);
    }
  }
}

TEST_CASE("a pipeline keeps its blocks in order, and runs its stages at once") {
  constexpr int kBlocks = 7;
  std::latch meeting(4);  // the test would hang if these four did not overlap
  std::array<int, kPipelineSlots> slots{};
  std::array<std::vector<int>, 2> written;
  int next = 0;
  Stages stages;
  stages.read = [&](size_t slot) {
    if (next == 4) meeting.arrive_and_wait();
    slots[slot] = next++;
    return next == kBlocks;
  };
  stages.compute = [&](size_t slot) {
    if (slots[slot] == 3) meeting.arrive_and_wait();
    slots[slot] *= 10;
  };
  for (std::vector<int>& output : written) {
    stages.writes.emplace_back([&](size_t slot, bool last) {
      if (slots[slot] == 20) meeting.arrive_and_wait();
      output.push_back(last ? -slots[slot] : slots[slot]);
    });
  }
  run_pipeline(stages);
  for (const std::vector<int>& output : written) CHECK(output == std::vector{0, 10, 20, 30, 40, 50, -60});
}

TEST_CASE("a pipeline's reader runs ahead of a stalled writer, as far as there are slots") {
  std::latch filled(kPipelineSlots);
  std::atomic<size_t> read = 0;
  size_t read_while_stalled = 0;
  const auto count_read = [&](size_t /*slot*/) {
    if (read++ < kPipelineSlots) filled.count_down();
    return read == 3 * kPipelineSlots;
  };
  const auto stall_once = [&](size_t /*slot*/, bool /*last*/) {
    filled.wait();
    if (read_while_stalled == 0) read_while_stalled = read;
  };
  run_pipeline({count_read, [](size_t /*slot*/) {}, {stall_once}});
  CHECK(read_while_stalled == kPipelineSlots);
}

TEST_CASE("a pipeline finishes the blocks before a fault, and reports the earliest block's") {
  std::latch reader_failed(1);
  int read = 0;
  int computed = 0;
  int written = 0;
  const auto fail_fourth = [&](size_t /*slot*/) {
    if (++read < 4) return false;
    reader_failed.count_down();
    throw Error(ErrorKind::kInputOutput, "block 4");
  };
  const auto fail_third = [&](size_t /*slot*/) {
    reader_failed.wait();
    if (++computed == 3) throw Error(ErrorKind::kBadInput, "block 3");
  };
  const Stages stages = {
      fail_fourth, fail_third, {[&](size_t /*slot*/, bool last) { written += last ? 100 : 1; }}};
  CHECK(test::error_of([&] { run_pipeline(stages); }).kind() == ErrorKind::kBadInput);
  CHECK(written == 2);
}

}  // namespace ctrugpu::files

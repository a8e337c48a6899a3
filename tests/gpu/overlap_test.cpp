// Copies that run beside kernels, on the emulator.
#include "tests/emulator/device.hpp"
#include "tests/support/round_trips.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

// One thread with several streams puts its copies on streams of their own.
const EngineSettings kOverlapping = {.threads = 1, .streams = 2, .devices = {0}};

// A missing wait for an upload shows when kernels overtake copies, and one for a kernel when copies overtake.
struct EitherOrder {
  EitherOrder() { emulated_device(0).copies_overtake_kernels = GENERATE(false, true); }
  ~EitherOrder() { emulated_device(0).copies_overtake_kernels = false; }
};

Buffer pinned(size_t size) {
  return emulated_device(0).allocate(gpu::Memory::kPinned, size);
}

struct PacedSlices {
  static inline std::array<u8, 16> ended;
  static inline size_t launched;
  static inline size_t most_at_once;

  // The emulator puts a fill off for as long as it may, so it stands for a slow kernel.
  static void enqueue(kernels::Launcher& launcher, const kernels::Task& /*task*/) {
    launcher.fill(&ended.at(launched++), 1, 1);
    most_at_once = std::max(most_at_once, launched - std::ranges::count(ended, 1));
  }
};

}  // namespace

TEST_CASE("kernels wait for the columns that they read, and downloads for the kernels that write them") {
  constexpr size_t kCount = 3;
  const SchemeEntry& scheme = find_scheme(GENERATE("cntr-768", "ntru-hps-2048-509"));
  const EitherOrder order;
  const Records records(scheme, kCount, kCount, pinned);
  const Records expected(scheme, kCount, kCount);
  Engine engine(scheme, Backend::kCudaCore, kOverlapping);
  Engine oracle(scheme, Backend::kPortable, {.threads = 1});
  const MasterSeed master;
  const std::vector<u8> given = seeded_bytes(kCount * scheme.encaps_seed_bytes, 1);
  oracle.run(records.batch(Operation::kKeygen, master));
  oracle.run(expected.batch(Operation::kKeygen, master));
  for (const Seeds seeds : {Seeds(master), Seeds::given(given)}) {
    for (const Operation operation : {Operation::kEncaps, Operation::kDecaps}) {
      engine.run(records.batch(operation, seeds));
      oracle.run(expected.batch(operation, seeds));
    }
    require_same(records, expected);
  }
}

TEST_CASE("a bad record's ciphertext is zeroed before it is downloaded") {
  constexpr size_t kCount = 2;
  const SchemeEntry& scheme = find_scheme("ntru-hps-2048-509");
  const EitherOrder order;
  const Records records(scheme, kCount, kCount, pinned);
  std::ranges::fill(records.public_keys.bytes(), 0);
  const MasterSeed seed;
  std::array<u8, kCount> statuses{};
  Request request = records.batch(Operation::kEncaps, seed);
  request.statuses = rows_in(statuses.data(), 1);
  CHECK(Engine(scheme, Backend::kCudaCore, kOverlapping).run(request).status == Status::kBadKey);
  CHECK(std::ranges::count(statuses, status_byte(Status::kBadKey)) == kCount);
  CHECK(all_zeros(records.ciphertexts));
}

TEST_CASE("a large key generation launches a slice only when one of the two before it has ended") {
  constexpr size_t kCount = 100000;
  SchemeEntry scheme = find_scheme("cntr-768");
  kernels::Program program = *scheme.program(Backend::kTensorCore);
  program.enqueue = PacedSlices::enqueue;
  program.scratch_bytes = [](Operation, size_t) { return size_t{0}; };
  scheme.gpu[static_cast<size_t>(Backend::kTensorCore)] = &program;
  const Buffer keys = pinned(32 * kCount);
  const Request request(kCount, Keygen{{}, rows_in(keys.data(), 16), rows_in(keys.data() + 16 * kCount, 16)});
  Engine(scheme, Backend::kTensorCore, {.devices = {0}}).run(request);
  CHECK(PacedSlices::launched == 5);
  CHECK(PacedSlices::most_at_once == 2);
}

}  // namespace ctrugpu::test

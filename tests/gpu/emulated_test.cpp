// Devices, streams, memory and faults, on the emulator's three GPUs.
#include "engine/choice.hpp"
#include "tests/emulator/device.hpp"
#include "tests/support/round_trips.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

using gpu::Memory;

constexpr int kOldDevice = 2;
constexpr u64 kLargeJob = u64{1} << 40;

// The quickest to emulate.
const SchemeEntry& quick_scheme() {
  return find_scheme("cntr-768");
}

Memory any_memory() {
  return GENERATE(Memory::kPageable, Memory::kPinned, Memory::kDevice);
}

// The emulator's device memory is the host's, so tests read it in place.
Records records_in(Memory memory, const Scheme& scheme, size_t keys, size_t count) {
  return {scheme, keys, count, [&](size_t size) {
            return memory == Memory::kPageable ? Buffer(size) : emulated_device(0).allocate(memory, size);
          }};
}

// Looks for the first and the last bytes of each record's secrets. Those of a secret key are never public.
bool device_holds_secret_of(const Batch& batch) {
  constexpr size_t kTellingBytes = 16;
  const Column<const u8> written = {batch.secrets.data, batch.secrets.size, batch.secrets.stride};
  const Column<const u8> read = batch.master_seed != nullptr
                                    ? Column<const u8>{batch.master_seed, kMasterSeedBytes, 0}
                                    : (batch.operation == Operation::kDecaps ? batch.keys : batch.inputs);
  for (const Column<const u8>& column : {written, read}) {
    for (size_t i = 0; i < batch.count; i++) {
      const Bytes record(column[i], column.size);
      for (const Bytes part : {record.first(kTellingBytes), record.last(kTellingBytes)}) {
        const bool erased = std::ranges::count(part, 0) == kTellingBytes;
        if (!erased && emulated_device(0).contains(part)) return true;
      }
    }
  }
  return false;
}

void require_no_secret_left(const SchemeEntry& scheme, Backend backend) {
  constexpr size_t kCount = 3;
  CAPTURE(scheme.name, name_of(backend));
  const Records records(scheme, kCount, kCount);
  const MasterSeed master;
  const std::vector<u8> keygen_seeds = seeded_bytes(kCount * scheme.key_seed_bytes, 1);
  const std::vector<u8> encaps_seeds = seeded_bytes(kCount * scheme.encaps_seed_bytes, 2);
  Engine engine(scheme, backend, {.streams = 2});
  for (const Batch& batch : {records.batch(Operation::kKeygen, Seeds::given(keygen_seeds)),
                             records.batch(Operation::kEncaps, master),
                             records.batch(Operation::kEncaps, Seeds::given(encaps_seeds)),
                             records.batch(Operation::kDecaps, master)}) {
    CAPTURE(name_of(batch.operation));
    engine.run(batch);
    REQUIRE_FALSE(device_holds_secret_of(batch));
    // The search does find what is there.
    if (batch.outputs.size != 0)
      REQUIRE(emulated_device(0).contains({batch.outputs.data, batch.outputs.size}));
  }
}

}  // namespace

TEST_CASE("gpu is the best back end that every listed device runs") {
  const SchemeEntry& scheme = find_scheme(kDefaultScheme);
  CHECK(parse_devices("all") == std::vector{0, 1, kOldDevice});
  for (const char* request : {"gpu", "auto"}) {
    CHECK(backend_for(request, scheme, kLargeJob) == Backend::kTensorCore);
    CHECK(backend_for(request, scheme, kLargeJob, {.devices = {kOldDevice}}) == Backend::kCudaCore);
    CHECK(backend_for(request, scheme, kLargeJob, {.devices = {0, kOldDevice}}) == Backend::kCudaCore);
  }
  CHECK(backend_for("gpu", scheme, 1) == Backend::kTensorCore);
  CHECK_FALSE(is_gpu(backend_for("auto", scheme, 1)));
  CHECK_FALSE(is_gpu(backend_for("auto", scheme, kLargeJob, {.devices = {3}})));
}

TEST_CASE(
    "tensor-core is refused on compute capability 7.5, and any back end on a device that is not there") {
  const SchemeEntry& scheme = find_scheme(kDefaultScheme);
  const EngineSettings with_old = {.devices = {0, kOldDevice}};
  for (const Error& error : {error_of([&] { backend_for("tensor-core", scheme, kLargeJob, with_old); }),
                             error_of([&] { Engine(scheme, Backend::kTensorCore, with_old); })}) {
    CHECK(error.kind() == ErrorKind::kUnavailable);
    CHECK(mentions(error, "needs compute capability 8.0, and GPU 2 (Emulated old GPU) has 7.5"));
  }
  CHECK(mentions(error_of([&] { backend_for("gpu", scheme, kLargeJob, {.devices = {0, 3}}); }), "no GPU 3"));
}

TEST_CASE("any list of devices gives the same bytes, and no other device is used") {
  constexpr size_t kCount = 13;
  const SchemeEntry& scheme = quick_scheme();
  const std::vector<int> devices = parse_devices(GENERATE("1", "2", "1,0", "all"));
  CAPTURE(devices);
  const auto launches_on_others = [&] {
    size_t launches = 0;
    for (const int index : parse_devices("all")) {
      if (std::ranges::count(devices, index) == 0) launches += emulated_device(index).launches;
    }
    return launches;
  };
  const size_t before = launches_on_others();
  const MasterSeed seed;
  const Records records(scheme, kCount, kCount);
  Engine engine(scheme, Backend::kCudaCore, {.streams = 2, .devices = devices});
  run_round_trips(engine, records, seed);
  require_as_portable(scheme, records, seed);
  CHECK(launches_on_others() == before);
}

TEST_CASE("a job larger than the memory allowed, or free, runs in chunks within it") {
  constexpr size_t kCount = 25;
  constexpr size_t kLimit = 48 << 10;
  const SchemeEntry& scheme = quick_scheme();
  static_assert(kCount * 2 * 1152 > kLimit, "the keys alone do not fit");
  const EmulatedDevice& device = emulated_device(kOldDevice);
  const bool crowded = GENERATE(false, true);
  const Buffer another_program = device.allocate(Memory::kDevice, crowded ? device.free_bytes() - kLimit : 0);
  const MasterSeed seed;
  const Records records(scheme, kCount, kCount);
  {
    Engine engine(scheme, Backend::kCudaCore,
                  {.streams = 2, .devices = {kOldDevice}, .gpu_memory = crowded ? 0 : kLimit});
    for (const Operation operation : kOperations) {  // an engine never gives memory back between calls
      engine.run(records.batch(operation, seed));
      CHECK(device.held_bytes - another_program.size() <= kLimit);
    }
  }
  CHECK(device.held_bytes == another_program.size());
  require_as_portable(scheme, records, seed);
}

TEST_CASE("with little shared memory, ML-KEM's pipeline gives the same bytes") {
  // The blocks take 16, 7 and 4 records at a time. Each count ends in a tile that leaves some warps idle.
  const auto [name, count] = GENERATE(table<const char*, size_t>(
      {{"ml-kem-512", 35}, {"ml-kem-768", 2}, {"ml-kem-768", 9}, {"ml-kem-768", 31}, {"ml-kem-1024", 13}}));
  CAPTURE(name, count);
  const SchemeEntry& scheme = find_scheme(name);
  const MasterSeed seed;
  const Records records(scheme, count, count);
  Engine engine(scheme, Backend::kCudaCore, {.streams = 1, .devices = {kOldDevice}});
  run_round_trips(engine, records, seed);
  require_as_portable(scheme, records, seed);
  CHECK(std::string_view(emulated_device(kOldDevice).last_kernel).ends_with("pipelined"));
}

TEST_CASE("memory too small for one record is an error with a remedy") {
  const Records records(quick_scheme(), 1, 1);
  const MasterSeed seed;
  Engine engine(quick_scheme(), Backend::kCudaCore, {.gpu_memory = 4096});
  const Error error = error_of([&] { engine.run(records.batch(Operation::kKeygen, seed)); });
  CHECK(error.kind() == ErrorKind::kUnavailable);
  CHECK(mentions(error, "use fewer streams"));
  CHECK(all_zeros(records.secret_keys));
}

TEST_CASE("columns may lie in any memory, and a second call allocates nothing") {
  constexpr size_t kCount = 5;
  const SchemeEntry& scheme = quick_scheme();
  const Memory memory = any_memory();
  const Records records = records_in(memory, scheme, GENERATE(1, 5), kCount);
  const MasterSeed seed;
  Engine engine(scheme, Backend::kTensorCore, {.streams = 2});
  run_round_trips(engine, records, MasterSeed());
  const size_t allocations = emulated_device(0).allocations;
  run_round_trips(engine, records, seed);
  CHECK(emulated_device(0).allocations == allocations);
  require_as_portable(scheme, records, seed);
}

TEST_CASE("a fault gives an error and zeros, leaves no secret, and the engine works afterwards") {
  constexpr size_t kCount = 4;
  const SchemeEntry& scheme = quick_scheme();
  const EmulatedDevice& device = emulated_device(0);
  const Memory memory = any_memory();
  const Records records = records_in(memory, scheme, kCount, kCount);
  const MasterSeed seed;
  Engine engine(scheme, Backend::kCudaCore, {.streams = kCount});
  for (const Operation operation : kOperations) {
    const Batch batch = records.batch(operation, seed);
    for (const size_t launch : {size_t{1}, kCount}) {
      CAPTURE(name_of(operation), launch);
      device.failing_launch = device.launches + launch;
      const Error error = error_of([&] { engine.run(batch); });
      CHECK(error.kind() == ErrorKind::kInternal);
      CHECK(mentions(error, "an emulated fault"));
      for (const Column<u8>& column : {batch.outputs, batch.secrets}) {
        CHECK(std::count(column[0], column[kCount], 0) == column[kCount] - column[0]);
      }
      if (memory == Memory::kPageable) CHECK_FALSE(device_holds_secret_of(batch));
      engine.run(batch);
    }
  }
  require_as_portable(scheme, records, seed);
}

TEST_CASE("the first invalid key is named across chunks and streams, and then forgotten") {
  constexpr size_t kCount = 12;
  const SchemeEntry& scheme = quick_scheme();
  const Records records = records_in(any_memory(), scheme, kCount, kCount);
  const MasterSeed seed;
  Engine engine(scheme, Backend::kCudaCore, {.streams = 2, .gpu_memory = 16 << 10});
  engine.run(records.batch(Operation::kKeygen, seed));
  check_invalid_keys(engine, records, seed, {11, 6, 5});
}

TEST_CASE("a call leaves no seed, secret key or shared secret in pinned or device memory") {
  require_no_secret_left(quick_scheme(), Backend::kTensorCore);
}

TEST_CASE("threads that stage one slice together deliver all of it, and wipe it") {
  constexpr size_t kCount = 233;
  const SchemeEntry& scheme = quick_scheme();
  const Records records(scheme, kCount, kCount);
  const MasterSeed seed;
  Engine engine(scheme, Backend::kCudaCore, {.threads = 3});
  run_round_trips(engine, records, seed);
  require_as_portable(scheme, records, seed);
  CHECK_FALSE(device_holds_secret_of(records.batch(Operation::kDecaps, seed)));
}

TEST_CASE("channels that take several slices each, the last one short, deliver and wipe them all") {
  constexpr size_t kCount = 11;
  const SchemeEntry& scheme = quick_scheme();
  const std::vector<int> devices = parse_devices(GENERATE("0", "0,1"));
  const Records records(scheme, kCount, kCount);
  const MasterSeed seed;
  Engine engine(scheme, Backend::kCudaCore,
                {.threads = 1, .streams = 2, .devices = devices, .gpu_memory = 20 << 10});
  for (const Operation operation : kOperations) {
    CAPTURE(devices, name_of(operation));
    engine.run(records.batch(operation, seed));
    REQUIRE_FALSE(device_holds_secret_of(records.batch(operation, seed)));
  }
  require_as_portable(scheme, records, seed);
}

TEST_CASE("a key is copied or erased exactly, at any size and between any alignments") {
  const auto stream = emulated_device(0).make_stream();
  for (const size_t size : {1, 11, 12, 13, 14, 15, 16, 31, 1158, 2400}) {
    for (size_t offsets = 0; offsets < 16; offsets++) {
      CAPTURE(size, offsets);
      const size_t from_start = offsets % 4;
      const size_t to_start = 16 + offsets / 4;
      std::vector<u8> from = seeded_bytes(from_start + size, 1);
      std::vector<u8> to = seeded_bytes(to_start + size + 16, 2);
      std::vector<u8> expected = to;
      KeyMove move = {.table = {.slots = 1, .public_keys = rows_in(&to[to_start], size)},
                      .slots = {},
                      .first = 0,
                      .count = 1,
                      .public_keys = rows_in(&from[from_start], size),
                      .secret_keys = {}};
      kernels::kKeyProgram.store(*stream, move);
      std::copy_n(&from[from_start], size, &expected[to_start]);
      REQUIRE(to == expected);
      move.public_keys = {};
      kernels::kKeyProgram.store(*stream, move);
      std::fill_n(&expected[to_start], size, 0);
      REQUIRE(to == expected);
    }
  }
}

TEST_CASE("no scheme leaves a secret in pinned or device memory", "[thorough]") {
  for (const SchemeEntry& scheme : all_schemes()) {
    for (const Backend backend : {Backend::kCudaCore, Backend::kTensorCore}) {
      if (scheme.has(backend)) require_no_secret_left(scheme, backend);
    }
  }
}

}  // namespace ctrugpu::test

// Cards that are unlike the ordinary one, on the emulator.
#include "base/system.hpp"
#include "engine/choice.hpp"
#include "tests/emulator/device.hpp"
#include "tests/support/round_trips.hpp"

namespace ctrugpu::test {
namespace {

constexpr u64 kEndlessJob = u64{1} << 40;

// cntr-768 with other kernels. Each is its own program to the process's memory of known answers.
template <void (*kEnqueue)(kernels::Launcher&, const kernels::Task&)>
SchemeEntry with_kernels() {
  SchemeEntry scheme = find_scheme("cntr-768");
  static kernels::Program program = *scheme.program(Backend::kTensorCore);
  program.enqueue = kEnqueue;
  scheme.gpu[static_cast<size_t>(Backend::kTensorCore)] = &program;
  return scheme;
}

void enqueue_rightly(kernels::Launcher& launcher, const kernels::Task& task) {
  find_scheme("cntr-768").program(Backend::kTensorCore)->enqueue(launcher, task);
}

// Device 1, which has two multiprocessors, spoils the start of a column.
template <Operation kOperation, Column<u8> Batch::* kColumn>
void enqueue_wrongly(kernels::Launcher& launcher, const kernels::Task& task) {
  enqueue_rightly(launcher, task);
  if (task.batch.operation == kOperation && launcher.multiprocessors() == 2)
    launcher.fill((task.batch.*kColumn).data, 0xff, 4);
}

size_t largest_launch = 0;
void only_count(kernels::Launcher& /*launcher*/, const kernels::Task& task) {
  largest_launch = std::max(largest_launch, task.batch.count);
}

}  // namespace

TEST_CASE("code for 7.5 on a newer card gets cuda-core, and tensor-core says how to build for it") {
  const SchemeEntry& scheme = find_scheme("cntr-768");
  const int own = emulated_device(1).code_capability.exchange(75);
  const Backend best = choose_backend("gpu", scheme, {1});
  const auto reason = why_unavailable(Backend::kTensorCore, 1);
  emulated_device(1).code_capability = own;
  CHECK(best == Backend::kCudaCore);
  CHECK(reason.value_or("").find("is for 7.5; build again") != std::string::npos);
  CHECK(choose_backend("gpu", scheme, {1}) == Backend::kTensorCore);
}

TEST_CASE("a known answer is checked once in a process") {
  const SchemeEntry scheme = with_kernels<enqueue_rightly>();
  const auto launches_to_open = [&] {
    const size_t before = emulated_device(0).launches;
    CHECK(Dispatcher(scheme, "gpu").gpu() != nullptr);
    return emulated_device(0).launches - before;
  };
  CHECK(launches_to_open() != 0);
  CHECK(launches_to_open() == 0);
}

TEST_CASE("a wrong known answer is an error that names the card, and auto stays on the CPU") {
  for (const SchemeEntry& scheme : {with_kernels<enqueue_wrongly<Operation::kKeygen, &Batch::outputs>>(),
                                    with_kernels<enqueue_wrongly<Operation::kEncaps, &Batch::outputs>>(),
                                    with_kernels<enqueue_wrongly<Operation::kDecaps, &Batch::secrets>>()}) {
    for (const std::vector<int>& devices : {std::vector{0, 1}, std::vector{1}}) {
      const Error error = error_of([&] { Dispatcher(scheme, "gpu", {.devices = devices}); });
      CHECK(error.kind() == ErrorKind::kInternal);
      CHECK(mentions(error, "GPU 1 (Emulated GPU) gave a wrong known answer for cntr-768 on tensor-core"));

      Dispatcher automatic(scheme, "auto", {.devices = devices});
      CHECK_FALSE(is_gpu(automatic.expect(Operation::kKeygen, kEndlessJob)));
      CHECK(mentions(error_of([&] { automatic.place(Dispatcher::Need::kGpu, [](Engine&) {}); }),
                     "wrong known answer"));
    }
    CHECK(Dispatcher(scheme, "auto").expect(Operation::kKeygen, kEndlessJob) == Backend::kTensorCore);
  }
}

TEST_CASE("a card with a watchdog gets short launches, on a caller's stream too") {
  constexpr size_t kCount = 10000;
  const SchemeEntry scheme = with_kernels<only_count>();
  const int device = GENERATE(0, 1);
  const gpu::DeviceInfo& info = emulated_device(device).info();
  const size_t expected = info.has_watchdog ? gpu::kWatchedRecords * info.multiprocessors : kCount;
  REQUIRE(info.has_watchdog == (device == 1));
  const Records records(scheme, 1, kCount, [&](size_t size) {
    return emulated_device(device).allocate(gpu::Memory::kDevice, size);
  });
  const MasterSeed seed;
  const Request call = records.batch(Operation::kEncaps, seed);
  Engine engine(scheme, Backend::kTensorCore, {.devices = {device}});
  largest_launch = 0;
  engine.run(call);
  CHECK(std::exchange(largest_launch, 0) == expected);
  engine.queue(call, gpu::Locations(call), nullptr);
  engine.wait_for_queue();
  CHECK(largest_launch == expected);
}

TEST_CASE("on a card with a watchdog, the streams share the limit on records") {
  constexpr size_t kStreams = 4;
  const SchemeEntry scheme = with_kernels<only_count>();
  const Records records(scheme, 1, 10000,
                        [](size_t size) { return emulated_device(1).allocate(gpu::Memory::kDevice, size); });
  Engine engine(scheme, Backend::kTensorCore, {.streams = kStreams, .devices = {1}});
  const MasterSeed seed;
  largest_launch = 0;
  engine.run(records.batch(Operation::kEncaps, seed));
  CHECK(largest_launch == gpu::kWatchedRecords * emulated_device(1).info().multiprocessors / kStreams);
}

TEST_CASE("launches that the driver holds back are flushed before any wait") {
  const EmulatedDevice& device = emulated_device(GENERATE(0, 1));
  const SchemeEntry& scheme = find_scheme("cntr-768");
  Engine engine(scheme, Backend::kTensorCore, {.threads = 1, .streams = 3, .devices = {device.info().index}});
  const Records records(scheme, 3, 3, [&](size_t size) { return engine.allocate(size); });
  const MasterSeed seed;
  device.unflushed_streams = device.waits_beside_unflushed = 0;
  engine.run(records.batch(Operation::kKeygen, seed));
  engine.run(records.batch(Operation::kEncaps, seed));
  CHECK((device.waits_beside_unflushed == 0) == device.info().holds_launches_back);
}

TEST_CASE("a refusal of pinned memory shrinks the slices, and changes no byte") {
  constexpr size_t kCount = 12;
  const SchemeEntry& scheme = find_scheme("cntr-768");
  const Records found(scheme, kCount, kCount);
  const Records expected(scheme, kCount, kCount);
  const MasterSeed seed;
  Engine(scheme, Backend::kPortable, {}).run(expected.batch(Operation::kKeygen, seed));

  Dispatcher dispatcher(scheme, "gpu");
  emulated_device(0).max_pinned_block = 4 * (scheme.public_key_bytes + scheme.secret_key_bytes);
  CHECK_NOTHROW(dispatcher.run(found.batch(Operation::kKeygen, seed)));
  CHECK_NOTHROW(dispatcher.allocate(1 << 20));
  emulated_device(0).max_pinned_block = ~size_t{0};
  CHECK(std::ranges::equal(found.secret_keys.bytes(), expected.secret_keys.bytes()));
}

TEST_CASE("a GPU that shares the host's memory has what the host could free") {
  gpu::DeviceInfo info = emulated_device(0).info();
  info.memory_bytes = 1000;
  CHECK(EmulatedDevice(info).free_bytes() == 1000);
  info.shares_host_memory = true;
  CHECK(EmulatedDevice(info).free_bytes() > available_host_bytes() / 2);
}

}  // namespace ctrugpu::test

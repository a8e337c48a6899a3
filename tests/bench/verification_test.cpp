// Faulty kernels on the emulated GPU must not get a rate.
#include "app/bench/results/session.hpp"
#include "app/bench/workloads/kem_workload.hpp"
#include "capi/handle.hpp"
#include "engine/choice.hpp"
#include "tests/emulator/earlier_work.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::bench {
namespace {

constexpr size_t kRecords = 12;

struct Fault {
  Operation operation = Operation::kKeygen;
  Column<u8> Batch::* column = nullptr;  // null for none
  size_t record = 0;
  int idle_from_call = 0;  // counted from 1; 0 for never
  bool repeats = false;    // every record is a copy of the first
  bool while_opening = false;
};

Fault fault;

// The emulator's device memory is the host's, so portable can stand in for the kernels.
void enqueue_faulty(kernels::Launcher& launcher, const kernels::Task& task) {
  const Batch& batch = task.batch;
  const bool chosen = batch.operation == fault.operation;
  if (chosen && fault.idle_from_call == 1) return;
  if (chosen && fault.idle_from_call > 1) fault.idle_from_call--;
  test::run_earlier_work(launcher);
  const CpuKem& kem = *find_scheme("ctru-768").cpu_kem(Backend::kPortable);
  std::array{kem.keygen, kem.encaps, kem.decaps}[static_cast<size_t>(batch.operation)](batch);
  for (size_t i = 1; chosen && fault.repeats && i < batch.count; i++) {
    for (const Column<u8>& column : {batch.outputs, batch.secrets})
      std::copy_n(column[0], column.size, column[i]);
  }
  if (!chosen || fault.column == nullptr || fault.record - batch.first >= batch.count) return;
  const Column<u8>& column = batch.*fault.column;
  column[fault.record - batch.first][column.size - 1] ^= 1;
}

std::vector<Result> results_under(const Fault& injected, const char* mode, const char* keys = "distinct") {
  fault = injected;
  // The process remembers a wrong known answer by its program.
  static const kernels::Program later = {[](Operation, size_t) { return size_t{0}; }, enqueue_faulty, {}, {}};
  static const kernels::Program at_once = later;
  SchemeEntry scheme = find_scheme("ctru-768");
  scheme.gpu[static_cast<size_t>(Backend::kCudaCore)] = injected.while_opening ? &at_once : &later;
  Suite suite = {.field = "scheme", .workloads = {}, .scored = {}};
  suite.workloads.push_back(
      make_kem_workload(scheme, [&](const Point& point, const ctrugpu_options& options) {
        const EngineSettings settings = {.threads = options.threads, .streams = options.streams};
        if (!injected.while_opening) fault = {};
        const auto dispatcher = std::make_shared<Dispatcher>(scheme, name_of(point.backend), settings);
        fault = injected;
        return std::make_shared<ctrugpu_kem>(ctrugpu_kem{dispatcher});
      }));
  Preset preset;
  preset.seconds = 1e-6;  // one call to warm up
  Sweep& sweep = preset.sweeps.emplace_back();
  sweep.operations.emplace_back(name_of(injected.operation));
  sweep.backends = {"cuda-core"};
  sweep.modes = {mode};
  sweep.keys = {keys};
  sweep.batches = {kRecords};
  sweep.streams = {1};
  return run_suite(suite, preset, {0}).results;
}

TEST_CASE("a wrong bit in the first or last record is found") {
  const char* mode = GENERATE("host", "device", "pageable");
  const char* keys = std::string_view(mode) == "host" ? "resident" : "distinct";
  for (const Operation operation : kOperations) {
    CAPTURE(mode, keys, name_of(operation));
    CHECK(results_under({operation}, mode, keys).at(0).verified());
    // A secret key ends in its rejection secret, which only a known seed can check.
    CHECK(results_under({operation, &Batch::secrets, 0}, mode, keys).at(0).mismatch ==
          (operation == Operation::kKeygen ? "from given seeds, its bytes differ from portable's"
                                           : "record 1 differs from portable"));
    if (operation == Operation::kDecaps) continue;
    CHECK(results_under({operation, &Batch::outputs, kRecords - 1}, mode, keys).at(0).mismatch ==
          "record 12 differs from portable");
  }
}

TEST_CASE("one good key pair does not pass for a batch") {
  CHECK(results_under({.repeats = true}, "device").at(0).mismatch == "record 3 repeats an earlier one");
}

TEST_CASE("a wrong known answer is a result with no rate") {
  const Result result = results_under({.repeats = true, .while_opening = true}, "device").at(0);
  CHECK(result.mismatch.find("gave a wrong known answer") != std::string::npos);
}

TEST_CASE("decaps is checked in every record") {
  const char* mode = GENERATE("host", "device");
  CHECK(results_under({Operation::kDecaps, &Batch::secrets, 1}, mode).at(0).mismatch ==
        "decaps and encaps disagree in record 2");
}

TEST_CASE("outputs left by the warm-up do not pass for timed ones") {
  for (const Operation operation : kOperations) {
    CHECK_FALSE(results_under({.operation = operation, .idle_from_call = 2}, "device").at(0).verified());
  }
}

}  // namespace
}  // namespace ctrugpu::bench

// Every primitive against the schoolbook, through the harness. The GPU is the emulator.
#include <algorithm>

#include "app/bench/report/tables.hpp"
#include "app/bench/results/session.hpp"
#include "app/bench/workloads/primitive_workload.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::bench {
namespace {

using primitives::Primitive;

bool is_matrix(const Primitive& primitive) {
  return primitive.size.find('x') != std::string::npos;
}

const Primitive& first_of(std::string_view workload) {
  return *std::ranges::find(primitives::all_primitives(), workload, &Primitive::workload);
}

// Preparing a point runs it once and checks every output.
void check_point(const Workload& workload, const Primitive& primitive, Point point, Workspace& workspace) {
  point.subject = primitive.workload;
  point.size = primitive.size;
  point.operation = primitive.operation;
  if (is_gpu(point.backend)) point.streams = std::max(point.streams, 1U);
  INFO(describe(point));
  CHECK_NOTHROW(workload.prepare(point, workspace.claim(point, workload.buffer_sizes(point)), workspace));
}

Point point_on(Backend backend, Keys keys, size_t batch) {
  Point point;
  point.backend = backend;
  point.mode = is_gpu(backend) ? Mode::kDevice : Mode::kHost;
  point.keys = keys;
  point.batch = batch;
  return point;
}

// Gives the number of primitives that had any of the back ends.
int check_polynomials(std::initializer_list<Backend> backends) {
  constexpr size_t kRecords = 9;  // more than there are samples, or warps on the emulator
  Workspace workspace({0});
  int checked = 0;
  for (const Primitive& primitive : primitives::all_primitives()) {
    if (is_matrix(primitive) || !primitive.has(*backends.begin())) continue;
    checked++;
    const auto workload = make_primitive_workload({&primitive, 1});
    for (const Keys keys : {Keys::kDistinct, Keys::kShared}) {
      for (const Backend backend : backends) {
        if (primitive.has(backend) && (keys == Keys::kDistinct || primitive.key_bytes != 0)) {
          check_point(*workload, primitive, point_on(backend, keys, kRecords), workspace);
        }
      }
    }
  }
  return checked;
}

void check_vectors(Backend backend, int primitives = 18) {
  if (const auto reason = why_unavailable(backend)) return test::skip(*reason);
  CHECK(check_polynomials({backend}) == primitives);
}

Report run_briefly(const Suite& suite, const Sweep& sweep) {
  Preset preset;
  preset.seconds = 1e-6;
  preset.sweeps = {sweep};
  return run_suite(suite, preset, {0});
}

TEST_CASE("polynomial primitives match the schoolbook on portable and both GPU back ends", "[everyday]") {
  CHECK(check_polynomials({Backend::kPortable, Backend::kCudaCore, Backend::kTensorCore}) == 29);
}

TEST_CASE("primitives match the schoolbook on avx2", "[avx2]") {
  check_vectors(Backend::kAvx2);
}

TEST_CASE("primitives match the schoolbook on avx512", "[avx512]") {
  check_vectors(Backend::kAvx512);
}

TEST_CASE("ring products match the schoolbook on amx", "[amx]") {
  check_vectors(Backend::kAmx, 3);
}

TEST_CASE("matrix products match the schoolbook", "[matrices]") {
  Workspace workspace({0});
  for (const Primitive& primitive : primitives::all_primitives()) {
    // The other two sizes run the code of 570x570.
    if (primitive.size != "570x512" && primitive.size != "560x550") continue;
    const auto workload = make_primitive_workload({&primitive, 1});
    const Keys keys = primitive.size == "570x512" ? Keys::kShared : Keys::kDistinct;
    for (const Backend backend : {Backend::kPortable, Backend::kCudaCore, Backend::kTensorCore}) {
      check_point(*workload, primitive, point_on(backend, keys, backend == Backend::kCudaCore ? 1 : 2),
                  workspace);
    }
  }
}

TEST_CASE("threads, streams and GPUs divide any batch of primitives", "[everyday]") {
  const Primitive& primitive = first_of("cyclic");
  const auto workload = make_primitive_workload({&primitive, 1});
  Workspace workspace({0, 1});
  for (const Backend backend : {Backend::kPortable, Backend::kTensorCore}) {
    for (const Keys keys : {Keys::kDistinct, Keys::kShared}) {
      for (const size_t batch : {1, 2, 50}) {
        Point point = point_on(backend, keys, batch);
        point.mode = Mode::kHost;
        point.threads = 3;
        point.streams = is_gpu(backend) ? 2 : 0;
        check_point(*workload, primitive, point, workspace);
      }
    }
  }
}

TEST_CASE("one wrong bit in any record denies a primitive its rate", "[everyday]") {
  static size_t wrong_record = 0;
  Primitive faulty = first_of("cyclic");
  faulty.cpu[0] = [](const primitives::Call& call) {
    const Primitive& sound = first_of("cyclic");
    sound.function(Backend::kPortable)(call);
    call.outputs[(wrong_record + 1) * sound.output_bytes - 1] ^= 1;
  };
  Suite suite = {.field = "workload", .workloads = {}, .scored = {}};
  suite.workloads.push_back(make_primitive_workload({&faulty, 1}));
  Sweep sweep;
  sweep.backends = {"portable"};
  sweep.batches = {20};
  sweep.threads = {1};
  for (const size_t record : {0, 6, 7, 19}) {
    wrong_record = record;
    const Report report = run_briefly(suite, sweep);
    REQUIRE(report.results.size() == 1);
    CHECK(report.results[0].mismatch ==
          "record " + std::to_string(record + 1) + " differs from the schoolbook result");
    CHECK(report.results[0].timing.calls == 0);
  }
}

TEST_CASE("speed-ups and rates stand beside the published ones", "[everyday]") {
  Report report;
  report.field = "workload";
  const auto add = [&](const char* subject, const char* size, Backend backend, Keys keys, double rate) {
    Result& result = report.results.emplace_back();
    result.point = point_on(backend, keys, 1);
    result.point.subject = subject;
    result.point.size = size;
    result.point.operation = "multiply";
    result.timing.samples = {rate};
    result.rate = rate;
  };
  add("frodo-ii", "570x570", Backend::kCudaCore, Keys::kDistinct, 100);
  add("frodo-ii", "570x570", Backend::kTensorCore, Keys::kDistinct, 450);
  add("cyclic", "1024", Backend::kTensorCore, Keys::kShared, 9e6);
  add("ctru-prime-product", "761", Backend::kPortable, Keys::kDistinct, 10);
  add("ctru-prime-product", "761", Backend::kCudaCore, Keys::kDistinct, 5000);

  std::vector<std::string> rows;
  const Table table = published_table(report);
  for (const Grid::Section& section : table.grid.sections()) {
    for (const auto& row : section.rows) rows.push_back(row[0] + "|" + row[2] + "|" + row[3] + "|" + row[4]);
  }
  std::ranges::sort(rows);
  CHECK(rows == std::vector<std::string>{"ctru-prime-product 761|portable|500x|256x",
                                         "cyclic 1024||9.00 M|4.55 M",
                                         "frodo-ii 570x570|cuda-core|4.50x|2.54x, 3.07x"});
  CHECK(closing_table(report).find("RTX 3060 Ti") != std::string::npos);
}

TEST_CASE("every built-in preset has every workload, and --workload keeps its batches", "[everyday]") {
  const Suite suite = primitive_suite();
  for (const char* name : {"quick", "standard", "full", "papers"}) {
    Preset preset = load_preset(name, suite.field);
    CHECK(make_plan(suite, preset, {0}).parts.size() == suite.workloads.size());
    Sweep flags;
    flags.subjects = {"Frodo-II"};
    override_preset(preset, flags, std::nullopt);
    const Plan plan = make_plan(suite, preset, {0});
    REQUIRE(plan.parts.size() == 1);
    CHECK(std::ranges::max(plan.parts[0].points, {}, &Point::batch).batch <= 1024);
  }
}

}  // namespace
}  // namespace ctrugpu::bench

// The harness on a made-up workload, and what it concludes from made-up results.
#include "app/bench/results/session.hpp"

#include <algorithm>
#include <thread>

#include "app/bench/measure/statistics.hpp"
#include "app/bench/results/best.hpp"
#include "app/bench/results/references.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::bench {
namespace {

struct Script {
  std::chrono::microseconds call_time{200};
  std::chrono::microseconds record_time{0};
  size_t wrong_batch = 0;
  size_t good_trials = SIZE_MAX;
  size_t faulty_batch = 0;
  double score_seconds = 0;
  double sustain_seconds = 0;
  std::vector<size_t> prepared;  // batches, in order
  std::string events;            // of the last trial: r(un), p(oison), v(erify), without repeats
};

class ScriptedTrial final : public Trial {
 public:
  ScriptedTrial(Script& script, size_t batch) : script_(script), batch_(batch) {
    script.prepared.push_back(batch);
    script.events.clear();
  }
  void run() override {
    note('r');
    if (batch_ == script_.faulty_batch) throw Error(ErrorKind::kInternal, "the GPU fell off the bus");
    std::this_thread::sleep_for(script_.call_time + batch_ * script_.record_time);
  }
  void run_copies_only() override { FAIL("a CPU makes no copies"); }
  void poison() override { note('p'); }
  void verify() override {
    note('v');
    if (batch_ == script_.wrong_batch || script_.prepared.size() > script_.good_trials)
      throw Mismatch("record 7 differs");
  }

 private:
  void note(char event) {
    if (!script_.events.ends_with(event)) script_.events += event;
  }

  Script& script_;
  size_t batch_;
};

class ScriptedWorkload final : public Workload {
 public:
  explicit ScriptedWorkload(Script& script) : script_(script) {}
  [[nodiscard]] std::string_view name() const override { return "scripted"; }
  [[nodiscard]] std::vector<Task> tasks() const override { return {{"8", "multiply"}}; }
  [[nodiscard]] bool has(Backend backend) const override { return backend == Backend::kPortable; }
  [[nodiscard]] std::vector<size_t> buffer_sizes(const Point& point) const override {
    return {16 * point.batch};
  }
  [[nodiscard]] std::unique_ptr<Trial> prepare(const Point& point, std::span<const MutableBytes> buffers,
                                               Workspace& /*workspace*/) const override {
    CHECK(buffers[0].size() == 16 * point.batch);
    return std::make_unique<ScriptedTrial>(script_, point.batch);
  }

 private:
  Script& script_;
};

Report run_script(Script& script, std::vector<u64> batches, double longest_call = 0,
                  const Observer& observer = {}) {
  Suite suite = {.field = "workload", .workloads = {}, .scored = {"scripted"}};
  suite.workloads.push_back(std::make_unique<ScriptedWorkload>(script));
  Preset preset;
  preset.built_in = true;
  preset.seconds = 0.002;
  preset.score_seconds = script.score_seconds;
  preset.sustain_seconds = script.sustain_seconds;
  preset.longest_call_seconds = longest_call;
  Sweep& sweep = preset.sweeps.emplace_back();
  sweep.backends = {"cpu"};
  sweep.batches = std::move(batches);
  return run_suite(suite, preset, {0}, observer);
}

TEST_CASE("a sweep's winner is measured again, and that figure is scored") {
  Script script;
  u64 left = 1;
  const Report report =
      run_script(script, {100'000, 1, 1}, 0, {.progress = [&](u64 done, u64 total) { left = total - done; }});
  CHECK(script.prepared == std::vector<size_t>{1, 100'000, 100'000});
  CHECK(script.events == "rprv");
  CHECK(left == 0);
  REQUIRE(report.results.size() == 2);
  CHECK_FALSE(report.results[0].sweep_rate);
  CHECK(report.results[1].sweep_rate);
  REQUIRE(report.scores.size() == 1);
  CHECK(std::abs(report.scores[0].value / report.results[1].rate - 1) < 1e-9);
}

TEST_CASE("a mismatch leaves no rate and no score") {
  Script script;
  script.wrong_batch = 2;
  const Report report = run_script(script, {1, 2});
  CHECK(report.results.at(1).mismatch == "record 7 differs");
  CHECK(report.results.at(1).timing.samples.empty());
  CHECK(best_results(report).at(0)->point.batch == 1);
  CHECK(report.scores.empty());
}

TEST_CASE("points that are too large or too slow are skipped with the reason") {
  Script script;
  CHECK(run_script(script, {1, kMaxBatch}).skipped.at(0).reason.find("host memory") != std::string::npos);

  script.record_time = std::chrono::microseconds(100);
  const Report report = run_script(script, {64, 100'000}, 0.001);
  CHECK(report.results.at(0).point.batch == 64);
  CHECK(report.skipped.at(0).reason.find("too slow") != std::string::npos);
  CHECK(std::ranges::count(script.prepared, 100'000) == 0);
}

TEST_CASE("an interrupted run keeps its finished points") {
  Script script;
  const Report report =
      run_script(script, {1, 2, 3}, 0, {.interrupted = [&] { return script.prepared.size() == 2; }});
  CHECK(report.partial);
  CHECK(report.results.size() == 1);
  CHECK(report.scores.empty());
}

TEST_CASE("a fault keeps the finished points, and is thrown if there are none") {
  Script script;
  script.faulty_batch = 2;
  const Report report = run_script(script, {1, 2, 3});
  CHECK(report.partial);
  CHECK(report.fault == "the GPU fell off the bus");
  CHECK(report.results.size() == 1);
  CHECK(report.scores.empty());
  CHECK_THROWS_AS(run_script(script, {2, 3}), Error);
}

TEST_CASE("a scored rate is sampled for the whole of score_seconds, even if it is alone in its sweep") {
  Script script;
  script.score_seconds = 0.1;
  const Report report = run_script(script, {1});
  CHECK(script.prepared == std::vector<size_t>{1, 1});
  CHECK(report.seconds >= 0.1);
  for (const char* name : {"quick", "standard"}) {
    const Preset preset = load_preset(name, "scheme");
    CHECK(preset.score_seconds > 0);
    CHECK(preset.power_subjects == kem_suite().scored);
  }
}

TEST_CASE("a hold checks every turn, and keeps the rounds before a fault or an interruption") {
  Script script;
  script.sustain_seconds = 0.05;
  const Sustained whole = run_script(script, {1}).sustained.value_or(Sustained{});
  CHECK(whole.rounds.size() == script.prepared.size() - 1);
  CHECK(whole.rounds.back().end >= 0.049);
  CHECK(script.events == "rprv");

  script.prepared.clear();
  script.good_trials = 2;
  const Report wrong = run_script(script, {1});
  CHECK(wrong.results.at(0).mismatch == "record 7 differs, in round 2 of the sustained load");
  CHECK(wrong.sustained.value_or(Sustained{}).rounds.size() == 1);

  script.prepared.clear();
  const Report stopped =
      run_script(script, {1}, 0, {.interrupted = [&] { return script.prepared.size() == 3; }});
  CHECK(stopped.partial);
  CHECK(stopped.sustained.value_or(Sustained{}).rounds.size() == 1);
}

TEST_CASE("the ends of a hold are a minute each, or a third of a short one") {
  Sustained sustained;
  for (int i = 1; i <= 30; i++) sustained.rounds.push_back({20.0 * i, 100.0 - i, {}});
  const auto ends = [&] {
    const Ends found = ends_of(sustained).value_or(Ends{});
    return std::tuple(found.seconds, found.first, found.last);
  };
  CHECK(ends() == std::tuple(60, 98, 71));
  CHECK_FALSE(ends_of(sustained, &Readings::watts));
  sustained.rounds.resize(6);
  CHECK(ends() == std::tuple(40, 98.5, 94.5));
}

TEST_CASE("a back end from a flag takes the batch sizes of its own kind") {
  Preset preset = load_preset("quick", "scheme");
  Sweep flags;
  flags.backends = {"Portable"};
  override_preset(preset, flags, std::nullopt);
  CHECK(preset.modified);
  REQUIRE(preset.sweeps.size() == 2);
  for (const Sweep& sweep : preset.sweeps) CHECK(sweep.batches.front() == 64);
}

TEST_CASE("every built-in preset makes a plan") {
  const Suite suite = kem_suite();
  for (const char* name : {"quick", "standard", "full", "papers", "sustained"}) {
    CHECK_FALSE(make_plan(suite, load_preset(name, suite.field), {0}).parts.empty());
  }
}

Result& add_result(Report& report, std::string subject, Backend backend, size_t batch, unsigned threads,
                   double rate) {
  Result& result = report.results.emplace_back();
  result.point = {.subject = std::move(subject),
                  .size = "",
                  .operation = "encaps",
                  .backend = backend,
                  .batch = batch,
                  .threads = threads};
  result.rate = rate;
  return result;
}

TEST_CASE("a winner stays the winner when its second figure is lower") {
  Report report;
  add_result(report, "ctru-768", Backend::kAvx2, 1, 1, 95);
  add_result(report, "ctru-768", Backend::kAvx2, 2, 1, 90).sweep_rate = 100;
  CHECK(best_results(report).at(0)->rate == 90);
}

TEST_CASE("a speed-up over the CPU needs all its cores") {
  Report report;
  report.machine.host.cores = 8;
  add_result(report, "ctru-768", Backend::kTensorCore, 64, 1, 1000);
  add_result(report, "ctru-768", Backend::kPortable, 64, 1, 2);
  add_result(report, "ctru-768", Backend::kAvx2, 64, 1, 10);
  CHECK(baselines_of(report, report.results[0]).cpu == nullptr);
  add_result(report, "ctru-768", Backend::kPortable, 64, 8, 16);
  add_result(report, "ctru-768", Backend::kAvx2, 64, 8, 80);
  const Baselines baselines = baselines_of(report, report.results[0]);
  CHECK(baselines.cpu->rate == 80);
  CHECK(baselines.portable->rate == 2);
}

TEST_CASE("the crossover is where the GPU gets ahead for good") {
  Report report;
  for (const auto& [batch, gpu, cpu] :
       {std::tuple(1, 20, 10), {4, 30, 40}, {16, 39, 35}, {64, 90, 50}, {256, 99, 50}}) {
    add_result(report, "ctru-768", Backend::kCudaCore, batch, 1, gpu);
    add_result(report, "ctru-768", Backend::kAvx2, batch, 1, cpu);
  }
  CHECK(crossovers(report).at(0).batch == 64U);
  report.results.back().rate = 100;
  CHECK_FALSE(crossovers(report).at(0).batch);
}

TEST_CASE("comparisons lead with ML-KEM of the same category and place") {
  Report report;
  add_result(report, "ctru-prime-1277", Backend::kTensorCore, 64, 1, 900);
  add_result(report, "ml-kem-768", Backend::kCudaCore, 64, 1, 500);
  add_result(report, "ml-kem-1024", Backend::kCudaCore, 64, 1, 300);
  add_result(report, "ml-kem-1024", Backend::kCudaCore, 64, 1, 400).point.mode = Mode::kDevice;
  const std::vector<Comparison> all = comparisons(report);
  REQUIRE(all.size() > 1);
  CHECK(all[0].reference.kind == "same-run");
  CHECK(all[0].reference.subject == "ml-kem-1024");
  CHECK(all[0].rate == 300);
  for (const Comparison& each : std::span(all).subspan(1)) {
    CHECK(each.reference.kind != "same-run");
    CHECK(each.reference.name != "mlkem-native");  // a figure for one CPU thread
  }
}

TEST_CASE("no scheme is compared with Kyber of another security category") {
  Report report;
  for (const SchemeEntry& scheme : all_schemes())
    add_result(report, std::string(scheme.name), Backend::kCudaCore, 64, 1, 1);
  size_t with_openpqc = 0;
  for (const Comparison& each : comparisons(report)) {
    const std::string theirs = each.reference.subject == "kyber-768" ? "ml-kem-768" : each.reference.subject;
    CHECK(scheme_named(theirs)->category == scheme_named(each.result->point.subject)->category);
    if (each.reference.name == "OpenPQC" && each.result->point.subject == "ctru-prime-761") with_openpqc++;
  }
  CHECK(with_openpqc == 3);
}

TEST_CASE("a published figure is set against ours only under its own conditions") {
  Report report;
  add_result(report, "ml-kem-768", Backend::kCudaCore, 1'000'000, 1, 5).point.mode = Mode::kDevice;
  add_result(report, "ml-kem-768", Backend::kCudaCore, 64, 1, 7).point.mode = Mode::kDevice;
  add_result(report, "ctru-prime-761", Backend::kTensorCore, 64, 1, 9).point.mode = Mode::kDevice;
  add_result(report, "ctru-prime-761", Backend::kTensorCore, 64, 1, 3);
  add_result(report, "ctru-prime-761", Backend::kPortable, 64, 1, 1);
  add_result(report, "ctru-prime-761", Backend::kAvx2, 64, 1, 2);
  std::vector<std::pair<double, double>> found;
  for (const Reproduction& each : reproductions(report)) {
    if (each.result != nullptr) found.emplace_back(each.figure->rates.at(each.operation), each.result->rate);
  }
  CHECK(found == decltype(found){{2'530'000, 7},
                                 {12'100'000, 5},
                                 {9'300'000, 5},
                                 {1'880'000, 7},
                                 {976'000, 7},
                                 {2'745'392, 3},
                                 {58'954, 1}});
}

TEST_CASE("the lowest ceiling is the bound") {
  const Ceilings ceilings = {
      .permutations = 600, .mma_instructions = 1000, .upload_bytes = {}, .download_bytes = {}};
  CHECK(bound_of({6, 2}, ceilings, {})->ceiling == "keccak");
  CHECK(bound_of({6, 20}, ceilings, {})->rate == 50);
  CHECK(bound_of({6, 0}, ceilings, 70)->ceiling == "link");
  CHECK_FALSE(bound_of({6, 2}, {}, {}));
}

}  // namespace
}  // namespace ctrugpu::bench

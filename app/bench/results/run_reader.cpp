#include "app/bench/results/run_reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "app/bench/results/score.hpp"
#include "app/built_in/built_in.hpp"
#include "app/text/json_fields.hpp"

namespace ctrugpu::bench {
namespace {

// Ranking takes time in proportion to results times sweeps. No suite has this many sweeps.
constexpr size_t kMaxSweeps = 1'000;

// Allows for the rounding in a file.
bool differs(double claimed, double computed) {
  return std::abs(claimed / computed - 1) > 1e-4;
}

void require_comparable(const Run& first, const Run& run) {
  const Report& a = first.report;
  const Report& b = run.report;
  const auto refuse = [&](std::string_view what, auto ours, auto theirs, std::string_view advice) {
    throw Error(ErrorKind::kBadInput, fmt::format("{0} {1} {2} and {3} {1} {4}; {5}", printable(first.path),
                                                  what, ours, printable(run.path), theirs, advice));
  };
  if (a.field != b.field) refuse("measures", suite_of(a.field), suite_of(b.field), "compare each kind apart");
  if (a.workload_version == b.workload_version) return;
  refuse("has workload version", a.workload_version, b.workload_version,
         "their figures include different work, so measure both with one release of ctrugpu");
}

}  // namespace

std::string letter_of(size_t run) {
  constexpr size_t kLetters = 26;
  const auto letter = [](size_t index) { return std::string(1, static_cast<char>('A' + index)); };
  return (run < kLetters ? "" : letter(run / kLetters - 1)) + letter(run % kLetters);
}

std::string name_of(const Run& run) {
  if (!run.report.label.empty()) return run.report.label;
  return (run.report.machine.cards.empty() ? name_of_cpu : name_of_gpus)(run.report.machine);
}

Run parse_run(const Json& json) {
  Report report = read_report(json);
  std::set<decltype(Point().sweep())> sweeps;
  for (Result& result : report.results) {
    sweeps.insert(result.point.sweep());
    if (!result.verified()) continue;
    const double claimed = std::exchange(result.rate, median(result.timing.samples));
    report.edited = report.edited || differs(claimed, result.rate);
  }
  if (sweeps.size() > kMaxSweeps)
    refuse_field("results", fmt::format("at most {} sweeps among them", with_commas(kMaxSweeps)));
  const std::vector<Score> claimed = report.scores;
  derive_figures(report, report.field == "scheme" ? kem_suite() : Suite{});
  for (const Score& score : claimed) {
    const Score* computed = score_in(report, score.place);
    report.edited = report.edited || computed == nullptr || differs(score.value, computed->value);
  }
  return {"", std::move(report)};
}

std::vector<Run> read_runs(const std::vector<std::string>& paths, bool with_stored) {
  if (const size_t count = paths.size(); count > kMaxRuns)
    throw Error(ErrorKind::kUsage, fmt::format("expected at most {} files, found {}", kMaxRuns, count));
  std::vector<Run> runs;
  for (const std::string& path : paths) {
    read_json_file(path, [&](const Json& json) { runs.push_back(parse_run(json)); });
    runs.back().path = path;
    require_comparable(runs.front(), runs.back());
  }
  for (const BuiltInFile& file : built_in_files()) {
    if (!with_stored || !file.path.starts_with("presets/results/")) continue;
    Run run = {std::string(file.path), parse_run(parse_json(file.text)).report, true};
    if (run.report.field != (runs.empty() ? "scheme" : runs.front().report.field)) continue;
    run.report.label = name_of(run) + " (stored)";
    runs.push_back(std::move(run));
    require_comparable(runs.front(), runs.back());
  }
  return runs;
}

}  // namespace ctrugpu::bench

#include "app/bench/results/score.hpp"

#include <algorithm>

namespace ctrugpu::bench {
namespace {

constexpr double kMaxIntervalWidth = 0.1;
// A mean of nine would hide one point that swings by this much.
constexpr double kMaxSpread = 0.25;
constexpr size_t kMinLinkBatch = 65'536;  // smaller batches do not fill the link

std::string why_unscored(const Report& report, const Suite& suite) {
  if (!std::ranges::all_of(report.results, &Result::verified)) return "outputs differed from the reference";
  if (report.partial) return "the run was interrupted";
  if (suite.scored.empty()) return "these workloads have none";
  if (report.sustained || report.preset.sustain_seconds > 0) return "this preset measures change over time";
  if (!report.preset.built_in || report.preset.modified) return "flags or a file changed the preset";
  if (report.preset.name == "papers") return "this preset keeps to others' settings";
  return "";
}

// Encapsulation sends keys up while about as many bytes come down, so its copies alone measure the two-way
// rate. Results of every release have timed those copies.
std::optional<double> two_way_bytes(const Report& report) {
  if (!report.ceilings.upload_bytes) return std::nullopt;
  std::vector<double> rates;
  for (const SchemeEntry& scheme : all_schemes()) {
    const Result* best = best_by(report, {Place::kGpuHost, Keys::kDistinct}, scheme.name, Operation::kEncaps);
    if (best == nullptr || !best->link_rate || best->point.batch < kMinLinkBatch) continue;
    const size_t bytes = scheme.public_key_bytes + scheme.ciphertext_bytes + scheme.shared_secret_bytes;
    rates.push_back(*best->link_rate * static_cast<double>(bytes));
  }
  return rates.empty() ? std::nullopt : std::optional(median(rates));
}

}  // namespace

bool is_wide(const Interval& interval, double value) {
  return interval.high - interval.low > kMaxIntervalWidth * value;
}

// A busy host or a hot card moves all the points together, so their errors are not assumed to cancel.
Estimate estimate_of(const std::vector<const Result*>& results) {
  std::vector<double> rates;
  std::vector<double> lows;
  std::vector<double> highs;
  bool swings = false;
  for (const Result* result : results) {
    const Interval interval = median_interval(result->timing.samples);
    rates.push_back(result->rate);
    lows.push_back(interval.low);
    highs.push_back(interval.high);
    swings = swings || spread(result->timing.samples) > kMaxSpread;
  }
  const double value = geometric_mean(rates);
  const Interval interval = {geometric_mean(lows), geometric_mean(highs)};
  return {value, interval, swings || is_wide(interval, value)};
}

std::vector<Point> scored_tasks(const Suite& suite) {
  std::vector<Point> tasks;
  for (const std::string& subject : suite.scored) {
    for (const Workload::Task& task :
         (*std::ranges::find(suite.workloads, subject, &Workload::name))->tasks())
      tasks.push_back({.subject = subject, .size = task.size, .operation = task.operation});
  }
  return tasks;
}

const Score* score_in(const Report& report, Place place) {
  const auto found = std::ranges::find(report.scores, place, &Score::place);
  return found == report.scores.end() ? nullptr : &*found;
}

void derive_figures(Report& report, const Suite& suite) {
  report.ceilings.two_way_bytes = two_way_bytes(report);
  report.scores.clear();
  report.why_no_score = why_unscored(report, suite);
  if (!report.why_no_score.empty()) return;
  for (const Place place : {Place::kGpuDevice, Place::kGpuHost, Place::kCpu}) {
    std::vector<const Result*> results;
    for (const Point& task : scored_tasks(suite))
      results.push_back(best_of(report, same_task_in(task, place)));
    if (std::ranges::count(results, nullptr) == 0) report.scores.push_back({estimate_of(results), place});
  }
  if (report.scores.empty()) report.why_no_score = "a scored workload did not run";
}

}  // namespace ctrugpu::bench

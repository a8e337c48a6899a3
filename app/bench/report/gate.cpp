// The regression gate of `compare --fail-below`.
#include <fmt/format.h>

#include "app/bench/report/compare.hpp"
#include "app/bench/results/score.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

// A single rate varies between runs by more than its own samples show, so its limit is scaled by this, for
// each of kPlaces. Runs of one card have differed by 1% on device, by 5% host to host, and by far more on the
// CPU.
constexpr std::array<double, kPlaces.size()> kSingleRateAllowance = {1, 0.85, 0.85, 0.6};

// The same rates in the baseline and in a later run.
struct Pairs {
  std::vector<const Result*> baseline;
  std::vector<const Result*> later;
};

// The ratio of the geometric means, if even the most favourable ends of their intervals leave it below
// `limit`.
std::optional<double> ratio_below(const Pairs& pairs, double limit) {
  const Estimate baseline = estimate_of(pairs.baseline);
  const Estimate later = estimate_of(pairs.later);
  if (later.interval->high / baseline.interval->low >= limit) return std::nullopt;
  return later.value / baseline.value;
}

}  // namespace

std::vector<std::string> gate_failures(std::span<const Run> runs, double min_ratio) {
  std::vector<std::string> failures;
  const std::vector<Row> rows = line_up(runs);
  for (size_t i = 0; i < runs.size(); i++) {
    if (i > 0 && runs[i].stored) continue;
    const Report& report = runs[i].report;
    const auto fail = [&](const std::string& what) {
      failures.push_back(printable(runs[i].path + ": " + what));
    };
    if (!std::ranges::all_of(report.results, &Result::verified)) fail("it has wrong outputs");
    if (report.partial) fail("it was interrupted");
    if (i == 0 && report.results.empty()) fail("it has no results");
    std::map<Place, Pairs> by_place;
    for (const Row& row : rows) {
      const Result* baseline = row.cells[0].result;
      const Result* later = row.cells[i].result;
      if (i == 0 || baseline == nullptr) continue;
      const std::string name =
          fmt::format("{} {} ({})", row.point.title(), row.point.operation, heading_of(row.point));
      if (later == nullptr) {
        fail(name + " is missing");
        continue;
      }
      const Place place = place_of(row.point);
      by_place[place].baseline.push_back(baseline);
      by_place[place].later.push_back(later);
      if (const auto ratio = ratio_below({{baseline}, {later}},
                                         min_ratio * kSingleRateAllowance[static_cast<size_t>(place)]))
        fail(fmt::format("{} is at {:.3g} of the baseline", name, *ratio));
    }
    if (by_place.size() > 1) by_place.erase(Place::kCpu);  // a noisy host must not fail a card
    for (const auto& [place, pairs] : by_place) {
      if (const auto ratio = ratio_below(pairs, min_ratio))
        fail(fmt::format("the mean rate ({}) is at {:.3g} of the baseline", caption_of(place), *ratio));
    }
  }
  return failures;
}

}  // namespace ctrugpu::bench

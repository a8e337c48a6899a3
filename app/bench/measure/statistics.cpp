#include "app/bench/measure/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ctrugpu::bench {

// The count of samples below the true median is binomial, whatever their distribution.
Interval median_interval(std::vector<double> values) {
  constexpr double kDeviations = 1.96;
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const double rank = std::floor((count + 1 - kDeviations * std::sqrt(count)) / 2);
  const size_t dropped = static_cast<size_t>(std::max(rank, 1.0)) - 1;
  return {values[dropped], values[values.size() - 1 - dropped]};
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   position - static_cast<double>(below));
}

double median(const std::vector<double>& values) {
  return quantile(values, 0.5);
}

double spread(const std::vector<double>& values) {
  return (quantile(values, 0.75) - quantile(values, 0.25)) / median(values);
}

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

std::optional<double> mean(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::string_view caption_of(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kCaptions = {"faster", "slower", "too close to call"};
  return kCaptions[static_cast<size_t>(verdict)];
}

Verdict judge(const std::vector<double>& rates, const std::vector<double>& baseline) {
  if (std::min(rates.size(), baseline.size()) < kMinJudgedSamples) return Verdict::kTooClose;
  const Interval ours = median_interval(rates);
  const Interval theirs = median_interval(baseline);
  const double ratio = median(rates) / median(baseline);
  if (ours.low > theirs.high && ratio > 1 + kMinDifference) return Verdict::kFaster;
  if (ours.high < theirs.low && 1 / ratio > 1 + kMinDifference) return Verdict::kSlower;
  return Verdict::kTooClose;
}

}  // namespace ctrugpu::bench

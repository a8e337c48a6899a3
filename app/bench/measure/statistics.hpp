// Order statistics, which a stray slow sample does not move. Every list must have a value.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/types.hpp"

namespace ctrugpu::bench {

// Interpolates between neighbours; 0 <= share <= 1.
double quantile(std::vector<double> values, double share);
double median(const std::vector<double>& values);

// The interquartile range as a share of the median.
double spread(const std::vector<double>& values);

double geometric_mean(const std::vector<double>& values);
// This one also takes an empty list, which has no mean.
std::optional<double> mean(const std::vector<double>& values);

struct Interval {
  double low;
  double high;
};

// The 95% confidence interval of the median. With up to eight values, it is their whole range.
Interval median_interval(std::vector<double> values);

enum class Verdict : u8 { kFaster, kSlower, kTooClose };

std::string_view caption_of(Verdict verdict);

// Runs of one program on one machine differ by this much, however tight the samples within each.
inline constexpr double kMinDifference = 0.02;
// The range of fewer samples holds their true median less than 95% of the time.
inline constexpr size_t kMinJudgedSamples = 6;

// Whether `rates` beat `baseline`: the 95% confidence intervals of the two medians must not overlap, and the
// medians must differ by kMinDifference.
Verdict judge(const std::vector<double>& rates, const std::vector<double>& baseline);

}  // namespace ctrugpu::bench

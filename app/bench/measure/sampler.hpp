// Times one call over and over.
#pragma once

#include <functional>

#include "app/bench/measure/point.hpp"

namespace ctrugpu::bench {

// From a monotonic clock.
double seconds_now();

// Sampling has settled once the spread is this low.
inline constexpr double kSettledSpread = 0.01;

struct Sampler {
  double seconds = 0;  // the time limit, which is exceeded if that is needed to take min_samples
  size_t min_samples = 3;
  bool use_all_time = false;  // go on to the limit even when settled
  std::function<bool()> interrupted = [] { return false; };
  std::function<void()> before_samples = [] {};  // after the warm-up
  std::function<void()> after_sample = [] {};    // not timed
  std::function<double()> now = seconds_now;

  // Warms up, and then samples until the spread settles or the time is up. None if interrupted.
  [[nodiscard]] std::optional<Timing> time(const std::function<void()>& call, double operations_a_call) const;
};

}  // namespace ctrugpu::bench

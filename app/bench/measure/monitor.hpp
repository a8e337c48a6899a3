// Watches one card through one measurement.
#pragma once

#include <thread>

#include "app/bench/machine/nvml.hpp"
#include "app/bench/measure/point.hpp"

namespace ctrugpu::bench {

// NVML updates its sensors about ten times a second.
inline constexpr double kMinSensorSeconds = 0.5;

class Monitor {
 public:
  // Starts at once. Power is sampled only if the measurement may last `seconds` >= kMinSensorSeconds.
  Monitor(const Nvml& nvml, double seconds);

  // Call after each sample.
  void note_sample();
  // Call once, straight after the last sample.
  Readings finish();

 private:
  const Nvml& nvml_;
  double start_;
  size_t samples_ = 0;
  Readings readings_;
  std::vector<double> watts_;  // only the thread touches this until it is joined
  std::jthread thread_;
};

}  // namespace ctrugpu::bench

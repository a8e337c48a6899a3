#include "app/bench/measure/monitor.hpp"

#include <algorithm>

#include "app/bench/measure/sampler.hpp"
#include "app/bench/measure/statistics.hpp"

namespace ctrugpu::bench {
namespace {

constexpr std::chrono::milliseconds kPowerInterval{50};
// Until then, a reading may still describe the time before the load began.
constexpr double kPowerLagSeconds = 0.2;

}  // namespace

Monitor::Monitor(const Nvml& nvml, double seconds) : nvml_(nvml), start_(seconds_now()) {
  if (seconds < kMinSensorSeconds) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kPowerInterval)) {
      if (seconds_now() - start_ < kPowerLagSeconds) continue;
      const unsigned milliwatts = nvml_.read(Nvml::Sensor::kMilliwatts).value_or(0);
      if (milliwatts != 0) watts_.push_back(milliwatts / 1000.0);
    }
  });
}

void Monitor::note_sample() {
  const std::vector<std::string> reasons = nvml_.throttle_reasons();
  if (!reasons.empty()) readings_.throttled_samples.push_back(samples_);
  for (const std::string& reason : reasons) {
    if (std::ranges::count(readings_.throttle_reasons, reason) == 0)
      readings_.throttle_reasons.push_back(reason);
  }
  samples_++;
}

Readings Monitor::finish() {
  const bool long_enough = seconds_now() - start_ >= kMinSensorSeconds;
  thread_.request_stop();
  if (long_enough) {
    readings_.core_mhz = nvml_.read(Nvml::Sensor::kCoreMhz);
    readings_.memory_mhz = nvml_.read(Nvml::Sensor::kMemoryMhz);
    readings_.celsius = nvml_.read(Nvml::Sensor::kCelsius);
  }
  if (thread_.joinable()) thread_.join();
  if (long_enough) readings_.watts = mean(watts_);
  return readings_;
}

}  // namespace ctrugpu::bench

#include "app/bench/measure/sampler.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "app/bench/measure/statistics.hpp"

namespace ctrugpu::bench {
namespace {

constexpr double kWarmUpShare = 0.15;
constexpr double kMaxSamples = 16;
constexpr size_t kMinSettledSamples = 8;
constexpr size_t kMaxLatencies = size_t{1} << 20;
constexpr double kMinSampleSeconds = 1e-9;  // keeps a rate finite under a coarse clock

}  // namespace

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<Timing> Sampler::time(const std::function<void()>& call, double operations_a_call) const {
  for (const double warm = now() + kWarmUpShare * seconds;;) {
    if (interrupted()) return std::nullopt;
    call();
    if (now() >= warm) break;
  }
  before_samples();

  Timing timing;
  std::vector<double> latencies;
  for (double spent = 0; spent < seconds || timing.samples.size() < min_samples;) {
    const double start = now();
    double end = start;
    u64 calls = 0;
    for (; calls == 0 || end - start < seconds / kMaxSamples; calls++) {
      if (interrupted()) return std::nullopt;
      call();
      const double previous = std::exchange(end, now());
      if (latencies.size() < kMaxLatencies) latencies.push_back(end - previous);
    }
    const double took = std::max(end - start, kMinSampleSeconds);
    spent += took;
    timing.calls += calls;
    timing.samples.push_back(rounded(operations_a_call * static_cast<double>(calls) / took));
    after_sample();
    timing.settled = timing.samples.size() >= kMinSettledSamples && spread(timing.samples) <= kSettledSpread;
    if (timing.settled && !use_all_time) break;
  }
  timing.latency_median = median(latencies);
  timing.latency_p99 = quantile(std::move(latencies), 0.99);
  return timing;
}

}  // namespace ctrugpu::bench

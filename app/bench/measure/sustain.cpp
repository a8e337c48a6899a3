#include "app/bench/measure/sustain.hpp"

#include <algorithm>
#include <numeric>

#include "app/bench/measure/monitor.hpp"
#include "app/bench/measure/statistics.hpp"

namespace ctrugpu::bench {
namespace {

// The card idles while outputs are checked, so rounds should be long. A chart still needs enough of them.
constexpr double kMaxRoundSeconds = 5;
constexpr double kMinRounds = 20;
constexpr double kEndSeconds = 60;

std::optional<Round> run_round(const SustainedLoad& hold) {
  const double seconds = std::min(hold.seconds / kMinRounds, kMaxRoundSeconds);
  Sampler sampler = {.seconds = seconds / static_cast<double>(hold.points.size()),
                     .min_samples = 1,
                     .use_all_time = true,
                     .interrupted = hold.interrupted};
  std::optional<Monitor> monitor;
  if (hold.nvml != nullptr) monitor.emplace(*hold.nvml, seconds);
  std::vector<double> rates;
  std::vector<double> clocks;
  for (const Point& point : hold.points) {
    const std::unique_ptr<Trial> trial = hold.prepare(point);
    sampler.before_samples = [&] { trial->poison(); };
    const auto timing = sampler.time([&] { trial->run(); }, static_cast<double>(point.batch));
    if (!timing) return std::nullopt;
    if (monitor) {
      monitor->note_sample();
      if (const auto mhz = hold.nvml->read(Nvml::Sensor::kCoreMhz)) clocks.push_back(*mhz);
    }
    trial->verify();
    rates.push_back(median(timing->samples));
  }
  Round round = {.rate = geometric_mean(rates), .readings = monitor ? monitor->finish() : Readings{}};
  round.readings.core_mhz = mean(clocks);  // a capped card's clock differs from one point to the next
  return round;
}

}  // namespace

std::optional<Ends> ends_of(const Sustained& sustained, Sensor::Reading reading) {
  const std::vector<Round>& rounds = sustained.rounds;
  if (rounds.size() < 2) return std::nullopt;
  const double total = rounds.back().end;
  const double seconds = std::min(kEndSeconds, total / 3);
  std::vector<double> first;
  std::vector<double> last;
  for (size_t i = 0; i < rounds.size(); i++) {
    const std::optional<double> value = reading == nullptr ? rounds[i].rate : rounds[i].readings.*reading;
    const double middle = std::midpoint(i == 0 ? 0 : rounds[i - 1].end, rounds[i].end);
    if (value && (i == 0 || middle < seconds)) first.push_back(*value);
    if (value && (i + 1 == rounds.size() || middle > total - seconds)) last.push_back(*value);
  }
  if (first.empty() || last.empty()) return std::nullopt;
  return Ends{seconds, mean(first).value_or(0), mean(last).value_or(0)};
}

void SustainedLoad::run(const std::function<void(Round)>& take) const {
  const double start = seconds_now();
  for (size_t count = 0; count < 2 || seconds_now() - start < seconds; count++) {
    std::optional<Round> round = run_round(*this);
    if (!round) return;
    round->end = seconds_now() - start;
    take(std::move(*round));
  }
}

}  // namespace ctrugpu::bench

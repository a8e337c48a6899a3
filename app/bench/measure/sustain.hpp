// Runs some points in rotation for minutes, and records how the card changes as it warms.
#pragma once

#include "app/bench/machine/nvml.hpp"
#include "app/bench/measure/sampler.hpp"
#include "app/bench/measure/workload.hpp"

namespace ctrugpu::bench {

// One measurement of every point.
struct Round {
  double end = 0;   // seconds since the first began
  double rate = 0;  // the geometric mean of the points' rates
  Readings readings;
};

struct Sustained {
  Place place = Place::kCpu;
  std::vector<Round> rounds;
};

struct Sensor {
  using Reading = std::optional<double> Readings::*;

  std::string_view name;
  std::string_view unit;
  Reading reading;
};

inline constexpr std::array<Sensor, 3> kSensors = {{{"Power", "watts", &Readings::watts},
                                                    {"Clock", "MHz", &Readings::core_mhz},
                                                    {"Temperature", "degrees Celsius", &Readings::celsius}}};

// The means over the start and the end of a sustained run.
struct Ends {
  double seconds;  // the length of each end: a minute, or a third of a short run
  double first;
  double last;
};

// Averages `reading`, or the rate if that is null. None for fewer than two rounds, or if an end has no such
// reading.
std::optional<Ends> ends_of(const Sustained& sustained, Sensor::Reading reading = nullptr);

struct SustainedLoad {
  std::vector<Point> points;
  double seconds = 0;
  const Nvml* nvml = nullptr;
  std::function<std::unique_ptr<Trial>(const Point&)> prepare;
  std::function<bool()> interrupted;

  // Gives `take` each round once its outputs are checked, and at least two unless interrupted. Throws what
  // the trials throw.
  void run(const std::function<void(Round)>& take) const;
};

}  // namespace ctrugpu::bench

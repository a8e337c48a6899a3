// Finds the best of a run's verified results. Every pointer that is returned points into the report.
#pragma once

#include <functional>
#include <map>

#include "app/bench/results/report.hpp"

namespace ctrugpu::bench {

using Filter = std::function<bool(const Point&)>;

// The winner of each sweep among the results that pass the filter, ordered by subject and task. A winner is
// the result that was measured twice, or else the fastest.
std::vector<const Result*> winners(const Report& report, const Filter& filter = {});

// The fastest of those winners, or null.
const Result* best_of(const Report& report, const Filter& filter);

// The best result of each task and choice of keys, in each place.
std::vector<const Result*> best_results(const Report& report);

// Passes the points in `place` that have the task and keys of `like`.
Filter same_task_in(const Point& like, Place place);

// What a speed-up is quoted against. Null if it was not measured, or is the result itself.
struct Baselines {
  const Result* cpu = nullptr;       // for a GPU: the CPU's best, provided that all its cores were tried
  const Result* portable = nullptr;  // on one thread
};

Baselines baselines_of(const Report& report, const Result& result);

// The fastest result at each batch size, among those that pass the filter.
std::map<size_t, const Result*> best_by_batch(const Report& report, const Filter& filter);

// The ways of calling that summaries show, from the fastest.
struct Route {
  Place place;
  Keys keys;
};

inline constexpr std::array<Route, 5> kRoutes = {{{Place::kGpuDevice, Keys::kDistinct},
                                                  {Place::kGpuHost, Keys::kResident},
                                                  {Place::kGpuHost, Keys::kDistinct},
                                                  {Place::kGpuPageable, Keys::kDistinct},
                                                  {Place::kCpu, Keys::kDistinct}}};

// The best result of a scheme's operation by one route, or null.
const Result* best_by(const Report& report, const Route& route, std::string_view scheme, Operation operation);

struct Crossover {
  Point point;                  // names the task and keys
  std::optional<size_t> batch;  // none if the GPU is behind at its largest
};

// For each task that was swept over batch sizes on both: the smallest batch from which the GPU, host to host,
// stays ahead of the CPU's best at that batch or any smaller.
std::vector<Crossover> crossovers(const Report& report);

}  // namespace ctrugpu::bench

#include "app/bench/results/best.hpp"

#include <algorithm>

namespace ctrugpu::bench {
namespace {

constexpr size_t kMinCrossoverBatches = 3;

}  // namespace

std::vector<const Result*> winners(const Report& report, const Filter& filter) {
  std::vector<const Result*> found;
  for (const Result& result : report.results) {
    if (!result.verified() || (filter && !filter(result.point))) continue;
    const auto held =
        std::ranges::find(found, result.point.sweep(), [](const Result* r) { return r->point.sweep(); });
    const auto merit = [](const Result& r) { return std::pair(r.sweep_rate.has_value(), r.rate); };
    if (held == found.end()) {
      found.push_back(&result);
    } else if (merit(result) > merit(**held)) {
      *held = &result;
    }
  }
  const auto first_of_task = [&](const Result* result) {
    const auto same = [&](auto part) {
      return std::ranges::find(report.results, part(*result), part) - report.results.begin();
    };
    return std::tuple(same([](const Result& r) { return std::tie(r.point.subject); }), result->point.keys,
                      same([](const Result& r) { return r.point.task(); }));
  };
  std::ranges::stable_sort(found, {}, first_of_task);
  return found;
}

const Result* best_of(const Report& report, const Filter& filter) {
  const std::vector<const Result*> found = winners(report, filter);
  return found.empty() ? nullptr : *std::ranges::max_element(found, {}, &Result::rate);
}

Filter same_task_in(const Point& like, Place place) {
  return [like, place](const Point& point) {
    return place_of(point) == place && point.keys == like.keys && point.task() == like.task();
  };
}

std::vector<const Result*> best_results(const Report& report) {
  std::vector<const Result*> found;
  for (const Place place : kPlaces) {
    for (const Result* winner :
         winners(report, [&](const Point& point) { return place_of(point) == place; })) {
      if (winner == best_of(report, same_task_in(winner->point, place))) found.push_back(winner);
    }
  }
  return found;
}

Baselines baselines_of(const Report& report, const Result& result) {
  const Filter on_cpu = same_task_in(result.point, Place::kCpu);
  Baselines baselines;
  const auto on_all_cores = [&](const Point& point) {
    return on_cpu(point) && point.threads >= report.machine.host.cores;
  };
  if (is_gpu(result.point.backend) && best_of(report, on_all_cores) != nullptr)
    baselines.cpu = best_of(report, on_cpu);
  baselines.portable = best_of(report, [&](const Point& point) {
    return on_cpu(point) && point.backend == Backend::kPortable && point.threads == 1;
  });
  if (baselines.portable == &result) baselines.portable = nullptr;
  return baselines;
}

std::map<size_t, const Result*> best_by_batch(const Report& report, const Filter& filter) {
  std::map<size_t, const Result*> found;
  for (const Result& result : report.results) {
    if (!result.verified() || !filter(result.point)) continue;
    const Result*& best = found[result.point.batch];
    if (best == nullptr || result.rate > best->rate) best = &result;
  }
  return found;
}

const Result* best_by(const Report& report, const Route& route, std::string_view scheme,
                      Operation operation) {
  const Point like = {.subject = std::string(scheme),
                      .size = "",
                      .operation = std::string(name_of(operation)),
                      .keys = route.keys};
  return best_of(report, same_task_in(like, route.place));
}

std::vector<Crossover> crossovers(const Report& report) {
  std::vector<Crossover> found;
  for (const Result* best : best_results(report)) {
    if (place_of(best->point) != Place::kGpuHost) continue;
    const auto gpu = best_by_batch(report, same_task_in(best->point, Place::kGpuHost));
    const auto cpu = best_by_batch(report, same_task_in(best->point, Place::kCpu));
    if (std::min(gpu.size(), cpu.size()) < kMinCrossoverBatches) continue;
    Crossover& crossover = found.emplace_back(Crossover{best->point, std::nullopt});
    for (const auto& [batch, result] : gpu) {
      const auto beyond = cpu.upper_bound(batch);
      if (beyond == cpu.begin() || std::any_of(cpu.begin(), beyond, [ours = result->rate](const auto& entry) {
            return entry.second->rate >= ours;
          })) {
        crossover.batch.reset();
      } else if (!crossover.batch) {
        crossover.batch = batch;
      }
    }
  }
  return found;
}

}  // namespace ctrugpu::bench

#include "app/bench/results/references.hpp"

#include <fmt/format.h>

#include "app/bench/results/best.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

bool is_published(const Figure& figure) {
  return figure.reference.kind == "published" || figure.from_user;
}

// Whether the figure has the point's operation, for `subject` at the point's size.
bool covers(const Figure& figure, std::string_view subject, const Point& point) {
  return figure.subject == subject && (figure.size.empty() || figure.size == point.size) &&
         figure.rates.contains(point.operation);
}

// Prefers distinct keys, since that is the harder case.
const Result* counterpart(const Report& report, const Figure& figure, const Point& task) {
  for (const Keys keys : {Keys::kDistinct, Keys::kShared}) {
    const Result* best = best_of(report, [&](const Point& point) {
      return point.keys == keys && point.task() == task.task() && figure.is_comparable(point);
    });
    if (best != nullptr) return best;
  }
  return nullptr;
}

Reproduction reproduce(const Report& report, const Figure& figure, const std::string& operation, Mode mode) {
  const Keys keys = figure.keys.value_or(Keys::kDistinct);
  const bool on_gpu = figure.on_gpu.value_or(true);
  const Result* result = best_of(report, [&](const Point& point) {
    return point.subject == figure.subject && point.operation == operation && point.keys == keys &&
           point.mode == mode && is_gpu(point.backend) == on_gpu && figure.is_comparable(point) &&
           (figure.batch == 0 || point.batch == figure.batch);
  });
  const std::string where(on_gpu ? name_of(mode) : figure.backend ? name_of(*figure.backend) : "cpu");
  return {&figure, operation, where + (keys == Keys::kShared ? ", 1 key" : ""), result};
}

void add_libcrypto(std::vector<Comparison>& found, const Report& report, const Result* ours,
                   bool one_thread) {
  const Result* theirs = ours == nullptr ? nullptr : libcrypto_result(report, ours->point, one_thread);
  if (theirs == nullptr) return;
  const std::string cpu =
      fmt::format("{}, {}", report.machine.host.cpu, counted(theirs->point.threads, "thread"));
  found.push_back(
      {ours,
       {"libcrypto", report.libcrypto.name, theirs->point.subject, cpu, "this run", "keys parsed beforehand"},
       theirs->rate});
}

const Result* best_on_threads(const Report& report, const Point& like) {
  return best_of(report, [&](const Point& point) {
    return point.sweep() == like.sweep() && point.threads == like.threads;
  });
}

std::optional<Speedup> speedup_of(const Report& report, Point point, Backend over) {
  std::vector<const Figure*> published = published_for(report, point, over);
  const bool neighbours = (point.backend == Backend::kTensorCore && over == Backend::kCudaCore) ||
                          (point.backend == Backend::kAmx && over == Backend::kAvx512) ||
                          (point.backend == Backend::kAvx512 && over == Backend::kAvx2);
  if (!neighbours && published.empty()) return std::nullopt;
  for (const Result& other : report.results) {
    if (other.point.sweep() == point.sweep()) point.threads = std::min(point.threads, other.point.threads);
  }
  const Result* result = best_on_threads(report, point);
  point.backend = over;
  if (!is_gpu(over)) point.mode = Mode::kHost;
  const Result* baseline = best_on_threads(report, point);
  if (result == nullptr || baseline == nullptr) return std::nullopt;
  return Speedup{result, baseline, std::move(published)};
}

}  // namespace

std::string ml_kem_for(std::string_view subject) {
  const SchemeEntry* scheme = scheme_named(subject);
  for (const SchemeEntry& other : all_schemes()) {
    if (scheme != nullptr && is_ml_kem(other.name) && other.category == scheme->category)
      return std::string(other.name);
  }
  return "";
}

std::string libcrypto_scheme_for(std::string_view subject) {
  return std::ranges::count(kHybrids, subject) != 0 ? std::string(kHybrids.back()) : ml_kem_for(subject);
}

const Result* libcrypto_result(const Report& report, const Point& point, bool one_thread) {
  const std::string scheme = libcrypto_scheme_for(point.subject);
  const auto found = std::ranges::find_if(report.libcrypto.results, [&](const Result& result) {
    return result.point.subject == scheme && result.point.operation == point.operation &&
           result.point.threads == (one_thread ? 1 : report.machine.host.cores);
  });
  return found == report.libcrypto.results.end() ? nullptr : &*found;
}

const Result* ml_kem_result(const Report& report, const Point& point) {
  Point like = point;
  like.subject = ml_kem_for(point.subject);
  if (like.subject.empty() || like.subject == point.subject) return nullptr;
  return best_of(report, same_task_in(like, place_of(point)));
}

std::vector<const Figure*> published_for(const Report& report, const Point& point,
                                         std::optional<Backend> over) {
  std::vector<const Figure*> found;
  for (const Figure& figure : *report.figures) {
    if (is_published(figure) && figure.over == over && covers(figure, point.subject, point) &&
        figure.is_comparable(point) && figure.on_gpu.value_or(true) == is_gpu(point.backend) &&
        (figure.keys || point.keys != Keys::kResident))
      found.push_back(&figure);
  }
  return found;
}

std::vector<Reproduction> reproductions(const Report& report) {
  std::vector<Reproduction> found;
  for (const Figure& figure : *report.figures) {
    if (!is_published(figure) || figure.over || scheme_named(figure.subject) == nullptr) continue;
    std::vector<Mode> modes = {Mode::kDevice, Mode::kHost};
    if (figure.mode || figure.on_gpu == false) modes = {figure.mode.value_or(Mode::kHost)};
    for (const Mode mode : modes) {
      for (const Operation each : kOperations) {
        const std::string operation(name_of(each));
        if (figure.rates.contains(operation)) found.push_back(reproduce(report, figure, operation, mode));
      }
    }
  }
  return found;
}

std::vector<Comparison> comparisons(const Report& report) {
  std::vector<Comparison> found;
  std::vector<Point> tasks;
  const std::vector<const Result*> all_best = best_results(report);
  for (const Result* best : all_best) {
    const Point& point = best->point;
    if (std::ranges::count(tasks, point.task(), &Point::task) == 0) tasks.push_back(point);
    const Result* ml_kem = ml_kem_result(report, point);
    if (ml_kem == nullptr) continue;
    const std::string name = fmt::format("ctrugpu {}", name_of(ml_kem->point.backend));
    const std::string hardware =
        is_gpu(point.backend) ? name_of_gpus(report.machine) : name_of_cpu(report.machine);
    found.push_back(
        {best, {"same-run", name, ml_kem->point.subject, hardware, "this run", ""}, ml_kem->rate});
  }
  for (const Result* best : all_best) {
    const Filter alike = same_task_in(best->point, Place::kCpu);
    const bool on_cpu = alike(best->point);
    if (!on_cpu || best->point.threads > 1) add_libcrypto(found, report, best, false);
    const Filter on_one_thread = [&](const Point& point) { return alike(point) && point.threads == 1; };
    if (on_cpu) add_libcrypto(found, report, best_of(report, on_one_thread), true);
  }
  for (const Figure& figure : *report.figures) {
    for (const Point& task : tasks) {
      if (figure.over ||
          !(covers(figure, task.subject, task) || covers(figure, ml_kem_for(task.subject), task)))
        continue;
      if (const Result* result = counterpart(report, figure, task))
        found.push_back({result, figure.reference, figure.rates.at(task.operation)});
    }
  }
  return found;
}

std::vector<Speedup> speedups(const Report& report) {
  std::vector<Speedup> found;
  if (report.field != "workload") return found;
  for (const Result* winner : winners(report)) {
    for (const Backend over : kBackends) {
      if (auto speedup = speedup_of(report, winner->point, over)) found.push_back(std::move(*speedup));
    }
  }
  return found;
}

}  // namespace ctrugpu::bench

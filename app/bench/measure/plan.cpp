#include "app/bench/measure/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "app/text/phrases.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::bench {
namespace {

constexpr size_t kMaxPoints = 100'000;

template <class T>
std::vector<T> or_default(const std::vector<T>& list, const std::vector<T>& fallback) {
  return list.empty() ? fallback : list;
}

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() || std::ranges::count(names, name) != 0 || std::ranges::count(names, "all") != 0;
}

void require_known(const std::vector<std::string>& names, const std::vector<std::string>& known,
                   std::string_view what) {
  for (const std::string& name : names) {
    if (name == "all" || std::ranges::count(known, name) != 0) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("unknown {} '{}'; {}", what, printable(name),
                            known.empty() ? "these have none" : "choose from " + joined(known)));
  }
}

void check_names(const Suite& suite, Sweep& sweep) {
  Sweep known;
  const auto note = [](std::vector<std::string>& names, std::string_view name) {
    if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
  };
  for (const auto& workload : suite.workloads) {
    note(known.subjects, workload->name());
    for (const Workload::Task& task : workload->tasks()) {
      note(known.sizes, task.size);
      note(known.operations, task.operation);
    }
  }
  const auto in_field = [&](std::string_view field, const std::function<void()>& check) {
    with_error_prefix(sweep.origin.empty() ? "" : fmt::format("{}: {}", sweep.origin, field), check);
  };
  in_field(suite.field, [&] {
    for (std::string& name : sweep.subjects) {
      if (suite.spell != nullptr && name != "all") name = suite.spell(name);
    }
    require_known(sweep.subjects, known.subjects, suite.field);
  });
  in_field("size", [&] { require_known(sweep.sizes, known.sizes, "size"); });
  in_field("operation", [&] { require_known(sweep.operations, known.operations, "operation"); });
}

bool same_skip(const Skip& a, const Skip& b) {
  return a.scope == b.scope && a.point.backend == b.point.backend &&
         (a.scope < Skip::Scope::kSubject || a.point.subject == b.point.subject) &&
         (a.scope < Skip::Scope::kSweep || a.point.sweep() == b.point.sweep());
}

class Planner {
 public:
  explicit Planner(const std::vector<int>& devices) : devices_(devices) {}

  void require(const std::string& name) const {
    if (name == "auto" || name == "cpu") return;
    if (const auto reason = why_unavailable(backend_named(name).value_or(Backend::kCudaCore), devices_)) {
      throw Error(ErrorKind::kUnavailable, fmt::format("back end {} is unavailable: {}", name, *reason));
    }
  }

  void add(const Workload& workload, const std::vector<Sweep>& sweeps) {
    points_.clear();
    for (const Sweep& sweep : sweeps) {
      if (!lists(sweep.subjects, workload.name())) continue;
      for (const std::string& name : or_default(sweep.backends, {"cpu", "gpu"})) {
        add_backend(workload, sweep, resolve(workload, name));
      }
    }
    if (points_.empty()) return;
    Plan::Part& part = plan_.parts.emplace_back(Plan::Part{&workload, {}});
    for (auto& entry : points_) part.points.push_back(std::move(entry.second));
  }

  Plan take() { return std::move(plan_); }

 private:
  // "cpu" and "gpu" are the best of their kind that the workload has, and "auto" the best of all.
  [[nodiscard]] Backend resolve(const Workload& workload, const std::string& name) const {
    if (const auto named = backend_named(name)) return *named;
    const auto has = [&](Backend backend) { return workload.has(backend); };
    if (name == "cpu") return best_backend(false, has, devices_);
    const Backend gpu = best_backend(true, has, devices_);
    return name == "gpu" || (has(gpu) && !why_unavailable(gpu, devices_)) ? gpu : resolve(workload, "cpu");
  }

  void skip(const Point& point, Skip::Scope scope, std::string reason) {
    Skip entry = {point, scope, std::move(reason)};
    const auto same = [&](const Skip& other) { return same_skip(entry, other); };
    if (std::ranges::none_of(plan_.skipped, same)) plan_.skipped.push_back(std::move(entry));
  }

  void add_backend(const Workload& workload, const Sweep& sweep, Backend backend) {
    Point point;
    point.subject = workload.name();
    point.backend = backend;
    if (const auto reason = why_unavailable(backend, devices_))
      return skip(point, Skip::Scope::kBackend, *reason);
    if (!workload.has(backend)) return skip(point, Skip::Scope::kSubject, "there is no such back end for it");

    size_t order = 0;
    for (const Workload::Task& task : workload.tasks()) {
      order++;
      if (!lists(sweep.operations, task.operation) || !(task.size.empty() || lists(sweep.sizes, task.size)))
        continue;
      point.size = task.size;
      point.operation = task.operation;
      for (const std::string& mode : or_default(sweep.modes, {"host"})) {
        for (const std::string& keys : or_default(sweep.keys, {"distinct"})) {
          point.mode = mode_named(mode);
          point.keys = keys_named(keys);
          if (const auto reason = why_no_such(point, task)) {
            skip(point, Skip::Scope::kSweep, *reason);
          } else {
            add_points(sweep, point, order);
          }
        }
      }
    }
  }

  [[nodiscard]] std::optional<std::string> why_no_such(const Point& point, const Workload::Task& task) const {
    if (point.keys == Keys::kShared && !task.has_shared_keys) return task.operation + " has no key to share";
    if (point.keys == Keys::kResident && !task.has_resident_keys) return "only schemes have resident keys";
    if (point.mode != Mode::kDevice) return std::nullopt;
    if (!is_gpu(point.backend)) return "device mode needs a GPU back end";
    if (devices_.size() > 1) return "device mode needs the data on one GPU; give --device one index";
    return std::nullopt;
  }

  void add_points(const Sweep& sweep, Point point, size_t order) {
    const bool gpu = is_gpu(point.backend);
    const std::vector<u64> all_streams =
        gpu ? or_default(sweep.streams, {point.mode == Mode::kDevice ? 1 : kDefaultStreams})
            : std::vector<u64>{0};
    point.default_streams = !gpu || sweep.streams.empty();
    point.default_threads = sweep.threads.empty();
    for (const u64 threads : or_default(sweep.threads, {gpu ? 1 : std::min(usable_cores(), kMaxThreads)})) {
      for (const u64 streams : all_streams) {
        for (const u64 batch : sweep.batches) {
          if (++combinations_ > kMaxPoints) {
            throw Error(ErrorKind::kUsage, fmt::format("the lists make more than {} points; shorten them",
                                                       with_commas(kMaxPoints)));
          }
          point.threads = static_cast<unsigned>(threads);
          point.streams = static_cast<unsigned>(streams);
          point.batch = batch;
          const auto best_first = kBackends.size() - static_cast<size_t>(point.backend);
          points_[{best_first, static_cast<u64>(point.mode), point.default_threads && gpu ? 0 : threads,
                   point.default_streams ? 0 : streams, order, static_cast<u64>(point.keys), batch}] = point;
        }
      }
    }
  }

  const std::vector<int>& devices_;
  Plan plan_;
  std::map<std::array<u64, 7>, Point> points_;  // of one workload, in the order of measuring
  size_t combinations_ = 0;
};

}  // namespace

Plan make_plan(const Suite& suite, const Preset& preset, const std::vector<int>& devices) {
  Sweep flags = preset.flags;
  check_names(suite, flags);  // first, so that a mistake in a flag is not reported as one in the preset file
  std::vector<Sweep> sweeps = preset.sweeps;
  for (Sweep& sweep : sweeps) check_names(suite, sweep);
  Planner planner(devices);
  for (const std::string& name : flags.backends) planner.require(name);
  for (const auto& workload : suite.workloads) planner.add(*workload, sweeps);
  return planner.take();
}

}  // namespace ctrugpu::bench

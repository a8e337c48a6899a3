#include "app/bench/results/figures.hpp"

#include "app/bench/measure/fields.hpp"
#include "app/bench/measure/workload.hpp"
#include "app/built_in/built_in.hpp"
#include "base/names.hpp"

namespace ctrugpu::bench {
namespace {

constexpr size_t kMaxFigures = 200;  // in one file

void read_conditions(Fields& io, Figure& figure) {
  std::string processor;
  io.optional("processor", processor);
  io.optional("backend", figure.backend);
  io.optional("mode", figure.mode);
  io.optional("keys", figure.keys);
  io.optional("threads", figure.threads);
  io.expect_no_others();
  io.expect(processor.empty() || processor == "cpu" || processor == "gpu", "processor", "cpu or gpu");
  if (!processor.empty()) figure.on_gpu = processor == "gpu";
  if (figure.backend) figure.on_gpu = is_gpu(*figure.backend);
}

// Only the operations that the workload has are accepted.
void read_rates(Fields& io, Figure& figure, const std::vector<Workload::Task>& tasks) {
  for (const Workload::Task& task : tasks) {
    std::optional<double> rate;
    io.optional(task.operation.c_str(), rate);
    if (rate) figure.rates[task.operation] = *rate;
  }
  io.expect_no_others();
}

void read_figure(Fields& io, Figure& figure, const Json& works) {
  static const std::array<Suite, 2> kSuites = {kem_suite(), primitive_suite()};
  Reference& reference = figure.reference;
  reference.kind = "published";
  io.optional("kind", reference.kind);
  io.expect(reference.kind == "published" || reference.kind == "measured", "kind", "published or measured");
  std::string work;
  io.required("work", work);
  io.expect(works.contains(work), "work", "one of the names under 'works'");
  with_error_prefix("its work", [&] {
    Fields::read(works.at(work), [&](Fields& entry) {
      entry.required("name", reference.name);
      entry.required("source", reference.source);
    });
  });
  io.optional("scheme", reference.subject);
  const Suite& suite = kSuites[reference.subject.empty() ? 1 : 0];
  io.optional("workload", reference.subject);
  figure.subject = lower_case(reference.subject);
  if (figure.subject.starts_with("kyber")) figure.subject.replace(0, figure.subject.find('-'), "ml-kem");
  const auto workload = std::ranges::find(suite.workloads, figure.subject, &Workload::name);
  io.expect(workload != suite.workloads.end(), "scheme or workload",
            "a name that bench measures, or one like kyber-768");
  io.optional("size", figure.size);
  io.required("hardware", reference.hardware);
  io.optional("note", reference.note);
  io.optional("batch", figure.batch);
  io.optional("over", figure.over);
  io.object("against", [&](Fields& entry) { read_conditions(entry, figure); });
  const char* key = figure.over ? "ratio" : "ops_per_second";
  io.object(key, [&](Fields& entry) { read_rates(entry, figure, (*workload)->tasks()); });
  io.expect_no_others();
  io.expect(!figure.rates.empty(), key, "a positive number for at least one operation");
}

std::vector<Figure> read_figures(const Json& json, bool from_user) {
  std::vector<Figure> figures;
  Fields::read(json, [&](Fields& io) {
    const Json works = json.value("works", Json::object());
    io.list("figures", figures, kMaxFigures, [&](Fields& entry, Figure& figure) {
      figure.from_user = from_user;
      read_figure(entry, figure, works);
    });
  });
  return figures;
}

}  // namespace

bool Figure::is_comparable(const Point& point) const {
  const auto agrees = [](const auto& condition, auto value) { return !condition || *condition == value; };
  return agrees(on_gpu, is_gpu(point.backend)) && agrees(backend, point.backend) &&
         agrees(mode, point.mode) && agrees(keys, point.keys) && agrees(threads, point.threads);
}

Figures built_in_figures() {
  static const Figures figures = std::make_shared<std::vector<Figure>>(
      read_figures(parse_json(built_in_file("references.json")), false));
  return figures;
}

Figures load_figures(const std::vector<std::string>& paths) {
  const auto figures = std::make_shared<std::vector<Figure>>(*built_in_figures());
  for (const std::string& path : paths) {
    read_json_file(path, [&](const Json& json) {
      std::ranges::move(read_figures(json, true), std::back_inserter(*figures));
    });
  }
  return figures;
}

const SchemeEntry* scheme_named(std::string_view name) {
  const auto found = std::ranges::find(all_schemes(), name, &Scheme::name);
  return found == all_schemes().end() ? nullptr : &*found;
}

}  // namespace ctrugpu::bench

// Everything that one run found, and its JSON, which presets/results.schema.json describes.
#pragma once

#include "app/bench/machine/machine.hpp"
#include "app/bench/measure/ceilings.hpp"
#include "app/bench/measure/preset.hpp"
#include "app/bench/measure/statistics.hpp"
#include "app/bench/measure/sustain.hpp"
#include "app/bench/results/figures.hpp"

namespace ctrugpu::bench {

struct KernelUse {
  Point point;  // the first that was measured with it
  const kernels::Kernel* kernel;
  gpu::KernelResources resources;
};

// A figure that stands for several rates.
struct Estimate {
  double value = 0;
  std::optional<Interval> interval = {};
  bool unreliable = false;
};

struct Score : Estimate {
  Place place = Place::kCpu;
};

// ML-KEM from the system's libcrypto, in the same run. The `backend` of its points is unused.
struct Libcrypto {
  std::string name;  // empty if it was not tried
  std::string why_none;
  std::vector<Result> results;
};

struct Report {
  std::string field;  // as Suite::field
  int workload_version = kWorkloadVersion;
  std::string label;
  std::string date;
  double seconds = 0;
  bool partial = false;
  std::string fault;    // the error that ended a partial run, if any
  bool edited = false;  // its file claimed a rate or score that does not follow from the samples
  Preset preset;
  std::string settings;  // its file's JSON of that preset, which tells whether flags changed two runs alike
  Machine machine;
  Ceilings ceilings;
  std::vector<KernelUse> kernels;
  std::vector<Result> results;
  std::vector<Skip> skipped;
  std::vector<Score> scores;
  std::string why_no_score;
  Libcrypto libcrypto;
  std::optional<Sustained> sustained;
  Figures figures = built_in_figures();  // what the results are compared with
};

// "schemes" or "primitives", for a Suite::field.
constexpr std::string_view suite_of(std::string_view field) {
  return field == "scheme" ? "schemes" : "primitives";
}

// The JSON also has what follows from the results: the best rates, crossovers and comparisons.
Json report_json(Report report);
// Reads the fields that tables and charts need. Throws an Error that says which field is wrong.
Report read_report(const Json& json);
// One row a result.
std::string report_csv(const Report& report);

// Parts of that JSON, for `info` and `compare`.
Json machine_json(Machine machine);
Json sweep_json(Point point, const std::string& field);
Json scores_json(const Report& report);

}  // namespace ctrugpu::bench

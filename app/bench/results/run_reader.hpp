// Reads results files for comparing.
#pragma once

#include "app/bench/results/report.hpp"

namespace ctrugpu::bench {

inline constexpr size_t kMaxRuns = 100;

struct Run {
  std::string path;
  Report report;
  bool stored = false;  // it is one of the project's own results, not one of the user's
};

// "A" for the first run, and "AA" for the 27th.
std::string letter_of(size_t run);
// Its label, or else its GPU, or else its CPU.
std::string name_of(const Run& run);

// Computes rates and scores from the samples, whatever the JSON claims. Throws a bad-input Error.
Run parse_run(const Json& json);
// Reads the files, and `with_stored` adds the project's results of the same suite. Throws an Error that names
// the file, also if suites or workload versions differ.
std::vector<Run> read_runs(const std::vector<std::string>& paths, bool with_stored);

}  // namespace ctrugpu::bench

// From a preset to the points that exist on this machine.
#pragma once

#include "app/bench/measure/preset.hpp"
#include "app/bench/measure/workload.hpp"

namespace ctrugpu::bench {

struct Plan {
  struct Part {
    const Workload* workload;
    std::vector<Point> points;  // without repeats; points that can share a handle are adjacent
  };

  std::vector<Part> parts;  // in the suite's order
  std::vector<Skip> skipped;
};

// Throws a usage Error for a name that the suite lacks, and the reason if a required back end is unavailable.
Plan make_plan(const Suite& suite, const Preset& preset, const std::vector<int>& devices);

}  // namespace ctrugpu::bench

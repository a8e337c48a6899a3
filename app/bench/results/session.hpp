// Runs a plan.
#pragma once

#include "app/bench/measure/plan.hpp"
#include "app/bench/results/report.hpp"

namespace ctrugpu::bench {

struct Observer {
  std::function<void(u64 done, u64 total)> progress = [](u64, u64) {};  // counts measurements
  std::function<void(u64 done, u64 total)> holding = [](u64, u64) {};   // counts seconds
  std::function<bool()> interrupted = [] { return false; };             // asked between calls
};

// A mismatch or a lack of memory affects only its point. An interruption or a fault ends the run, and the
// report keeps the finished points. A fault before the first of them is thrown.
Report run_suite(const Suite& suite, const Preset& preset, const std::vector<int>& devices,
                 const Observer& observer = {});

}  // namespace ctrugpu::bench

// The figures that are computed from a run's results. They are never taken from a file.
#pragma once

#include "app/bench/results/best.hpp"

namespace ctrugpu::bench {

// Whether an interval is too wide for its figure to be relied on.
bool is_wide(const Interval& interval, double value);

// The geometric mean of some results' rates, and of the ends of their intervals.
Estimate estimate_of(const std::vector<const Result*>& results);

// The tasks whose rates go into a score.
std::vector<Point> scored_tasks(const Suite& suite);

// Null if the run has no score there.
const Score* score_in(const Report& report, Place place);

// Sets the report's `scores` or `why_no_score`, and the link's two-way rate.
void derive_figures(Report& report, const Suite& suite);

}  // namespace ctrugpu::bench

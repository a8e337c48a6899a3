// Runs side by side. The first is the baseline.
#pragma once

#include "app/bench/report/ranking.hpp"

namespace ctrugpu::bench {

// The winners of one sweep. Batch, streams and threads may differ, since each machine has its own best, and
// so may the back end in the row of the baseline's best.
struct Row {
  struct Cell {
    const Result* result = nullptr;  // null if the run lacks the sweep
    std::optional<double> ratio;     // to the baseline, if both have it
    Verdict verdict = Verdict::kTooClose;
  };

  Point point;
  std::vector<Cell> cells;  // by run
};

// By place, then back end, fastest first, then keys.
std::vector<Row> line_up(std::span<const Run> runs);

// Each ends with the ranking, and `brief` leaves out the rows of rates.
std::string comparison_text(std::span<const Run> runs, const Ranking& ranking, bool brief = false);
Json comparison_json(std::span<const Run> runs, const Ranking& ranking, bool brief = false);

// In gate.cpp. Gives one sentence for each failure: rates below `min_ratio` times the baseline's, a missing
// sweep, wrong outputs, or an interrupted run. A stored run is judged only if it is the baseline.
std::vector<std::string> gate_failures(std::span<const Run> runs, double min_ratio);

}  // namespace ctrugpu::bench

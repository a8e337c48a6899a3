// Prepares runs for ranking: which results count, which runs repeat one card, and which is the baseline.
#pragma once

#include <span>

#include "app/bench/results/run_reader.hpp"

namespace ctrugpu::bench {

// What to rank by. With both lists empty, that is the score.
struct Selection {
  std::vector<std::string> subjects;
  std::vector<std::string> operations;
  std::optional<Mode> mode;  // device or host

  [[nodiscard]] bool narrows() const { return !subjects.empty() || !operations.empty(); }
  [[nodiscard]] std::string name() const;  // "ml-kem-768 encaps"
};

// Drops the results that the selection leaves out. Throws a usage Error if no run has one of its names.
void narrow(std::vector<Run>& runs, const Selection& selection);

struct RunGroup {
  std::string label;  // with whatever tells it apart from other groups of that name
  std::vector<const Run*> runs;
  bool split = false;       // other runs have its label, but another set-up
  bool has_copies = false;  // one of its runs repeats the measurements of an earlier file
};

// Runs merge if they have the same label, hardware, build, driver and power limit, and copies count once.
// Unlabelled runs stay apart, since they may be one card before and after a change.
std::vector<RunGroup> group_runs(std::span<const Run> runs);

// Moves the first run of the group with this label to the front. Throws a usage Error that lists the labels.
void choose_baseline(std::vector<Run>& runs, const std::string& label);

}  // namespace ctrugpu::bench

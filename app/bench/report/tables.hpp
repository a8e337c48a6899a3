// One run's tables, for the terminal and the page.
#pragma once

#include "app/bench/results/best.hpp"
#include "app/text/grid.hpp"

namespace ctrugpu::bench {

struct Table {
  Grid grid;
  std::vector<std::string> notes = {};  // what its columns and marks mean

  void add_note(const std::string& note, bool applies = true);  // each only once
  // Empty if it has no rows.
  [[nodiscard]] std::string text() const;
};

// For a whole preset, a row a scheme for each way of calling, beside Kyber. Otherwise a row a point.
Table rate_table(const Report& report);
// ML-KEM from libcrypto and as published, and the hybrids beside libcrypto's.
Table kyber_table(const Report& report);
// What others have published, beside this run. For schemes, only the user's figures unless the preset is
// papers.
Table published_table(const Report& report);
Table score_table(const Report& report);
Table sustained_table(const Report& report);

// From which batch the GPU is ahead, one sentence for each subject.
std::vector<std::string> crossover_lines(const Report& report);

// In closing_table.cpp. What a run found, in 80 columns, for someone who has read no manual.
std::string closing_table(const Report& report);

}  // namespace ctrugpu::bench

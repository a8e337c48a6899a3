// Overlaps reading, computing and writing.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/types.hpp"

namespace ctrugpu {

// A block stays in one slot from its read to its write, so this many are in memory at once.
inline constexpr size_t kPipelineSlots = 4;

struct Stages {
  std::function<bool(size_t slot)> read;  // true if that block was the last
  std::function<void(size_t slot)> compute;
  std::vector<std::function<void(size_t slot, bool last)>> writes;  // one for each output, on its own thread
};

// Each stage takes the blocks in order at its own pace, and `compute` runs on the calling thread. After an
// error the blocks before the one at fault are finished, so the error thrown is always that of the earliest
// block.
void run_pipeline(const Stages& stages);

// Is called with the count of records done so far, and with their total if that is known or can be estimated.
using ProgressReport = std::function<void(u64 done, std::optional<u64> total)>;

}  // namespace ctrugpu

// Kernels that leak a secret of each thread, to show that the counters can tell.
#pragma once

#include <array>

#include "base/types.hpp"

namespace ctrugpu::test {

inline constexpr int kPlantedThreads = 256;

// Each takes `const u8* secrets` and `u32* table`, with an entry for each thread.
struct PlantedKernel {
  const char* name;
  const void* entry;
};
extern const std::array<PlantedKernel, 5> kPlantedKernels;

}  // namespace ctrugpu::test

// What a plan must know of one scheme's kernels on one back end.
#pragma once

#include "base/types.hpp"

namespace ctrugpu::gpu {

struct Tuning {
  // A smaller slice's kernels would take just as long, so splitting would only add launches.
  size_t min_slice = 1024;
  bool slow_keygen = false;   // whether the kernels make keys more slowly than the link carries them
  bool long_encaps = false;   // whether even a small encapsulation outlasts the thread pool's spin
  bool large_blocks = false;  // whether one block takes a whole multiprocessor
};

}  // namespace ctrugpu::gpu

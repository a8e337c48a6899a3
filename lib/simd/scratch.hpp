// Working memory that is too large for the stack.
#pragma once

#include "scheme/batch.hpp"

namespace ctrugpu::simd {

// Calls `work` with a Buffer of `size` bytes. This is built for any CPU, because a target's own code must not
// hold a copy of Buffer's inline functions.
Failure with_scratch(size_t size, const Batch& batch, Failure (*work)(const Batch&, void* scratch));

}  // namespace ctrugpu::simd

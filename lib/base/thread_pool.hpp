// The one thread pool of a process. Its threads start when a loop first needs them, and that holds in a
// forked child too.
#pragma once

#include <functional>

#include "base/types.hpp"

namespace ctrugpu {

// The number of cores that this process may run on, or fewer if its CPU quota cannot keep them busy.
unsigned usable_cores();

// The number of threads that it takes to saturate the memory bus with copies or checksums.
unsigned memory_threads();

// Calls body(i) for each i < count, on up to `threads` threads. This thread is one of them, and runs body(0).
// When every call has ended, it throws the error with the lowest index. Any number of threads may run loops
// at once, and loops may nest.
void in_parallel(size_t count, const std::function<void(size_t)>& body, size_t threads = memory_threads());

// Like in_parallel(), but each call gets its own thread, so the calls may wait for each other.
void side_by_side(size_t count, const std::function<void(size_t)>& body);

}  // namespace ctrugpu

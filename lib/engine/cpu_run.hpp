#pragma once

#include "scheme/request.hpp"

namespace ctrugpu {

// Splits a request among up to `threads` threads, and returns its first bad record.
Failure run_on_cpu(const Scheme& scheme, const CpuKem& kem, Request request, unsigned threads);

// A thread is woken only for two full groups of records or more.
size_t cpu_workers(const CpuKem& kem, size_t records, unsigned threads);

}  // namespace ctrugpu

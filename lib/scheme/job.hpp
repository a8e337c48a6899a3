// One request, as the threads that share it see it.
#pragma once

#include <algorithm>
#include <atomic>

#include "base/thread_pool.hpp"
#include "scheme/request.hpp"

namespace ctrugpu {

// Hands out consecutive slices of a request to any number of threads, so that a faster one takes more.
class Job {
 public:
  explicit Job(const Request& request) : request_(request) {}

  // The next slice, of at most `size` records. There is none once all are taken or the job has failed.
  std::optional<Request> take(size_t size) {
    const size_t start = next_.fetch_add(size, std::memory_order_relaxed);
    if (start >= request_.count) return std::nullopt;
    return request_.slice(start, std::min(size, request_.count - start));
  }

  [[nodiscard]] bool is_taken() const { return next_.load(std::memory_order_relaxed) >= request_.count; }

  void abandon() { next_.store(request_.count, std::memory_order_relaxed); }

  // Slices go out in order and each is finished, so the lowest record reported is the first bad one.
  void report(Failure failure) {
    if (request_.statuses.size == 0) abandon();
    const u64 code = failure_code(failure.record, failure.status);
    u64 lowest = first_failure_.load();
    while (code < lowest && !first_failure_.compare_exchange_weak(lowest, code)) {
    }
  }
  [[nodiscard]] Failure first_failure() const {
    return first_failure_ == kNone ? kNoFailure : Failure::of(first_failure_);
  }

 private:
  static constexpr u64 kNone = ~u64{0};

  Request request_;
  std::atomic<size_t> next_ = 0;
  std::atomic<u64> first_failure_ = kNone;
};

// Calls work(worker, job) on as many threads as there are workers, and returns the first bad record. Each
// worker takes slices until there are none, and leaves nothing in flight, whether it returns or throws.
template <class Work>
Failure run_in_parallel(size_t workers, const Request& request, const Work& work) {
  Job job(request);
  const auto run_worker = [&](size_t worker) {
    try {
      work(worker, job);
    } catch (...) {
      job.abandon();
      throw;
    }
  };
  in_parallel(workers, run_worker, workers);
  return job.first_failure();
}

}  // namespace ctrugpu

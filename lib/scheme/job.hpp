// One call, as the workers that share it see it.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <vector>

#include "scheme/call.hpp"

namespace ctrugpu {

// Hands out consecutive slices of a call to any number of threads, so a faster worker takes more.
class Job {
 public:
  explicit Job(const Call& call) : call_(call) {}

  // The next slice, of at most `most` records. None once all are taken or the job has failed.
  std::optional<Call> take(size_t most) {
    const size_t start = next_.fetch_add(most, std::memory_order_relaxed);
    if (start >= call_.count) return std::nullopt;
    return call_.slice(start, std::min(most, call_.count - start));
  }

  [[nodiscard]] bool is_taken() const { return next_.load(std::memory_order_relaxed) >= call_.count; }

  void abandon() { next_.store(call_.count, std::memory_order_relaxed); }

  // Slices go out in order and each is finished, so the least record reported is the first bad one.
  void report(Failure failure) {
    if (call_.statuses.size == 0) abandon();
    const u64 code = failure_code(failure.record, failure.status);
    u64 least = first_failure_.load();
    while (code < least && !first_failure_.compare_exchange_weak(least, code)) {
    }
  }
  [[nodiscard]] std::optional<Failure> first_failure() const {
    return first_failure_ == kNone ? std::nullopt : std::optional(Failure::of(first_failure_));
  }

 private:
  static constexpr u64 kNone = ~u64{0};

  Call call_;
  std::atomic<size_t> next_ = 0;
  std::atomic<u64> first_failure_ = kNone;
};

// What one host thread does: drive a CPU core, or some streams of a GPU. It takes slices until there are
// none. Whether it returns or throws, nothing of the job is still in flight.
using Worker = std::function<void(Job&)>;
using Crew = std::vector<Worker>;

}  // namespace ctrugpu

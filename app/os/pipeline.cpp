#include "app/os/pipeline.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "app/os/waiting.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu {
namespace {

class Pipeline {
 public:
  // The caller has already read block 0.
  explicit Pipeline(const Stages& stages) : stages_(stages), done_(kFirstWrite + stages.writes.size()) {
    done_[kRead] = 1;
  }

  void run() {
    // Each stage needs its own thread, since it may wait on a pipe until another stage has run.
    side_by_side(done_.size(), [this](size_t stage) { run_stage(stage); });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  enum Stage : u8 { kCompute, kRead, kFirstWrite };
  static constexpr u64 kUnknown = ~u64{0};

  [[nodiscard]] bool may_start(size_t stage, u64 block) const {
    if (stage == kRead) return block < *std::ranges::min_element(done_) + kPipelineSlots;
    return block < done_[stage == kCompute ? kRead : kCompute];
  }

  void run_stage(size_t stage) {
    std::unique_lock lock(mutex_);
    for (u64 block = done_[stage];; done_[stage] = ++block, changed_.notify_all()) {
      const auto is_over = [&] { return block >= std::min(blocks_, failed_block_); };
      changed_.wait(lock, [&] { return is_over() || may_start(stage, block); });
      if (is_over()) return;
      bool last = block + 1 == blocks_;
      std::exception_ptr failure;
      lock.unlock();
      try {
        if (stage == kRead) last = stages_.read(block % kPipelineSlots);
        if (stage == kCompute) stages_.compute(block % kPipelineSlots);
        if (stage >= kFirstWrite) stages_.writes[stage - kFirstWrite](block % kPipelineSlots, last);
      } catch (...) {
        failure = std::current_exception();
        give_up_waiting(failure);  // otherwise another stage could wait on a FIFO for ever
      }
      lock.lock();
      if (last) blocks_ = block + 1;
      if (failure && block < failed_block_) {
        failed_block_ = block;
        failure_ = failure;
      }
    }
  }

  const Stages& stages_;
  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  std::vector<u64> done_;  // how many blocks each stage has finished
  u64 blocks_ = kUnknown;
  u64 failed_block_ = kUnknown;
  std::exception_ptr failure_;
};

}  // namespace

void run_pipeline(const Stages& stages) {
  if (!stages.read(0)) return Pipeline(stages).run();
  stages.compute(0);  // one block has nothing to overlap with
  side_by_side(stages.writes.size(), [&](size_t index) {
    try {
      stages.writes[index](0, true);
    } catch (...) {
      give_up_waiting(std::current_exception());
      throw;
    }
  });
}

}  // namespace ctrugpu

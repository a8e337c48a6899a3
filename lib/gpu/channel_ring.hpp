// One thread's channels, which take the slices of a job in turn.
#pragma once

#include <chrono>
#include <deque>

#include "gpu/channel.hpp"

namespace ctrugpu::gpu {

using Clock = std::chrono::steady_clock;

// The thread makes every call to the driver, and moves on whichever slice is ready. So the pool stages later
// slices and delivers earlier ones while the GPU works on those between.
class ChannelRing {
 public:
  // It uses `plan.streams` channels from `first` on, which have been prepared for the plan.
  ChannelRing(std::deque<Channel>& channels, size_t first, const Plan& plan, Job& job);

  // Takes slices until the job has none left, and returns when they are delivered and wiped.
  void run();

 private:
  // Each of these takes the oldest slice that waits for it through one step, or returns false.
  bool try_stage();
  bool try_launch();
  bool try_wipe_inputs();
  bool try_deliver();
  bool try_free();

  void wait();
  // Whether the next slice must wait, because as many as the plan allows are computing.
  [[nodiscard]] bool is_paced() const;
  [[nodiscard]] Channel& channel_of(size_t slice) const;

  std::deque<Channel>& channels_;
  size_t first_;
  const Plan& plan_;
  Job& job_;
  BackgroundLoops copies_;
  Clock::time_point spin_until_;
  // How many slices have had each step.
  size_t staged_ = 0;
  size_t launched_ = 0;
  size_t uploaded_ = 0;
  size_t delivered_ = 0;
  size_t freed_ = 0;
};

}  // namespace ctrugpu::gpu

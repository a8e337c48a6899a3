#include "gpu/channel_ring.hpp"

#include <thread>

namespace ctrugpu::gpu {
namespace {

// Waking takes up to a tenth of a millisecond, which a longer wait than this would not notice.
constexpr auto kMaxSpin = std::chrono::milliseconds(10);

}  // namespace

ChannelRing::ChannelRing(std::deque<Channel>& channels, size_t first, const Plan& plan, Job& job)
    : channels_(channels),
      first_(first),
      plan_(plan),
      job_(job),
      copies_(plan.copiers),
      spin_until_(Clock::now() + kMaxSpin) {}

Channel& ChannelRing::channel_of(size_t slice) const {
  return channels_[first_ + slice % plan_.streams];
}

void ChannelRing::run() {
  bool ending = false;
  while (!ending || freed_ < staged_) {
    if (!ending && job_.is_taken()) {
      ending = true;
      spin_until_ = Clock::now() + kMaxSpin;
    } else if (!(try_launch() || try_stage() || try_free() || try_deliver() || try_wipe_inputs())) {
      wait();
    }
  }
  // A channel that was freed for a slice which another thread then took still holds secrets.
  for (size_t i = 0; i < plan_.streams; i++) channel_of(i).wipe(copies_);
  while (!copies_.has_ended(copies_.ticket())) wait();
}

bool ChannelRing::try_stage() {
  if (staged_ - freed_ == plan_.streams || job_.is_taken()) return false;
  if (const auto slice = job_.take(plan_.slice)) channel_of(staged_++).stage(*slice, copies_);
  return true;
}

// The host delays the launch itself. Launching at once, on a stream that waits for the earlier slice,
// measures 6% slower.
bool ChannelRing::is_paced() const {
  return plan_.computing < plan_.streams && launched_ >= delivered_ + plan_.computing &&
         !channel_of(launched_ - plan_.computing).run().has_computed();
}

bool ChannelRing::try_launch() {
  if (launched_ == staged_ || !copies_.has_ended(channel_of(launched_).ticket()) || is_paced()) return false;
  Channel& channel = channel_of(launched_);
  const bool is_last = launched_ != 0 && launched_ + 1 == staged_ && job_.is_taken();
  channel.stream().sharers = is_last ? plan_.last_sharers : plan_.sharers;
  channel.stream().rivals = plan_.rivals;
  channel.launch();
  launched_++;
  return true;
}

// Until the job is taken, the channel's next slice overwrites the secrets.
bool ChannelRing::try_wipe_inputs() {
  uploaded_ = std::max(uploaded_, delivered_);
  if (uploaded_ == launched_ || !job_.is_taken() || !channel_of(uploaded_).try_wipe_inputs(copies_))
    return false;
  uploaded_++;
  return true;
}

bool ChannelRing::try_deliver() {
  if (delivered_ == launched_ || !channel_of(delivered_).stream().is_idle()) return false;
  channel_of(delivered_++).deliver(job_, copies_);
  return true;
}

bool ChannelRing::try_free() {
  if (freed_ == delivered_ || !copies_.has_ended(channel_of(freed_).ticket())) return false;
  freed_++;
  return true;
}

// It waits for the GPU by spinning at the start, which covers a short call, and again after the last slice is
// taken. In between it sleeps, since the other channels keep the GPU busy while it wakes.
void ChannelRing::wait() {
  if (copies_.help()) return;
  if ((launched_ < staged_ && !is_paced()) || freed_ < delivered_ || delivered_ == launched_) {
    std::this_thread::yield();  // to the pool's threads, in case they share this core
  } else if (Clock::now() >= spin_until_) {
    channel_of(delivered_).stream().sleep();
  } else if (plan_.stands_by && job_.is_taken()) {
    copies_.stand_by();
  }
}

}  // namespace ctrugpu::gpu

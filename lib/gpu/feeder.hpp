// Feeds GPUs: deals the slices of a request to streams, within a limit on memory.
#pragma once

#include <deque>

#include "gpu/channel_ring.hpp"

namespace ctrugpu::gpu {

// The limit on the records in flight, for each multiprocessor of a card with a watchdog. On Hopper the
// slowest operation takes 60 ms for so many records, in several launches, and they still fill the card four
// times over.
inline constexpr size_t kWatchedRecords = 2048;

// The streams and memory of one GPU.
class Feeder {
 public:
  // Loads the kernels. Each of the three limits may be 0, for the default.
  Feeder(const Target& target, unsigned max_threads, unsigned max_streams, size_t max_bytes);
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  ~Feeder();

  // Makes the channels ready for `count` records of a piece. It allocates only if they are too small.
  Plan prepare(const Piece& piece, size_t count);
  // The work of one of that plan's threads. The job's master seed is in pinned memory.
  void feed(Job& job, const Plan& plan, size_t thread);

  // Queues a request, whose columns the device can address, on a caller's stream.
  void queue(Request request, const Locations& locations, void* stream);
  void wait_for_queue();

  [[nodiscard]] const Device& device() const { return target_.device; }
  // Pinned memory for the master seed of a request that is not queued.
  [[nodiscard]] const Buffer& master_seed() const { return master_seed_; }

 private:
  // What a queued request needs until the stream has passed it.
  struct Queued {
    Buffer master_seed;
    std::unique_ptr<Fence> done;
    Buffer outgrown;  // device memory that earlier requests still use
  };

  [[nodiscard]] size_t fit(const Piece& piece, size_t slice, size_t channels) const;
  void make_room(size_t channels, size_t bytes_each);

  Target target_;
  unsigned max_threads_;
  unsigned max_streams_;
  size_t max_bytes_;
  Buffer master_seed_;
  CopyStreams copy_streams_;
  std::deque<Channel> channels_;  // queued requests use the first one's memory
  std::deque<Queued> queued_;
};

// Splits a request among the GPUs, none of which may have anything queued, and returns its first bad record.
Failure run_on_gpus(std::span<Feeder* const> feeders, Request request, const Locations& locations);

}  // namespace ctrugpu::gpu

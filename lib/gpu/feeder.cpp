#include "gpu/feeder.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/random.hpp"

namespace ctrugpu::gpu {
namespace {

// A larger card needs larger slices to fill it, above all in key generation. A quarter of the free memory is
// left for the driver and for the kernels' code.
size_t memory_limit(const Device& device, size_t given) {
  const size_t usual = std::max(size_t{1} << 30, device.info().memory_bytes / 16);
  return std::min(given != 0 ? given : usual, device.free_bytes() / 4 * 3);
}

// Gives the request a master seed in `pinned` if it needs one: its own, or a fresh one.
void pin_master_seed(Request& request, const Buffer& pinned) {
  if (request.master_seed != nullptr) {
    std::memcpy(pinned.data(), request.master_seed, kMasterSeedBytes);
  } else if (request.needs_fresh_seeds()) {
    fill_random(pinned.bytes());
  } else {
    return;
  }
  request.master_seed = pinned.data();
}

}  // namespace

Failure run_on_gpus(std::span<Feeder* const> feeders, Request request, const Locations& locations) {
  for (const Feeder* feeder : feeders) feeder->device().require_intact();
  const Buffer& pinned = feeders.front()->master_seed();
  const Buffer wiped_on_return(pinned.data(), pinned.size(), [](u8* seed) { wipe(seed, kMasterSeedBytes); });
  pin_master_seed(request, pinned);

  Failure first = kNoFailure;
  for (const Piece& piece : pieces_of(request, locations)) {
    struct Worker {
      Feeder* feeder;
      Plan plan;
      size_t thread;
    };
    std::vector<Worker> workers;
    for (Feeder* feeder : feeders) {
      const Plan plan = feeder->prepare(piece, ceil_div(piece.request.count, feeders.size()));
      for (size_t thread = 0; thread < plan.threads; thread++) workers.push_back({feeder, plan, thread});
    }
    const Failure failure = run_in_parallel(workers.size(), piece.request, [&](size_t i, Job& job) {
      workers[i].feeder->feed(job, workers[i].plan, workers[i].thread);
    });
    if (!first) first = failure;
  }
  return first;
}

Feeder::Feeder(const Target& target, unsigned max_threads, unsigned max_streams, size_t max_bytes)
    : target_(target),
      max_threads_(max_threads),
      max_streams_(max_streams),
      max_bytes_(memory_limit(target.device, max_bytes)),
      master_seed_(target.device.allocate(Memory::kPinned, kMasterSeedBytes)),
      copy_streams_{target.device.make_stream(), target.device.make_stream()} {
  for (const auto list : {target.program.kernels, target.key_program.kernels}) {
    for (const kernels::Kernel* kernel : list) std::ignore = target.device.resources(*kernel);
  }
}

Feeder::~Feeder() {
  try {
    wait_for_queue();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a dead device runs nothing more
  }
}

// The largest slice, up to `slice`, that so many channels can run side by side.
size_t Feeder::fit(const Piece& piece, size_t slice, size_t channels) const {
  const DeviceInfo& info = device().info();
  if (info.has_watchdog) slice = std::min(slice, ceil_div(kWatchedRecords * info.multiprocessors, channels));
  const size_t max_bytes = max_bytes_ / channels;
  for (; DeviceRun::memory_needed(target_, piece, slice) > max_bytes; slice = ceil_div(slice, 2)) {
    if (slice > 1) continue;
    throw OutOfMemory(
        fmt::format("{} bytes of GPU memory a stream do not hold one record; use fewer streams and threads, "
                    "or stop other GPU programs",
                    max_bytes));
  }
  return slice;
}

// Frees what it must so that the first `channels` can each grow to `bytes_each` within the limit. If only one
// is needed, it keeps its memory, which queued requests may be using.
void Feeder::make_room(size_t channels, size_t bytes_each) {
  while (channels_.size() < channels) channels_.emplace_back(target_, copy_streams_);
  size_t total = 0;
  for (size_t i = 0; i < channels_.size(); i++) {
    total += std::max(channels_[i].run().memory.size(), i < channels ? bytes_each : 0);
  }
  for (size_t i = channels == 1 ? 1 : 0; i < channels_.size() && total > max_bytes_; i++)
    channels_[i].run().memory = {};
}

Plan Feeder::prepare(const Piece& piece, size_t count) {
  Plan plan(target_.scheme, piece, count, max_threads_, max_streams_, target_.tuning);
  const size_t channels = plan.channels();
  // Windows and WSL2 limit pinned memory, so a refusal of that only halves the slices. A full GPU is an
  // error, since the slices that still fit it could be far slower than the CPU.
  for (plan.slice = fit(piece, plan.slice, channels);; plan.slice = ceil_div(plan.slice, 2)) {
    const size_t device_bytes = DeviceRun::memory_needed(target_, piece, plan.slice);
    make_room(channels, device_bytes);
    for (size_t i = 0; i < channels; i++) channels_[i].reserve(device_bytes);
    try {
      for (size_t i = 0; i < channels; i++) channels_[i].prepare(piece, plan);
      return plan;
    } catch (const OutOfMemory&) {
      if (plan.slice == 1) throw;
      for (Channel& channel : channels_) channel.free_staging();
    }
  }
}

void Feeder::feed(Job& job, const Plan& plan, size_t thread) {
  const size_t first = thread * plan.streams;
  try {
    ChannelRing(channels_, first, plan, job).run();
  } catch (...) {
    for (size_t i = 0; i < plan.streams; i++) channels_[first + i].recover();
    throw;
  }
}

void Feeder::queue(Request request, const Locations& locations, void* stream) {
  const std::unique_ptr<Stream> borrowed = device().borrow_stream(stream);
  Queued entry = {device().allocate(Memory::kPinned, kMasterSeedBytes), device().make_fence(), {}};
  pin_master_seed(request, entry.master_seed);
  const std::vector<Piece> pieces = pieces_of(request, locations);
  std::vector<size_t> slices;
  size_t needed = 0;
  for (const Piece& piece : pieces) {
    slices.push_back(fit(piece, std::min(piece.request.count, kMaxSlice), 1));
    needed = std::max(needed, DeviceRun::memory_needed(target_, piece, slices.back()));
  }
  make_room(1, needed);
  DeviceRun& run = channels_.front().run();
  while (queued_.size() > 1 && queued_.front().done->passed()) queued_.pop_front();

  if (run.memory.size() < needed)
    entry.outgrown = std::exchange(run.memory, device().allocate(Memory::kDevice, needed));
  const Queued& queued = queued_.emplace_back(std::move(entry));
  try {
    if (queued_.size() > 1) borrowed->follow(*queued_[queued_.size() - 2].done);
    for (size_t i = 0; i < pieces.size(); i++) {
      for (Job job(pieces[i].request); const auto slice = job.take(slices[i]);)
        run.enqueue(Streams(*borrowed), {*slice, pieces[i].routes});
    }
    if (request.master_seed != nullptr) borrowed->fill(queued.master_seed.data(), 0, kMasterSeedBytes);
    borrowed->set(*queued.done);
  } catch (...) {
    borrowed->wait();
    wait_for_queue();
    channels_.front().recover();
    throw;
  }
}

void Feeder::wait_for_queue() {
  if (queued_.empty()) return;
  // They are dropped after a fault too, which wipes their seeds.
  const std::deque<Queued> all = std::exchange(queued_, {});
  device().require_intact();
  Stream& own = channels_.front().stream();
  for (const Queued& queued : all) {
    if (!queued.done->passed()) own.follow(*queued.done);
  }
  if (!own.is_idle()) own.sleep();
  channels_.front().run().reset(own);
}

}  // namespace ctrugpu::gpu

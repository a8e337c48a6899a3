// The hashes that start or end an operation, as a kernel of their own. A batch too small to fill the chip is
// limited by latency, so several lanes share each hash, and the ring arithmetic then spreads over more warps.
#pragma once

#include <utility>

#include "kernels/warp/sponge.cuh"

namespace ctrugpu::kernels {

// The argument of the kernel that follows.
struct AfterHashes {
  WarpTask task;
  bool hashed;  // whether EarlyHashes has already run
};

// Job::hash(batch, record, scratch, hashing) leaves one record's results in scratch memory. Jobs run side by
// side, and each may have a kColumnUse.
template <class... Jobs>
struct EarlyHashes {
  template <Hashing kHashing, int kBlockWarps>
  struct Kernel {
    static constexpr bool kByWarp = kHashing == Hashing::kByWarp;
    static constexpr const char* kName = kByWarp ? "hashes by warps" : "hashes in pairs";
    static constexpr int kWarps = kBlockWarps;
    static constexpr int kResidentWarps = kWarps;
    static constexpr int kLanes = kByWarp ? kWarpSize : 2;           // of a record
    static constexpr size_t kRecords = kWarps * kWarpSize / kLanes;  // of a block
    static constexpr ColumnUse kColumnUse = {(kColumnUseOf<Jobs>.reads_inputs || ...),
                                             (kColumnUseOf<Jobs>.writes_public_outputs || ...)};
    using Argument = Task;
    struct Shared {};

    // Launches only if each block can have its own multiprocessor, and returns whether it did.
    static bool try_launch(Launcher& launcher, const Task& task) {
      const size_t blocks = sizeof...(Jobs) * ceil_div(task.batch.count, kRecords);
      if (std::cmp_greater(blocks, launcher.multiprocessors())) return false;
      launch<Kernel>(launcher, blocks, task);
      return true;
    }

    static CTRUGPU_DEVICE void run(Shared& /*shared*/, const Task& task) {
      const Batch& batch = task.batch;
      const size_t first = block_id() / sizeof...(Jobs) * kRecords + (thread_id() - lane_id()) / kLanes;
      if (first >= batch.count) return;
      // Spare lanes repeat the last record, and so store the same bytes.
      const size_t record = std::min(first + lane_id() / kLanes, batch.count - 1);
      size_t job = 0;
      ((job++ == block_id() % sizeof...(Jobs) ? Jobs::hash(batch, record, task.scratch, kHashing) : void()),
       ...);
    }
  };
  using ByWarps = Kernel<Hashing::kByWarp, 8>;
  using InPairs = Kernel<Hashing::kInPairs, 4>;

  // Launches only if the batch is small, and returns whether it did. That depends on the number of jobs, and
  // not on what they are.
  static bool try_launch(Launcher& launcher, const Task& task) {
    constexpr size_t kMaxRecords = 4096;
    return task.batch.count <= kMaxRecords &&
           (ByWarps::try_launch(launcher, task) || InPairs::try_launch(launcher, task));
  }

  // Launches K. If the batch is small, it first launches an EarlyHashes kernel, gives K at most `max_warps`
  // warps, and returns true.
  template <class K>
  static bool enqueue_before(Launcher& launcher, const Task& whole, size_t max_warps) {
    const bool small = try_launch(launcher, whole);
    const WarpTask task = small ? WarpTask(whole, max_warps) : WarpTask(whole, launcher);
    launch<K>(launcher, task.warps(), {task, small});
    return small;
  }
};

}  // namespace ctrugpu::kernels

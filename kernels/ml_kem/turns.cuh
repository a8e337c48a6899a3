// How a block gives each half of a warp its records, and their matrices.
#pragma once

#include "kernels/ml_kem/scratch.cuh"
#include "kernels/warp/record_io.cuh"

namespace ctrugpu::kernels::ml_kem {

// The record that half a warp works on. A half with no record of its own repeats its neighbour's, and writes
// nothing.
struct Turn {
  u32 record;
  bool writes;
  Transposer& transposer;
};

// Gives the two halves of a warp records `pair` and `pair` + 1, out of the `count` that start at `first`.
// Each half calls work(turn, its secrets, its index), and the secrets are then wiped.
template <class P, class Secrets, class Work>
CTRUGPU_DEVICE void take_turn(const Task& task, u32 first, int count, int pair, Transposer& transposer,
                              Work work) {
  Secrets* secrets = Scratch<P>::template secrets<Secrets>(task) + first;
  const int wanted = pair + lane_id() / kSide;
  const int slot = minimum(wanted, count - 1);
  work(Turn{first + slot, slot == wanted, transposer}, secrets[slot], slot);
  sync_warp();
  wipe_objects(secrets + pair, minimum(2, count - pair));
}

CTRUGPU_DEVICE int records_from(const Batch& batch, u32 first, int limit) {
  return static_cast<int>(std::min<size_t>(batch.count - first, limit));
}

// 64 threads call this together, and `thread` is the caller's index among them.
template <class P, class Secrets>
CTRUGPU_DEVICE void prefetch_secrets(const Task& task, u32 first, int count, int thread) {
  constexpr int kLine = 128;
  const u8* start = view_as<u8>(Scratch<P>::template secrets<Secrets>(task) + first);
  CTRUGPU_NO_UNROLL
  for (int at = kLine * thread; at < count * static_cast<int>(sizeof(Secrets)); at += kLine * 2 * kWarpSize)
    prefetch(start + at);
}

// The matrices that two warps sample at once.
template <class P>
struct Tile {
  static constexpr int kThreads = 2 * kWarpSize;
  static constexpr int kEntries = P::kK * P::kK;
  static constexpr int kRecords = kThreads / kEntries;
  Matrix<P::kK> matrices[kRecords];

  // Returns the sampler for this thread's entry in the matrices of the `count` records that start at `first`.
  template <class Work>
  CTRUGPU_DEVICE EntrySampler<P::kK> sampler(const Batch& batch, u32 first, int count) {
    const int thread = thread_id() % kThreads;
    const u32 record = first + minimum(thread / kEntries, count - 1);
    return {view_as<MatrixEntry>(matrices), thread, thread < count * kEntries,
            Work::public_key(batch, record) + P::kRhoOffset, Work::kTransposed};
  }
};

// Both kernels below take a Work from products.cuh, with run(task, turn, secrets, add_row_times). That calls
// add_row_times(row, vector, sum) once for each row of the matrix, in order.

// A block samples its records' matrices, with one thread for each entry, and then multiplies by them. Blocks
// drift out of step, so the logic pipe hashes for some while the multiplier pipe works for others. If the
// batch shares one key, ExpandKey has already made the matrix.
template <class P, class Work, bool kOneKey>
struct InPhases {
  static constexpr const char* kName = kOneKey ? "ML-KEM encryption, one key" : Work::kName;
  // Six such blocks just fill the shared memory of compute capability 9.0.
  static constexpr int kWarps = 2;
  static constexpr int kResidentWarps = P::kK < 4 ? 12 : warps_if_tight(12);
  using Secrets = typename Work::Secrets;

  struct Argument {
    WarpTask task;
    int records;  // in a block
  };
  struct Transposers {
    Transposer of_warp[kWarps];
  };
  struct WithTile : Transposers {
    Tile<P> tile;
  };
  using Shared = std::conditional_t<kOneKey, Transposers, WithTile>;

  static void enqueue(Launcher& launcher, const WarpTask& task) {
    // A small batch gets a warp for each scheduler, so that each warp takes as few turns as possible.
    constexpr size_t kInOneTurn = 2 * kWarps;
    const size_t schedulers = 4 * launcher.multiprocessors();
    const size_t turns = ceil_div(task.batch.count, 2 * schedulers);
    const size_t records = kOneKey ? kInOneTurn : std::min<size_t>(turns * kInOneTurn, Tile<P>::kRecords);
    launch<InPhases>(launcher, ceil_div(task.batch.count, records), {task, static_cast<int>(records)});
  }

  static CTRUGPU_DEVICE void run(Shared& shared, const Argument& argument) {
    const WarpTask& task = argument.task;
    const u32 first = static_cast<u32>(block_id()) * argument.records;
    const int count = records_from(task.batch, first, argument.records);
    prefetch_secrets<P, Secrets>(task, first, count, thread_id());
    if constexpr (!kOneKey) {
      if (vote(thread_id() < count * Tile<P>::kEntries) != 0)
        shared.tile.template sampler<Work>(task.batch, first, count).fill();
      sync_block();
    }
    const int warp = warp_id();
    CTRUGPU_NO_UNROLL
    for (int pair = 2 * warp; pair < count; pair += 2 * kWarps) {
      take_turn<P, Secrets>(task, first, count, pair, shared.of_warp[warp],
                            [&](const Turn& turn, const Secrets& secrets, int slot) {
                              Work::run(task, turn, secrets, [&](int row, const auto& vector, Piece& sum) {
                                matrix_of(shared, task, slot).add_row_times(row, vector, sum);
                              });
                            });
    }
  }

 private:
  static CTRUGPU_DEVICE const Matrix<P::kK>& matrix_of(const Shared& shared, const Task& task, int slot) {
    if constexpr (kOneKey) {
      return Scratch<P>::key(task).transposed_a;
    } else {
      return shared.tile.matrices[slot];
    }
  }
};

// Most cards have shared memory for only one or two tiles. On those, a block has one tile and two kinds of
// warp: samplers fill the tile, and multipliers read it. Samplers hash in registers, and hold the tile only
// while they store to it. On a card with room for six tiles, this is 13% slower than InPhases.
//
//   samplers 0      hash 0  store 0  hash 2           store 2  hash 4
//   samplers 1      hash 1                   store 1  hash 3
//   multipliers 0                    read 0  finish 0, start 2 read 2
//   multipliers 1                                     read 1   finish 1, start 3
template <class P, class Work>
struct InPipeline {
  static constexpr const char* kName = Work::kPipelineName;
  static constexpr int kRecords = Tile<P>::kRecords;
  static constexpr int kSamplerGroups = 2;
  static constexpr int kSamplerWarps = Tile<P>::kThreads / kWarpSize;  // in a group
  static constexpr int kMultiplierWarps = ceil_div(kRecords, 2);
  // A block has at most 12 warps, so that each thread gets 168 registers.
  static constexpr int kMultiplierGroups = kMultiplierWarps <= 4 ? 2 : 1;
  static constexpr int kWarps = kSamplerGroups * kSamplerWarps + kMultiplierGroups * kMultiplierWarps;
  static constexpr int kResidentWarps = kWarps;
  using Secrets = typename Work::Secrets;

  struct Argument {
    WarpTask task;
    u32 stride;  // records from one of a block's tiles to its next
  };
  struct Shared {
    Transposer of_warp[kMultiplierGroups * kMultiplierWarps];
    Tile<P> tile;
  };

  static void enqueue(Launcher& launcher, const WarpTask& task) {
    const size_t blocks =
        std::min(ceil_div(task.batch.count, kRecords), launcher.resident_blocks(kKernel<InPipeline>));
    launch<InPipeline>(launcher, blocks, {task, static_cast<u32>(blocks) * kRecords});
  }

  static CTRUGPU_DEVICE void run(Shared& shared, const Argument& argument) {
    const int warp = warp_id();
    if (warp < kSamplerGroups * kSamplerWarps) {
      sample(shared, argument, warp / kSamplerWarps);
    } else {
      multiply(shared, argument, warp - kSamplerGroups * kSamplerWarps);
    }
  }

 private:
  // A pair of barriers between samplers and multipliers. Each signals that the tile is full for multiplier
  // group `which`, or that it is free for sampler group `which`.
  template <int kFirst, int kArrivingSamplerGroups>
  struct Barriers {
    static constexpr int kThreads = (kArrivingSamplerGroups * kSamplerWarps + kMultiplierWarps) * kWarpSize;
    static CTRUGPU_DEVICE void wait(int which) {
      which == 0 ? wait_at<kFirst, kThreads>() : wait_at<kFirst + 1, kThreads>();
    }
    static CTRUGPU_DEVICE void arrive(int which) {
      which == 0 ? arrive_at<kFirst, kThreads>() : arrive_at<kFirst + 1, kThreads>();
    }
  };
  using Full = Barriers<1, 1>;
  // The samplers that filled the tile also arrive at this barrier. The multipliers' arrival already implies
  // theirs, but compute-sanitizer's racecheck does not follow a chain of barriers.
  using Free = Barriers<3, 2>;

  // The first record of this block's tile.
  static CTRUGPU_DEVICE u32 start_of(const Argument& argument, u32 tile) {
    return static_cast<u32>(block_id()) * kRecords + tile * argument.stride;
  }

  static CTRUGPU_DEVICE void free_tile(const Argument& argument, u32 tile) {
    if (start_of(argument, tile + 1) < argument.task.batch.count)
      Free::arrive(static_cast<int>((tile + 1) % kSamplerGroups));
  }

  static CTRUGPU_DEVICE void sample(Shared& shared, const Argument& argument, int group) {
    const Batch& batch = argument.task.batch;
    CTRUGPU_NO_UNROLL
    for (u32 tile = group; start_of(argument, tile) < batch.count; tile += kSamplerGroups) {
      const u32 first = start_of(argument, tile);
      const int count = records_from(batch, first, kRecords);
      const int thread = thread_id() % Tile<P>::kThreads;
      prefetch_secrets<P, Secrets>(argument.task, first, count, thread);
      const u32 later = start_of(argument, tile + kSamplerGroups) + thread;
      if (thread < kRecords && later < batch.count) prefetch(Work::public_key(batch, later) + P::kRhoOffset);
      shared.tile.template sampler<Work>(batch, first, count).fill_after([&] {
        if (tile != 0) Free::wait(group);
      });
      Full::arrive(static_cast<int>(tile % kMultiplierGroups));
      free_tile(argument, tile);
    }
  }

  static CTRUGPU_DEVICE void multiply(Shared& shared, const Argument& argument, int warp) {
    const Batch& batch = argument.task.batch;
    const int group = warp / kMultiplierWarps;
    const int pair = 2 * (warp % kMultiplierWarps);
    CTRUGPU_NO_UNROLL
    for (u32 tile = group; start_of(argument, tile) < batch.count; tile += kMultiplierGroups) {
      const u32 first = start_of(argument, tile);
      const int count = records_from(batch, first, kRecords);
      if (pair >= count) return Full::wait(group);  // the batch's last tile
      take_turn<P, Secrets>(argument.task, first, count, pair, shared.of_warp[warp],
                            [&](const Turn& turn, const Secrets& secrets, int slot) {
                              Work::run(argument.task, turn, secrets,
                                        [&](int row, const auto& vector, Piece& sum) {
                                          if (row == 0) Full::wait(group);
                                          shared.tile.matrices[slot].add_row_times(row, vector, sum);
                                          if (row == P::kK - 1) free_tile(argument, tile);
                                        });
                            });
    }
  }
};

// Launches the products for a batch whose records each have their own key.
template <class P, class Work>
void enqueue_products(Launcher& launcher, const WarpTask& task) {
  using Phases = InPhases<P, Work, false>;
  using Pipeline = InPipeline<P, Work>;
  // A multiprocessor holds one Pipeline block. Phases is chosen if four of its blocks fit, which gives each
  // scheduler two warps.
  if (launcher.resident_blocks(kKernel<Phases>) >= 4 * launcher.resident_blocks(kKernel<Pipeline>)) {
    Phases::enqueue(launcher, task);
  } else {
    Pipeline::enqueue(launcher, task);
  }
}

}  // namespace ctrugpu::kernels::ml_kem

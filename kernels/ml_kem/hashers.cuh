// The kernels that hash for ML-KEM. Each record gets one lane, or a whole warp if the batch is small.
#pragma once

#include "kernels/ml_kem/scratch.cuh"

namespace ctrugpu::kernels::ml_kem {

// Both kernels below take a Step from hashing.cuh. For each of its records, a block calls
//   decrypt(batch, record, next record, transposer)   in half a warp, if kDecrypts
//   hash<Sponge>(task, record, decrypted)             for the noise's seed; decrypted() gives the message
//   draw(task, record, that seed, nonce, hashing)     for each nonce below kNonces
struct HashingStep {
  static constexpr bool kDecrypts = false;
  static constexpr int kNonces = 0;
};

// A block's messages, if its step decrypts.
template <class Step, int kWarps, bool = Step::kDecrypts>
struct Messages {
  CTRUGPU_DEVICE void decrypt(const WarpTask& /*task*/, int /*warp*/) {}
  CTRUGPU_DEVICE Seed operator[](int /*slot*/) const { return {}; }
};

template <class Step, int kWarps>
struct Messages<Step, kWarps, true> {
  Transposer of_warp[kWarps];
  Seed messages[kWarpSize];

  CTRUGPU_DEVICE void decrypt(const WarpTask& task, int warp) {
    const int last = task.count() - 1;
    CTRUGPU_NO_UNROLL
    for (int pair = 2 * warp; pair <= last; pair += 2 * kWarps) {
      const int slot = pair + lane_id() / kSide;
      view_as<u16>(&messages[slot])[lane_in_half()] =
          Step::decrypt(task.batch, task.first() + minimum(slot, last),
                        task.first() + minimum(slot + 2 * kWarps, last), of_warp[warp]);
    }
    sync_block();
  }
  CTRUGPU_DEVICE const Seed& operator[](int slot) const { return messages[slot]; }
};

template <class Step>
struct ByLanes {
  static constexpr const char* kName = Step::kName;
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = 16;
  using Argument = WarpTask;
  using Shared = Messages<Step, kWarps>;

  // Spare lanes repeat the last record, and so store the same bytes. Decryption comes as late as possible,
  // because a scheduler favours its oldest warp. At the start, decryption would be starved, and would then
  // run with no Keccak work to overlap with.
  static CTRUGPU_DEVICE void run(Shared& messages, const WarpTask& task) {
    const int slot = minimum(lane_id(), task.count() - 1);
    const size_t record = task.first() + slot;
    const Seed seed = Step::template hash<LaneSponge>(task, record, [&] {
      messages.decrypt(task, 0);
      return messages[slot];
    });
    if constexpr (Step::kNonces != 0) {
      CTRUGPU_NO_UNROLL
      for (int nonce = 0; nonce < Step::kNonces; nonce++)
        Step::draw(task, record, seed, nonce, Hashing::kAlone);
    }
  }
};

// The time of a small batch is the latency of a chain of permutations. Here a whole warp shares each
// permutation to shorten it, and all its lanes store the same bytes. Pairs of lanes then draw all the noise
// at once. Each multiprocessor gets one block.
template <class Step>
struct ByWarps {
  static constexpr const char* kName = Step::kSmallName;
  // Each warp has one record. With more warps, waiting for shuffles would make this slower than ByLanes.
  static constexpr int kWarps = 16;
  static constexpr int kResidentWarps = kWarps;
  using Argument = WarpTask;
  struct Shared {
    Messages<Step, kWarps> messages;
    Seed seeds[kWarps];
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const WarpTask& task) {
    const int warp = warp_id();
    shared.messages.decrypt(task, warp);
    if (warp < task.count()) {
      const Seed seed =
          Step::template hash<WarpSponge>(task, task.first() + warp, [&] { return shared.messages[warp]; });
      if (lane_id() == 0) shared.seeds[warp] = seed;
    }
    if constexpr (Step::kNonces != 0) {
      sync_block();
      static_assert(Step::kNonces <= kWarpSize / 2);
      const int draws = task.count() * Step::kNonces;
      if (warp * kWarpSize / 2 >= draws) return;
      const int draw = minimum(thread_id() / 2, draws - 1);  // spare pairs repeat the last
      const int slot = draw / Step::kNonces;
      Step::draw(task, task.first() + slot, shared.seeds[slot], draw % Step::kNonces, Hashing::kInPairs);
    }
  }
};

template <class Step>
void enqueue_hashes(Launcher& launcher, const Task& whole) {
  const WarpTask small(whole, launcher.multiprocessors());
  if (small.records_per_warp <= ByWarps<Step>::kWarps) {
    launch<ByWarps<Step>>(launcher, small.warps(), small);
  } else if (Step::kDecrypts) {
    launch_warps<ByLanes<Step>>(launcher, whole);
  } else {  // a full warp hashes as fast as a half-empty one, and leaves more of the chip to other batches
    const WarpTask full(whole, 1);
    launch<ByLanes<Step>>(launcher, full.warps(), full);
  }
}

}  // namespace ctrugpu::kernels::ml_kem

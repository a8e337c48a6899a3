// Key generation for the 768 sets, where h = g / f slot by slot.
#pragma once

#include "kernels/ctru/keygen_common.cuh"
#include "kernels/ctru/public_key.cuh"

namespace ctrugpu::kernels::ctru {

template <class P, Cores kCores>
struct TransformedKeygenKernel {
  static constexpr const char* kName = "keygen";
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = 16;
  using Argument = WarpTask;
  struct Shared {
    KeyNtt::Matrix transformed;  // f, and later g
    Small<P> small[2];
    PackedSource<kSlotValueBits, P::kN> public_key;
    ByteSource<P::kPackedFBytes> f;
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const WarpTask& task) {
    KeyNoise<P>* noise = view_as<KeyNoise<P>>(task.scratch) + task.first();
    shared.public_key.clear_margins();
    u32 pending = ~0U >> (kWarpSize - task.count());  // the records that still have no key
    for (int attempt = 0; pending != 0; attempt++) {
      if ((pending >> lane_id() & 1) != 0) {
        auto s = split_seed<P>(task.batch, task.first() + lane_id());
        CTRUGPU_NO_UNROLL
        for (int i = 0; i < attempt; i++) s = hash<kSha3_256, P::kSeedBytes>(s);
        noise[lane_id()].squeeze(s);
      }
      sync_warp();
      CTRUGPU_NO_UNROLL
      for (int i = 0; i < task.count(); i++) {
        if ((pending >> i & 1) == 0 || !divide(shared, noise[i])) continue;
        write_keys<P>(task.batch, task.first() + i, shared.f, shared.public_key);
        pending &= ~(1U << i);
      }
    }
    wipe_objects(noise, task.count());
  }

 private:
  using Field = KeyNtt::Field;
  static constexpr int kSlots = KeyNtt::kWidth / 2;  // of a lane

  // Leaves the encodings of f and h in shared memory, after a barrier. False if a slot of f is zero.
  static CTRUGPU_DEVICE bool divide(Shared& shared, const KeyNoise<P>& noise) {
    noise.template sample<0>(shared.small[0]);
    noise.template sample<1>(shared.small[1]);
    sync_warp();
    pack_f<P>(shared.small[0], shared.f);
    KeyNtt::Row f;
    KeyNttOn<kCores>::template forward<P::kN>(
        [&](int i) { return 2 * shared.small[0][i] + (i == 0 ? 1 : 0); }, shared.transformed, f);

    // 1 / (u + v x) = (u - v x) / (u^2 - w v^2). Values are below 5q in size, so the sums stay below 2^30.
    i32 norms[kSlots];
    CTRUGPU_UNROLL
    for (int slot = 0; slot < kSlots; slot++) {
      const i32 u = f[2 * slot];
      const i32 v = f[2 * slot + 1] = -f[2 * slot + 1];
      norms[slot] = shrink<P::kQ>(u * u - v * Field::times(v, KeyNtt::block_factor(slot)));
    }
    const bool singular = invert_all(norms);
    sync_warp();
    KeyNtt::Row h;
    KeyNttOn<kCores>::template forward<P::kN>([&](int i) { return shared.small[1][i]; }, shared.transformed,
                                              h);
    KeyNtt::multiply_blocks(h, f);
    CTRUGPU_UNROLL
    for (int i = 0; i < KeyNtt::kWidth / 8; i++) {
      Quad pairs;
      CTRUGPU_UNROLL
      for (int k = 0; k < 4; k++) {
        const int slot = 4 * i + k;
        pairs.at[k] = canonical<P::kQ>(h[2 * slot] * norms[slot]) +
                      (canonical<P::kQ>(h[2 * slot + 1] * norms[slot]) << 16);
      }
      view_as<Quad>(shared.public_key.values() + KeyNtt::kWidth * lane_id())[i] = pairs;
    }
    sync_warp();
    return declassify(vote(singular)) == 0;  // an f that fails is thrown away
  }

  // Replaces each value by kKeyFactor / value, using a single inversion. Returns whether any value was zero.
  static CTRUGPU_DEVICE bool invert_all(i32 (&values)[kSlots]) {
    constexpr auto kFactor = Field::factor(kKeyFactor);
    i32 running[kSlots] = {values[0]};
    CTRUGPU_UNROLL
    for (int i = 1; i < kSlots; i++) running[i] = shrink<P::kQ>(running[i - 1] * values[i]);
    i32 inverse = Field::times(invert_scalar<P::kQ>(running[kSlots - 1]), kFactor);
    const bool zero = inverse == 0;
    CTRUGPU_UNROLL
    for (int i = kSlots - 1; i > 0; i--) {
      const i32 value = values[i];
      values[i] = shrink<P::kQ>(inverse * running[i - 1]);
      inverse = shrink<P::kQ>(inverse * value);
    }
    values[0] = inverse;
    return zero;
  }
};

template <class P, Cores kCores>
struct TransformedKeygen {
  static size_t scratch_bytes(size_t count) { return count * sizeof(KeyNoise<P>); }
  static void enqueue(Launcher& launcher, const Task& task) {
    launch_warps<TransformedKeygenKernel<P, kCores>>(launcher, task);
  }

  static constexpr Cost kCost = {KeyNoise<P>::kPermutations, 2 * KeyNttOn<kCores>::kForwardMmas};
  template <class... Others>
  static std::span<const Kernel* const> kernels_with() {
    return kKernelList<TransformedKeygenKernel<P, kCores>, Others...>;
  }
};

}  // namespace ctrugpu::kernels::ctru

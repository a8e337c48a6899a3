// One inversion modulo q and x^n - x - 1 by a whole block. It takes the steps of portable/division_steps.hpp,
// with each thread holding a few neighbouring coefficients. The 2n - 1 steps must run in sequence, so this
// suits only a few keys.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/ring/operands.cuh"
#include "kernels/warp/modular.cuh"

namespace ctrugpu::kernels {

template <int kN, int kQ>
struct InvertKernel {
  static constexpr const char* kName = "invert";
  static constexpr int kWarps = 8;
  static constexpr int kResidentWarps = 16;
  static constexpr int kThreads = kWarps * kWarpSize;
  static constexpr int kHeld = ceil_div(kN + 1, kThreads);
  static_assert(kHeld >= 2 && kHeld * kThreads >= padded_length(kN));

  // Block i inverts in[i], which is not zero.
  struct Argument {
    const LargeOperand<kN>* in;
    LargeOperand<kN>* out;
  };

  // What crosses between threads when g moves down a place and v moves up.
  struct Edges {
    i32 g_first[kThreads + 1];
    i32 v_last[kThreads + 1];
    i32 g_second[kThreads];  // thread 0's is the next g0
  };
  struct Shared {
    Edges edges[2];  // steps alternate, so that one barrier a step is enough
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const Argument& argument) {
    const int thread = thread_id();
    i32 f[kHeld];
    i32 g[kHeld];  // one place too high, as every step leaves it
    i32 v[kHeld] = {};
    i32 r[kHeld] = {};
    CTRUGPU_UNROLL
    for (int k = 0; k < kHeld; k++) {
      const int i = kHeld * thread + k;
      f[k] = i == 0 ? 1 : i == kN - 1 || i == kN ? -1 : 0;
      g[k] = i >= 1 && i <= kN ? argument.in[block_id()].at[kN - i] : 0;
    }
    r[0] = thread == 0 ? 1 : 0;
    if (thread < 2) shared.edges[thread].g_first[kThreads] = shared.edges[thread].v_last[0] = 0;

    i32 delta = 1;
    i32 f0 = fixed_point(1, kQ);  // it and g0 are fractions of q, as SmallField keeps its factors
    const auto step = [&](Edges& edges) {
      edges.g_first[thread] = g[0];
      edges.v_last[thread + 1] = v[kHeld - 1];
      edges.g_second[thread] = static_cast<i32>(fraction<kQ>(g[1], 0));
      sync_block();
      const i32 g0 = edges.g_second[0];
      CTRUGPU_UNROLL
      for (int k = 0; k + 1 < kHeld; k++) {
        g[k] = g[k + 1];
        v[kHeld - 1 - k] = v[kHeld - 2 - k];
      }
      g[kHeld - 1] = edges.g_first[thread + 1];
      v[0] = edges.v_last[thread];

      const auto eliminate = [&](i32 a, i32 b) {  // f0 a - g0 b, centred
        return multiply_high(wrapping_mad(f0, a, wrapping_mad(g0, -b, (1U << 31) / kQ)), i32{kQ});
      };
      // A swap would only negate the new g and r together, which changes nothing.
      const u32 swap = mask_if_negative(-delta & (g0 | wrapping_mad(g0, -1, 0)));
      CTRUGPU_UNROLL
      for (int k = 0; k < kHeld; k++) {
        const i32 next_g = eliminate(g[k], f[k]);
        const i32 next_r = eliminate(r[k], v[k]);
        f[k] = select(swap, g[k], f[k]);
        v[k] = select(swap, r[k], v[k]);
        g[k] = next_g;
        r[k] = next_r;
      }
      delta = select(swap, -delta, delta) + 1;
      f0 = select(swap, g0, f0);
    };
    step(shared.edges[1]);
    CTRUGPU_UNROLL_BY(2)
    for (int i = 1; i < kN; i++) {
      step(shared.edges[0]);
      step(shared.edges[1]);
    }

    const i32 scale = invert_scalar<kQ>(SmallField<kQ>::times(1, f0));
    CTRUGPU_UNROLL
    for (int k = 0; k < kHeld; k++) {
      const int i = kHeld * thread + k;
      u16* out = argument.out[block_id()].at;
      if (i < kN) {
        out[kN - 1 - i] = static_cast<u16>(canonical<kQ>(v[k] * scale));
      } else if (i < padded_length(kN)) {
        out[i] = 0;
      }
    }
  }
};

}  // namespace ctrugpu::kernels

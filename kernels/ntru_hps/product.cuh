// Products modulo x^n - 1 and 2^16. A power of two needs no reduction, and most of the scheme's products need
// only one byte of the large factor, so both kinds of core take the schoolbook form directly.
#pragma once

#include "kernels/ntru_hps/polynomials.cuh"
#include "kernels/ring/limb_product.cuh"

namespace ctrugpu::kernels::ntru_hps {

template <class P, Cores kCores>
class Product {
  using Core = LimbProduct<P::kN, kCores, 2>;

 public:
  static constexpr int kMmasForLimb = Core::kMmasForLimb;

  // out = small * large, and `out` may be `large`. With one limb, only the low byte of `large` is read.
  // Has barriers of its own. Called rather than inlined, so that kernels fit the instruction cache.
  template <int kLimbs>
  CTRUGPU_DEVICE_CALL void multiply(const Small<P>& small, const Large<P>& large, Large<P>& out) {
    sync_warp();
    lay_out(small, large);
    sync_warp();
    using Result = typename Core::Result;
    using Run = Vector<u32, Result::kWidth / 2>;
    const Result result = product_.template multiply<kLimbs>();
    CTRUGPU_UNROLL
    for (int group = 0; group < Result::kGroups; group++) {
      Run run;
      CTRUGPU_UNROLL
      for (int i = 0; i < Result::kWidth; i += 2)
        run.at[i / 2] = permute_bytes(result.at[group][i], result.at[group][i + 1], 0x5410);
      const int place = Result::place(group);
      if (place < static_cast<int>(ceil_div(sizeof out, sizeof run))) view_as<Run>(out.at)[place] = run;
    }
    sync_warp();
  }

 private:
  static constexpr int kLastWord = Core::kLastWord;  // holds the last coefficient alone
  static_assert(P::kN % 4 == 1);

  CTRUGPU_DEVICE void lay_out(const Small<P>& small, const Large<P>& large) {
    struct Four {
      Vector<u32, 2> large;
      u32 small;
      u32 next_small;
    };
    const auto load = [&](int i) {
      const u32* words = view_as<u32>(small.at);
      return Four{view_as<Vector<u32, 2>>(large.at)[i], words[i], i < kLastWord ? words[i + 1] : 0};
    };
    across_lanes<kLastWord + 1>(load, [&](int i, const Four& four) {
      const u32 mask = i < kLastWord ? ~0U : 0xff;
      product_.large(i) = {permute_bytes(four.large.at[0], four.large.at[1], 0x6420) & mask,
                           permute_bytes(four.large.at[0], four.large.at[1], 0x7531) & mask};
      product_.set_diagonals(kLastWord + i, four.small);
      if (i < kLastWord) product_.set_diagonals(i, funnel_right(four.small, four.next_small, 8));
    });
    product_.clear_margins();
  }

  Core product_;
};

}  // namespace ctrugpu::kernels::ntru_hps

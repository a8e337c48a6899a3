// Selects each back end's small-by-large ring product, and builds a large-by-large product on top of it.
#pragma once

#include "kernels/ring/ntt_product.cuh"
#include "kernels/ring/toeplitz.cuh"

namespace ctrugpu::kernels {

// operands.cuh has the interface.
template <Cores kCores, Ring kRing, int kN, int kModulus>
  requires(kRing == Ring::kPrime || kRing == Ring::kTrinomial)
using RingProduct =
    std::conditional_t<kCores == Cores::kTensor, ToeplitzProduct<kRing, kN>,
                       std::conditional_t<kRing == Ring::kTrinomial, TrinomialNttProduct<kModulus>,
                                          PrimeNttProduct<kN, kModulus>>>;

// Multiplies two large operands modulo a prime kQ. One is cut into the widest signed digits that Product
// takes as a small operand, and the passes are summed by Horner's rule.
template <class Product, int kN, int kQ>
struct DigitProduct {
  static constexpr int kDigitBits = static_cast<int>(std::bit_width(unsigned{Product::kMaxSmall}));
  static constexpr int kHalf = 1 << (kDigitBits - 1);

  // Adding this offset turns the signed digits into unsigned ones.
  static constexpr int offset(int passes) {
    return passes == 0 ? 0 : (offset(passes - 1) << kDigitBits) + kHalf;
  }
  static constexpr int count_passes(int passes) {
    return kQ + offset(passes) <= 1 << (kDigitBits * passes) ? passes : count_passes(passes + 1);
  }
  static constexpr int kPasses = count_passes(1);
  static_assert(kQ + offset(kPasses) <= 1 << 16 && i64{2 * kHalf} * (kN + 1) * kQ < i64{1} << 31);

  // result = factor * the operand of the last take_large(). Both ends of the call are barriers.
  static CTRUGPU_DEVICE void multiply(Product& product, const LargeOperand<kN>& factor,
                                      LargeOperand<kN>& result) {
    constexpr u32 kOffsets = offset(kPasses) * 0x10001U;
    sync_warp();
    result.clear();
    CTRUGPU_NO_UNROLL
    for (int shift = kDigitBits * (kPasses - 1); shift >= 0; shift -= kDigitBits) {
      const u32 mask = ((2 * kHalf - 1) & 0xffff >> shift) * 0x10001U;
      across_lanes<LargeOperand<kN>::kPadded / 4>([&](int i) {
        const auto four = view_as<Vector<u32, 2>>(factor.at)[i];
        const u32 digits = permute_bytes((four.at[0] + kOffsets) >> shift & mask,
                                         (four.at[1] + kOffsets) >> shift & mask, 0x6420);
        product.small.words()[i] = digits + in_each_byte(product.small.kBias - kHalf);
      });
      multiply_into<kN>(product, result.at, [&](int start, i32 value) {
        return canonical_by_rounding<kQ>(value + (result.at[start + lane_id()] << kDigitBits));
      });
    }
  }
};

}  // namespace ctrugpu::kernels

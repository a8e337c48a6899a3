// The operands of a warp's small-by-large ring product, in shared memory.
//
// Each kind of product derives from Operands and adds these, which the whole warp calls:
//   prepare()       once, before any operand is set
//   take_large()    after `large` was set; the product then keeps its own form of it
//   multiply(sink)  calls sink(start, value) with coefficient start + lane of the product, congruent to it
//                   modulo the large operand's modulus; start is a multiple of kLanes. A sink may change
//                   `large` at that coefficient.
//   kLanes          how many lanes get coefficients, a multiple of 8
//   kMaxSmall      the size that no small coefficient may exceed, but see ToeplitzProduct
//   kResidentWarps  what its registers allow, in a kernel that keeps little else in them
// take_large() and multiply() start with a barrier, and multiply() ends with one.
#pragma once

#include "kernels/warp/launch.cuh"

namespace ctrugpu::kernels {

constexpr u32 in_each_byte(int value) {
  return static_cast<u32>(value) * 0x01010101U;
}

// Coefficients as bytes plus kBias, so that whole words of them add up with no carry between bytes.
// The margins are zeros on each side. Products that slide over the operand need a warp's words, and some.
template <int kCount, int kMarginWords = 36>
struct SmallOperand {
  static constexpr int kBias = 128;
  alignas(16) u32 padded[kCount / 4 + 2 * kMarginWords];

  CTRUGPU_DEVICE void clear() {
    across_lanes<kCount / 4 + 2 * kMarginWords>([&](int i) { padded[i] = in_each_byte(kBias); });
  }
  CTRUGPU_DEVICE u32* words() { return padded + kMarginWords; }
  [[nodiscard]] CTRUGPU_DEVICE const u32* words() const { return padded + kMarginWords; }
  CTRUGPU_DEVICE i32 operator[](int i) const { return view_as<u8>(words())[i] - kBias; }
};

// The coefficients from n on stay zero.
constexpr int padded_length(int n) {
  return round_up(n + 3, 32);
}

// Coefficients in [0, q).
template <int kN>
struct alignas(16) LargeOperand {
  static constexpr int kPadded = padded_length(kN);
  u16 at[kPadded];

  CTRUGPU_DEVICE void clear() {
    across_lanes<kPadded / 8>([&](int i) { view_as<Quad>(at)[i] = {}; });
  }
  CTRUGPU_DEVICE void assign(const LargeOperand& from) {
    across_lanes<kPadded / 8>([&](int i) { return view_as<Quad>(from.at)[i]; },
                              [&](int i, Quad eight) { view_as<Quad>(at)[i] = eight; });
  }
};

template <int kN>
struct Operands {
  static constexpr int kPadded = padded_length(kN);
  LargeOperand<kN> large;
  SmallOperand<kPadded> small;

  CTRUGPU_DEVICE void prepare() {
    sync_warp();
    large.clear();
    small.clear();
    sync_warp();
  }
};

// out[start + lane] = map(start, value) for the kN coefficients of a product, with every map before the first
// store, and then a barrier.
template <int kN, class Product, class Map>
CTRUGPU_DEVICE void multiply_into(Product& product, u16* out, Map map) {
  constexpr int kLanes = Product::kLanes;
  u32 held[ceil_div(kN, kLanes)] = {};
  product.multiply([&](int start, i32 value) { held[start / kLanes] = map(start, value); });
  if (lane_id() < kLanes) {
    CTRUGPU_UNROLL
    for (int start = 0; start < kN; start += kLanes) {
      if (start + kLanes <= kN || start + lane_id() < kN)
        out[start + lane_id()] = static_cast<u16>(held[start / kLanes]);
    }
  }
  sync_warp();
}

}  // namespace ctrugpu::kernels

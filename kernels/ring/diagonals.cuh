// The diagonals of the Toeplitz matrix that multiplies by a small operand, as signed bytes.
#pragma once

#include "kernels/ring/operands.cuh"
#include "scheme/ring.hpp"

namespace ctrugpu::kernels {

// Diagonal j of a band of rows is the sum of sign * a[j + offset] over its terms, with rows counted from the
// band's first and a = 0 outside 0..n-1.
struct DiagonalTerm {
  int sign;
  int offset;
};

constexpr DiagonalTerm diagonal_term(Ring ring, int n, int first_row, int term) {
  using Terms = std::array<DiagonalTerm, 3>;
  if (ring == Ring::kPrime) return {1, first_row + std::array{0, n, n - 1}[term]};
  return (first_row == 0 ? Terms{{{1, 0}, {-1, n}, {-1, 3 * n / 2}}} : Terms{{{1, n / 2}, {1, n}}})[term];
}

// The rows form two bands of kBandRows. Byte kOrigin of a band's words is its diagonal 0.
template <Ring kRing, int kN, int kBandRows, int kOrigin, int kMinWords>
class Diagonals {
  using Small = SmallOperand<padded_length(kN)>;
  using Two = Vector<u32, 2>;
  static constexpr int kWords = round_up(kMinWords, kWarpSize);
  static_assert(kRing == Ring::kPrime || (kRing == Ring::kTrinomial && 2 * kBandRows == kN));

 public:
  alignas(16) Two at[kWords];  // the same word of both bands

  CTRUGPU_DEVICE void form(const Small& small) {
    Two held[kWords / kWarpSize];
    CTRUGPU_UNROLL
    for (int first = 0; first < kWords; first += kWarpSize)
      held[first / kWarpSize] = {four_diagonals<0>(small, first), four_diagonals<kBandRows>(small, first)};
    CTRUGPU_UNROLL
    for (int first = 0; first < kWords; first += kWarpSize) at[first + lane_id()] = held[first / kWarpSize];
  }

 private:
  // Word `first_word` + lane of one term of a band's diagonals.
  template <int kFirstRow, int kTerm>
  static CTRUGPU_DEVICE u32 term(const Small& small, int first_word) {
    constexpr DiagonalTerm kAt = diagonal_term(kRing, kN, kFirstRow, kTerm);
    const int first = 4 * first_word - kOrigin + kAt.offset;
    if (kAt.sign == 0 || first <= -4 * kWarpSize || first >= kN) return 0;
    const u32* from = small.words() + (first >> 2) + lane_id();
    const u32 biased = kAt.offset % 4 == 0 ? from[0] : funnel_right(from[0], from[1], 8 * kAt.offset);
    return static_cast<u32>(kAt.sign) * (biased - in_each_byte(Small::kBias));
  }

  template <int kFirstRow>
  static CTRUGPU_DEVICE u32 four_diagonals(const Small& small, int first_word) {
    constexpr u32 kSigns = in_each_byte(0x80);
    return (term<kFirstRow, 0>(small, first_word) + term<kFirstRow, 1>(small, first_word) +
            term<kFirstRow, 2>(small, first_word) + kSigns) ^
           kSigns;
  }
};

}  // namespace ctrugpu::kernels

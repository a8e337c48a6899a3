// Ring products on CUDA cores: exact over the integers, through transforms modulo primes that suit them.
#pragma once

#include "kernels/ring/ntt.cuh"
#include "kernels/ring/operands.cuh"
#include "scheme/ctru_transform.hpp"

namespace ctrugpu::kernels {

using Field24 = LargeField<(1 << 24) - (1 << 6) + 1>;
using Field25 = LargeField<(1 << 25) - (1 << 12) + 1>;
using Cyclic1344 = NttPlan<Field24, Ring::kCyclic, 1344, 0, 2, 3>;
using Cyclic1536 = NttPlan<Field25, Ring::kCyclic, 1536, 0, 2, 2, 2, 2>;
using Cyclic2560 = NttPlan<Field25, Ring::kCyclic, 2560, 0, 2, 2, 2, 2>;
using Trinomial3457 = NttPlan<SmallField<ctru_transform::kQ>, Ring::kTrinomial, ctru_transform::kN,
                              ctru_transform::kRoot, 2, 2, 3>;
using Trinomial7681 = NttPlan<SmallField<7681>, Ring::kTrinomial, 768, 0, 2, 2, 2>;

// From [0, kModulus) to at most kModulus / 2 in size.
template <int kModulus>
CTRUGPU_DEVICE i32 centred(i32 value) {
  return value - (kModulus & ((kModulus / 2 - value) >> 31));
}

// Modulo x^n - x - 1: the plain product by a cyclic transform of twice the length, lifted to the integers and
// only then folded. The large operand is below kModulus.
template <int kN, int kModulus>
class PrimeNttProduct : public Operands<kN> {
  using Plan =
      std::conditional_t<kN <= 672, Cyclic1344, std::conditional_t<kN <= 768, Cyclic1536, Cyclic2560>>;
  using Transform = Ntt<Plan>;
  static constexpr int kP = Plan::Field::kP;
  static constexpr int kWidth = Plan::kWidth;
  static_assert(2 * kN <= kWarpSize * kWidth);
  // Operands are read up to the end of the row that holds coefficient n - 1.
  static constexpr bool kRowsOverhang = round_up(kN, kWidth) > Operands<kN>::kPadded;

 public:
  // lift() needs the result a little short of p / 2.
  static constexpr int kMaxSmall = (kP / 2 - kP / 64) / (kN * (kModulus / 2));
  static constexpr int kResidentWarps = kWidth < 48 ? 12 : 8;
  static constexpr int kLanes = kWarpSize;
  static constexpr int kMmas = 0;

  CTRUGPU_DEVICE void take_large() {
    sync_warp();
    typename Transform::Row transformed;
    Transform::template transform_other<kN>(
        [&](int i) { return kRowsOverhang && i >= kN ? 0 : centred<kModulus>(this->large.at[i]); },
        transformed, work_);
    work_.store(transformed);
  }

  template <class Sink>
  CTRUGPU_DEVICE void multiply(Sink sink) {
    typename Transform::Row transformed;
    work_.load(transformed);
    sync_warp();
    Transform::template multiply_rows<kN>([&](int i) { return this->small[i]; }, transformed, work_);
    Transform::inverse_columns(work_,
                               [&](int row, int column, i32 value) { work_.at[row][column] = lift(value); });
    sync_warp();
    // Returns coefficient start + lane. In this form most addresses differ only by a constant, so few need a
    // register of their own.
    const auto plain = [&](int start) {
      constexpr int kPitch = sizeof(work_.at[0]) / sizeof(i32);
      const int lane = lane_id() + (lane_id() >= kWidth - start % kWidth ? kPitch - kWidth : 0);
      return view_as<i32>(work_.at)[start / kWidth * kPitch + start % kWidth + lane];
    };
    CTRUGPU_UNROLL
    for (int start = 0; start < kN; start += kWarpSize) {
      const int i = start + lane_id();
      if (start + kWarpSize > kN && i >= kN) break;
      i32 value = plain(start) + plain(start + kN);
      if (i != 0) value += plain(start + kN - 1);
      sink(start, value);
    }
    sync_warp();
    work_.store(transformed);
  }

 private:
  // Subtracts the nearest multiple of p. The quotient, below 2^7, is estimated to within 2^-23.
  static CTRUGPU_DEVICE i32 lift(i32 value) {
    constexpr auto kReciprocal = static_cast<i32>((i64{1} << 54) / kP);
    return wrapping_mad((multiply_high(value, kReciprocal) + (1 << 21)) >> 22, -kP, value);
  }

  // Between products this holds the large operand's transform, which moves to registers during a product.
  // With a second matrix, a card with 64 KB of shared memory would hold fewer warps than it has schedulers.
  typename Transform::Matrix work_;
};

// x^768 - x^384 + 1 splits modulo both 3457 and 7681, and the two residues give the integer.
template <int kModulus>
class TrinomialNttProduct : public Operands<ctru_transform::kN> {
  using First = Ntt<Trinomial3457>;
  using Second = Ntt<Trinomial7681>;
  static constexpr int kN = ctru_transform::kN;
  static constexpr int kP1 = First::Field::kP;
  static constexpr int kP2 = Second::Field::kP;

 public:
  // A coefficient of the product is a sum of at most 3n / 2 terms.
  static constexpr int kMaxSmall = kP1 * (kP2 / 2 - 1) / (3 * kN / 2 * kModulus);
  static constexpr int kResidentWarps = 16;
  static constexpr int kLanes = First::kWidth;
  static constexpr int kMmas = 0;

  // Decryption uses each large operand once, so multiply() transforms it.
  CTRUGPU_DEVICE void take_large() { sync_warp(); }

  template <class Sink>
  CTRUGPU_DEVICE void multiply(Sink sink) {
    constexpr auto kOne = First::Field::factor(1);
    constexpr auto kLift = Second::Field::factor(inverse_mod_prime(kP1, kP2));
    residues<First>(first_, [&](int row, int column, i32 value) {
      first_residues_[row][column] = static_cast<i16>(First::Field::times(value, kOne));
    });
    residues<Second>(second_, [&](int row, int column, i32 value) {
      const i32 first = first_residues_[row][column];
      sink(row * Second::kWidth, first + kP1 * Second::Field::times(value - first, kLift));
    });
    sync_warp();
  }

 private:
  template <class Transform, class Sink>
  CTRUGPU_DEVICE void residues(typename Transform::Matrix& work, Sink sink) {
    typename Transform::Row transformed;
    sync_warp();
    Transform::template transform_other<kN>([&](int i) { return large.at[i]; }, transformed, work);
    sync_warp();
    Transform::template multiply_rows<kN>([&](int i) { return small[i]; }, transformed, work);
    Transform::inverse_columns(work, sink);
  }

  union {
    First::Matrix first_;
    Second::Matrix second_;
  };
  i16 first_residues_[kWarpSize][First::kWidth];
};

}  // namespace ctrugpu::kernels

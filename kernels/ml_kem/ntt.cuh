// ML-KEM's ring arithmetic (FIPS 203, section 4.3). Each half of a warp works on a record of its own, and
// each of its 16 lanes holds 16 consecutive coefficients. The whole warp makes every call.
#pragma once

#include "kernels/warp/launch.cuh"
#include "kernels/warp/modular.cuh"
#include "scheme/ml_kem.hpp"

namespace ctrugpu::kernels::ml_kem {

using namespace ctrugpu::ml_kem;  // NOLINT(google-build-using-namespace)

inline constexpr int kSide = 16;  // lanes in a half, and coefficients in a lane

struct Piece {
  i32 at[kSide];
};

CTRUGPU_DEVICE int lane_in_half() {
  return thread_id() & (kSide - 1);
}

// The shuffle shows the compiler that the warp stays together.
CTRUGPU_DEVICE int warp_id() {
  return static_cast<int>(shuffle(thread_id() / kWarpSize, 0));
}

// A warp's shared memory for transposing a polynomial as a 16 x 16 matrix. Afterwards lane l holds
// coefficients l, 16 + l, ..., and a second transposition undoes that. The padding keeps both accesses free
// of bank conflicts.
struct Transposer {
  alignas(16) i32 rows[kSide][kWarpSize + 4];

  CTRUGPU_DEVICE void transpose(Piece& a) {
    sync_warp();
    CTRUGPU_UNROLL
    for (int i = 0; i < kSide; i++) rows[i][lane_id()] = a.at[i];
    sync_warp();
    const auto* row = view_as<Vector<i32, 4>>(&rows[lane_in_half()][lane_id() & kSide]);
    CTRUGPU_UNROLL
    for (int i = 0; i < kSide; i += 4) {
      const Vector<i32, 4> four = row[i / 4];
      CTRUGPU_UNROLL
      for (int j = 0; j < 4; j++) a.at[i + j] = four.at[j];
    }
  }
};

// Within a transform, a residue x is kept as the fraction x / q, in units of 2^-32. Sums then reduce
// themselves by wrapping, and an integer n times the fraction of w is the fraction of n w, wrong by at most
// |n| / 2. A butterfly takes three multiplications and nothing else, which leaves the logic pipe to Keccak.
constexpr i32 fraction_of(i64 x) {
  return fixed_point(x, kQ);
}

// The centred residue of a fraction that is wrong by less than kMaxError.
inline constexpr i64 kMaxError = (i64{1} << 31) / kQ;
CTRUGPU_DEVICE i32 residue_of(i32 fraction) {
  return static_cast<i32>((i64{fraction} * kQ + (i64{1} << 31)) >> 32);
}

// a, b = a + n w, a - n w.
CTRUGPU_DEVICE void butterfly(i32& a, i32& b, i32 n, i32 w) {
  const i32 sum = multiply_add(n, w, a);
  b = multiply_add(a, hidden<2>(), static_cast<i32>(-static_cast<u32>(sum)));
  a = sum;
}

// Calls body(a[i], a[i + span], i) for each butterfly of a layer.
template <class Body>
CTRUGPU_DEVICE void for_each_butterfly(Piece& a, int span, Body body) {
  CTRUGPU_UNROLL
  for (int i = 0; i < kSide; i++) {
    if ((i & span) == 0) body(a.at[i], a.at[i + span], i);
  }
}

// The factors of some layers: one for the first at index 1, two for the second at index 2, and so on.
template <int kCount>
struct Twiddles {
  i32 at[kCount];
};

// The twiddle factors of algorithm 9 that lie under zeta(root) in its tree.
template <int kCount>
constexpr Twiddles<kCount> forward_twiddles(int root) {
  Twiddles<kCount> twiddles{};
  for (int width = 1; width < kCount; width *= 2) {
    for (int i = 0; i < width; i++) twiddles.at[width + i] = fraction_of(zeta(root * width + i));
  }
  return twiddles;
}

// 17^-exponent.
constexpr i64 inverse_root(int exponent) {
  return power_mod(17, kN - exponent, kQ);
}

// The twiddle factors of a cyclic inverse transform, for a lane that holds pairs `first`, `first` + `step`,
// and so on.
template <int kCount>
constexpr Twiddles<kCount> inverse_twiddles(int first, int step) {
  Twiddles<kCount> twiddles{};
  for (int width = 1; width < kCount; width *= 2) {
    for (int i = 0; i < width; i++)
      twiddles.at[width + i] = fraction_of(inverse_root(kN / 2 * (first + step * i) / (step * width)));
  }
  return twiddles;
}

// The fraction of -2^-32 is wrong by only 1 / q, so even a sum of products can be multiplied by it.
inline constexpr i64 kExactFactor = kQ - inverse_mod_prime(i64{1} << 32, kQ);

// 17^-pair / 128 for a lane's pairs, as integers that also undo kExactFactor.
constexpr Twiddles<kSide / 2> twists(int lane) {
  Twiddles<kSide / 2> twiddles{};
  for (int i = 0; i < kSide / 2; i++) {
    const i64 twist = inverse_root(kSide / 2 * lane + i) * inverse_mod_prime(kN / 2 * kExactFactor, kQ);
    twiddles.at[i] = static_cast<i32>(centred_mod(twist, kQ));
  }
  return twiddles;
}

// Each lane's own factors, laid out so that a load reads neighbouring bytes.
template <int kCount>
struct LaneTwiddles {
  Vector<i32, 4> quads[kCount / 4][kSide] = {};

  constexpr explicit LaneTwiddles(Twiddles<kCount> (*of_lane)(int)) {
    for (int lane = 0; lane < kSide; lane++) {
      const Twiddles<kCount> twiddles = of_lane(lane);
      for (int i = 0; i < kCount; i++) quads[i / 4][lane].at[i % 4] = twiddles.at[i];
    }
  }

  [[nodiscard]] CTRUGPU_DEVICE Twiddles<kCount> own() const {
    Twiddles<kCount> twiddles;
    CTRUGPU_UNROLL
    for (int i = 0; i < kCount; i += 4) {
      const Vector<i32, 4> four = quads[i / 4][lane_in_half()];
      CTRUGPU_UNROLL
      for (int j = 0; j < 4; j++) twiddles.at[i + j] = four.at[j];
    }
    return twiddles;
  }
};

constexpr Twiddles<kSide / 2> last_forward_twiddles(int lane) {
  return forward_twiddles<kSide / 2>(kSide + lane);
}
constexpr Twiddles<kSide> last_inverse_twiddles(int lane) {
  return inverse_twiddles<kSide>(lane / 2, kSide / 2);
}
CTRUGPU_LANE_TABLE LaneTwiddles<kSide / 2> kForwardTwiddles(last_forward_twiddles);
CTRUGPU_LANE_TABLE LaneTwiddles<kSide> kInverseTwiddles(last_inverse_twiddles);
CTRUGPU_LANE_TABLE LaneTwiddles<kSide / 2> kTwists(twists);

// The first layer of a transform, which takes integers and gives fractions.
template <i64 kOfLow, i64 kOfHigh>
CTRUGPU_DEVICE void first_layer(Piece& a, int span) {
  constexpr i32 kLow = fraction_of(kOfLow);
  constexpr i32 kHigh = fraction_of(kOfHigh);
  for_each_butterfly(a, span, [](i32& low, i32& high, int /*i*/) {
    low = multiply_add(low, kLow, 0);
    butterfly(low, high, high, kHigh);
  });
}

template <int kFirstLayer, int kCount>
CTRUGPU_DEVICE void forward_layers(Piece& a, const Twiddles<kCount>& twiddles) {
  CTRUGPU_UNROLL
  for (int layer = kFirstLayer; 1 << layer < kCount; layer++) {
    const int span = kSide / 2 >> layer;
    for_each_butterfly(a, span, [&](i32& low, i32& high, int i) {
      butterfly(low, high, residue_of(high), twiddles.at[(1 << layer) + i / (2 * span)]);
    });
  }
}

// Algorithm 9. |a| <= q in, and |a| < q / 2 out.
CTRUGPU_DEVICE void forward(Piece& a, Transposer& transposer) {
  constexpr auto kTop = forward_twiddles<kSide>(1);
  const auto own = kForwardTwiddles.own();
  transposer.transpose(a);
  first_layer<1, zeta(1)>(a, kSide / 2);
  forward_layers<1>(a, kTop);
  transposer.transpose(a);
  forward_layers<0>(a, own);
  CTRUGPU_UNROLL
  for (i32& value : a.at) value = residue_of(value);
}

inline constexpr i64 kMaxSum = i64{8} * (1 << 12) * (kQ / 2);  // bounds a sum of four Multipliers' products

// Gives the result of algorithm 10. It uses a cyclic transform of the pairs and then a twist, because that
// form has the same butterflies as the forward transform. |a| <= kMaxSum in, and |a| < q^2 / 4 out.
CTRUGPU_DEVICE void inverse(Piece& a, Transposer& transposer) {
  static_assert(8 * kMaxSum / kQ + 8 * kQ < kMaxError,
                "three layers may double the error, and all add to it");
  constexpr auto kBottom = inverse_twiddles<kSide / 2>(0, 1);
  const auto own = kInverseTwiddles.own();
  const auto twist = kTwists.own();
  first_layer<kExactFactor, kExactFactor>(a, 2);
  CTRUGPU_UNROLL
  for (int layer = 1; layer < 3; layer++) {
    for_each_butterfly(a, 2 << layer, [&](i32& low, i32& high, int i) {
      const int pair = i / 2 % (1 << layer);
      if (pair == 0) return butterfly(low, high, high, hidden<1>());
      butterfly(low, high, residue_of(high), kBottom.at[(1 << layer) + pair]);
    });
  }
  transposer.transpose(a);
  CTRUGPU_UNROLL
  for (int layer = 0; layer < 4; layer++) {
    for_each_butterfly(a, 1 << layer, [&](i32& low, i32& high, int i) {
      butterfly(low, high, residue_of(high), own.at[(1 << layer) + i % (1 << layer)]);
    });
  }
  transposer.transpose(a);
  CTRUGPU_UNROLL
  for (int i = 0; i < kSide; i++) a.at[i] = residue_of(a.at[i]) * twist.at[i / 2];
}

// A transform that is a factor of several products (algorithm 11).
class Multiplier {
 public:
  // |b| < q / 2.
  CTRUGPU_DEVICE void set(const Piece& b) {
    const auto own = kForwardTwiddles.own();
    b_ = b;
    CTRUGPU_UNROLL
    for (int pair = 0; pair < kSide / 2; pair++) {  // gamma is the last layer's factor, or its negative
      const i32 zeta = own.at[kSide / 4 + pair / 2];
      twisted_[pair] = residue_of(multiply_add(b.at[2 * pair + 1], pair % 2 == 0 ? zeta : -zeta, 0));
    }
  }

  // sum += a b, for |a| < 2^12.
  CTRUGPU_DEVICE void add_product(const Piece& a, Piece& sum) const {
    CTRUGPU_UNROLL
    for (int i = 0; i < kSide; i += 2) {
      sum.at[i] = multiply_add(a.at[i], b_.at[i], multiply_add(a.at[i + 1], twisted_[i / 2], sum.at[i]));
      sum.at[i + 1] = multiply_add(a.at[i], b_.at[i + 1], multiply_add(a.at[i + 1], b_.at[i], sum.at[i + 1]));
    }
  }

 private:
  Piece b_;
  i32 twisted_[kSide / 2];
};

}  // namespace ctrugpu::kernels::ml_kem

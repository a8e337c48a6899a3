// The radix-2 layers of a number-theoretic transform, in place and in natural order.
#pragma once

#include "simd/field.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

// The input is kFactors residues, back to back. Each layer splits every residue modulo x^(2h) - z^2 into one
// modulo x^h - z and then one modulo x^h + z. The plan gives:
//
//   Field                     Field16, or a type with the same members for other lanes
//   kSize, kFactors, kLayers  kSize counts all coefficients, and fills at least two vectors
//   root(layer, index)        the z of that layer's residue number `index`
//
// kBound is the largest size of an input. Reductions go only where bounds derived from it require them.
template <class Plan>
class Ntt {
  using Field = typename Plan::Field;
  using Vector = typename Field::Vector;
  using Factor = typename Field::Factor;

 public:
  static constexpr int kVectors = Plan::kSize / kLanesOf<Vector>;

  // The largest size of a value after `layers` layers.
  static constexpr i64 forward_bound(i64 bound, int layers = Plan::kLayers) {
    for (int i = 0; i < layers; i++) {
      bound = (forward_overflows(bound) ? Field::kCentredBound : bound) + Field::product_bound(bound);
    }
    return bound;
  }

  static constexpr i64 inverse_bound(i64 bound, int layers = Plan::kLayers) {
    for (int i = 0; i < layers; i++) {
      bound = greater(inverse_overflows(bound) ? Field::kCentredBound : 2 * bound,
                      Field::product_bound(2 * bound));
    }
    return bound;
  }

  template <i64 kBound>
  [[gnu::noinline]] static void forward(Vector* values) {
    forward_layers<kBound, 0, kLongLayers, kVectors>(values, 0);
    CTRUGPU_NO_UNROLL
    for (int first = 0; first < kVectors; first += kHeld) {
      Vector held[kHeld];
      copy_held(values + first, held);
      forward_layers<kBound, kLongLayers, Plan::kLayers, kHeld>(held, first / 2);
      if constexpr (kLastHalfBytes < kVectorBytes) {
        CTRUGPU_UNROLL
        for (int i = 0; i < kHeld; i += 2) zip<kLastHalfBytes>(held[i], held[i + 1]);
      }
      copy_held(held, values + first);
    }
  }

  // Gives 2^kLayers times the inverse. The sum of two outputs fits a lane, as that of two inputs must.
  template <i64 kBound>
  [[gnu::noinline]] static void inverse(Vector* values) {
    static_assert(2 * kBound <= Field::kMaxMagnitude);
    CTRUGPU_NO_UNROLL
    for (int first = 0; first < kVectors; first += kHeld) {
      Vector held[kHeld];
      copy_held(values + first, held);
      if constexpr (kLastHalfBytes < kVectorBytes) {
        CTRUGPU_UNROLL
        for (int i = 0; i < kHeld; i += 2) unzip<kLastHalfBytes>(held[i], held[i + 1]);
      }
      inverse_layers<kBound, kLongLayers, Plan::kLayers, kHeld>(held, first / 2);
      copy_held(held, values + first);
    }
    inverse_layers<kBound, 0, kLongLayers, kVectors>(values, 0);
  }

 private:
  // A butterfly joins two vectors. Once the halves of a residue are shorter than that, exchange() first
  // gathers the low halves of two vectors into one and the high halves into the other. With four lanes:
  //
  //   0 1 2 3    0 1 4 5    0 2 4 6    and zip()    0 1 2 3
  //   4 5 6 7    2 3 6 7    1 3 5 7    restores     4 5 6 7
  static constexpr int half(int layer) { return Plan::kSize / Plan::kFactors >> (layer + 1); }
  static constexpr int half_bytes(int layer) { return half(layer) * kVectorBytes / kLanesOf<Vector>; }
  static constexpr int distance(int layer) { return greater(half_bytes(layer) / kVectorBytes, 1); }
  static constexpr int kLastHalfBytes = half_bytes(Plan::kLayers - 1);

  // The first layers go through memory, until a residue fits the vectors that are held in registers.
  static constexpr int kHeld = lesser(kVectors, 8);
  static constexpr int kLongLayers =
      lesser(static_cast<int>(std::bit_width(unsigned{distance(0) / kHeld})), Plan::kLayers);

  static constexpr bool forward_overflows(i64 bound) {
    return bound + Field::product_bound(bound) > Field::kMaxMagnitude;
  }
  static constexpr bool inverse_overflows(i64 bound) { return 4 * bound > Field::kMaxMagnitude; }

  template <int kLayer, bool kInverse>
  struct Roots {
    Factor at[kVectors / 2 / distance(kLayer)] = {};

    constexpr Roots() {
      constexpr int kResidues = greater(kLanesOf<Vector> / half(kLayer), 1);  // in one butterfly
      int index = 0;
      for (Factor& factor : at) {
        i64 roots[kResidues] = {};
        for (i64& root : roots) {
          root = Plan::root(kLayer, index++);
          if (kInverse) root = inverse_mod_prime(root, Field::kQ);
        }
        factor = Field::constants([&roots](int lane) { return roots[lane / half(kLayer)]; });
      }
    }
  };
  template <int kLayer, bool kInverse>
  static constexpr Roots<kLayer, kInverse> kRoots{};

  static CTRUGPU_INLINE void copy_held(const Vector* from, Vector* to) {
    CTRUGPU_UNROLL
    for (int i = 0; i < kHeld; i++) to[i] = from[i];
  }

  // Layers [kFrom, kTo) on kCount vectors, which start at butterfly number `first`.
  template <i64 kBound, int kFrom, int kTo, int kCount>
  static CTRUGPU_INLINE void forward_layers(Vector* values, int first) {
    if constexpr (kFrom < kTo) {
      constexpr int kDistance = distance(kFrom);
      constexpr bool kReduces = forward_overflows(forward_bound(kBound, kFrom));
      const Factor* roots = kRoots<kFrom, false>.at + first / kDistance;
      CTRUGPU_UNROLL_BY(4)
      for (int i = 0; i < kCount / 2; i++) {
        Vector& low = values[i + i / kDistance * kDistance];
        Vector& high = (&low)[kDistance];
        if constexpr (half_bytes(kFrom) < kVectorBytes) exchange<half_bytes(kFrom)>(low, high);
        if constexpr (kReduces) low = Field::centre(low);
        const Vector turned = Field::multiply(high, roots[i / kDistance]);
        high = low - turned;
        low += turned;
      }
      forward_layers<kBound, kFrom + 1, kTo, kCount>(values, first);
    }
  }

  template <i64 kBound, int kFrom, int kTo, int kCount>
  static CTRUGPU_INLINE void inverse_layers(Vector* values, int first) {
    if constexpr (kFrom < kTo) {
      inverse_layers<kBound, kFrom + 1, kTo, kCount>(values, first);
      constexpr int kDistance = distance(kFrom);
      constexpr bool kReduces = inverse_overflows(inverse_bound(kBound, Plan::kLayers - 1 - kFrom));
      const Factor* roots = kRoots<kFrom, true>.at + first / kDistance;
      CTRUGPU_UNROLL_BY(4)
      for (int i = 0; i < kCount / 2; i++) {
        Vector& low = values[i + i / kDistance * kDistance];
        Vector& high = (&low)[kDistance];
        const Vector difference = low - high;
        low += high;
        if constexpr (kReduces) low = Field::centre(low);
        high = Field::multiply(difference, roots[i / kDistance]);
        if constexpr (half_bytes(kFrom) < kVectorBytes) exchange<half_bytes(kFrom)>(low, high);
      }
    }
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

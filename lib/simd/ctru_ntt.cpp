#include "simd/ctru_ntt.hpp"

#include "base/constant_time.hpp"
#include "simd/ntt.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::ctru_ntt {
namespace {

using ctru_transform::kHalvings, ctru_transform::kN, ctru_transform::kOrder, ctru_transform::kRoot;

constexpr int kVectors = Coefficients::kVectors / 3;  // in a stream
constexpr int kPairs = kLanes / 2;                    // in a vector

// Transforms the streams in place, modulo any prime in which kRoot has the order kOrder.
template <int kQ>
struct Transform {
  using Field = Field16<kQ>;
  using Factor = typename Field::Factor;

  static constexpr i64 kSixthRoot = power_mod(kRoot, kOrder / 6, kQ);
  static_assert((kSixthRoot * kSixthRoot - kSixthRoot + 1) % kQ == 0);

  struct StreamPlan {
    using Field = Field16<kQ>;
    static constexpr int kSize = kN / 3;
    static constexpr int kFactors = 2;
    static constexpr int kLayers = kHalvings;
    static constexpr i64 root(int layer, int index) {
      return power_mod(kRoot, ctru_transform::factor_exponent(layer, index) / 2, kQ);
    }
  };
  using StreamNtt = Ntt<StreamPlan>;

  static constexpr i64 kSplitBound = 2 * kMaxExactLarge + Field::product_bound(kMaxExactLarge);
  static constexpr i64 kSlotBound =
      StreamNtt::forward_bound(kSplitBound) + 2 * Field::product_bound(Field::kMaxMagnitude);
  static constexpr i64 kProductBound = 2 * kSlotBound * kQ / Field::kR + kQ / 2 + 2;
  static_assert(kSlotBound <= Field::kMaxMagnitude);

  struct SlotRoots {
    Factor forward[2][kVectors] = {};  // 5^tau and its square, for the first slot of each three
    Factor inverse[2][kVectors] = {};
    Factor twist[3][kVectors] = {};  // 1 and 5^tau

    constexpr SlotRoots() {
      i64 powers[kOrder] = {1};
      for (int i = 1; i < kOrder; i++) powers[i] = powers[i - 1] * kRoot % kQ;
      for (int i = 0; i < kVectors; i++) {
        int tau[kPairs] = {};
        for (int pair = 0; pair < kPairs; pair++)
          tau[pair] = ctru_transform::slot_exponent(3 * (i * kPairs + pair));
        const auto power = [&](int exponent) { return powers[positive_mod(exponent, kOrder)]; };
        for (int k = 0; k < 2; k++) {
          forward[k][i] = Field::constants([&](int lane) { return power((k + 1) * tau[lane / 2]); });
          inverse[k][i] = Field::constants([&](int lane) { return power(-(k + 1) * tau[lane / 2]); });
        }
        for (int k = 0; k < 3; k++) {
          twist[k][i] =
              Field::constants([&](int lane) { return power(lane % 2 * (tau[lane / 2] + k * kOrder / 3)); });
        }
      }
    }
  };
  static constexpr SlotRoots kSlotRoots{};

  template <i64 kValue>
  static CTRUGPU_INLINE I16 times(I16 a) {
    return Field::multiply(a, Field::template kConstant<kValue>);
  }

  // a + b y + c y^2 at y = 1, w and w^2, for the cube root of unity w.
  static CTRUGPU_INLINE void at_cube_roots(I16 a, I16 b, I16 c, I16& first, I16& second, I16& third) {
    const I16 turned = times<kSixthRoot * kSixthRoot>(b - c);
    first = a + b + c;
    second = a - c + turned;
    third = a - b - turned;
  }

  // Inputs are at most kMaxExactLarge in size, and outputs at most kSlotBound.
  static void forward(Slots& slots) {
    for (I16* stream : slots.stream) {
      for (int i = 0; i < kVectors / 2; i++) {
        const I16 turned = times<kSixthRoot>(stream[i + kVectors / 2]);
        stream[i + kVectors / 2] += stream[i] - turned;
        stream[i] += turned;
      }
      StreamNtt::template forward<kSplitBound>(stream);
    }
    auto& [a, b, c] = slots.stream;
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kVectors; i++) {
      at_cube_roots(a[i], Field::multiply(b[i], kSlotRoots.forward[0][i]),
                    Field::multiply(c[i], kSlotRoots.forward[1][i]), a[i], b[i], c[i]);
    }
  }

  // The slots of a polynomial as convolve() takes them.
  static void prepare(Slots& slots) {
    forward(slots);
    for (I16* stream : slots.stream) {
      for (int i = 0; i < kVectors; i++) stream[i] = Field::centre(stream[i]);
    }
  }

  // Multiplies deinterleaved coefficients by kScale / R times the polynomial whose slots, under q in size,
  // are `by`. The results are under 2q in size.
  template <i64 kScale>
  static void convolve(const Slots& by, Slots& values) {
    forward(values);
    for (int k = 0; k < 3; k++) {
      CTRUGPU_NO_UNROLL
      for (int i = 0; i < kVectors; i++) {
        I16& slot = values.stream[k][i];
        slot = Field::reduce(Field::multiply_linear(by.stream[k][i], slot, kSlotRoots.twist[k][i]));
      }
    }
    inverse<kScale>(values);
  }

  // Takes slots of at most kProductBound, and gives kScale times their polynomial.
  template <i64 kScale>
  static void inverse(Slots& slots) {
    auto& [a, b, c] = slots.stream;
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kVectors; i++) {
      at_cube_roots(a[i], c[i], b[i], a[i], b[i], c[i]);
      b[i] = Field::multiply(b[i], kSlotRoots.inverse[0][i]);
      c[i] = Field::multiply(c[i], kSlotRoots.inverse[1][i]);
    }
    // The halves come out as low + z high and low + (1 - z) high for the sixth root z, times 3 * 2^6.
    constexpr i64 kUnscale = kScale * inverse_mod_prime(3 << kHalvings, kQ) % kQ;
    constexpr i64 kSeparate = kUnscale * inverse_mod_prime(2 * kSixthRoot - 1, kQ);
    for (I16* stream : slots.stream) {
      StreamNtt::template inverse<3 * kProductBound>(stream);
      for (int i = 0; i < kVectors / 2; i++) {
        const I16 high = times<kSeparate>(stream[i] - stream[i + kVectors / 2]);
        stream[i] = times<kUnscale>(stream[i]) - times<kSixthRoot>(high);
        stream[i + kVectors / 2] = high;
      }
    }
  }
};

using Main = Transform<ctru_transform::kQ>;
using Second = Transform<kOrder + 1>;  // for exact products
using Field = Main::Field;
using Factor = Field::Factor;

// Pair p of vector v of three belongs to this stream. The pairs in a vector are no multiple of 3, so each
// place p has one pair of each stream: blends sort them out, and one permutation puts them in order.
constexpr int stream_of(int vector, int pair) {
  return (vector * kPairs + pair) % 3;
}

template <int kStream>
CTRUGPU_INLINE I16 take_stream(const I16* three) {
  I16 mixed =
      shuffle<4>(three[0], three[1], [](int p) { return p + (stream_of(1, p) == kStream ? kPairs : 0); });
  mixed = shuffle<4>(mixed, three[2], [](int p) { return p + (stream_of(2, p) == kStream ? kPairs : 0); });
  return shuffle<4>(mixed, mixed, [](int i) { return (3 * i + kStream) % kPairs; });
}

template <int kStream>
CTRUGPU_INLINE I16 to_places(I16 stream) {
  return shuffle<4>(stream, stream, [](int p) {
    int i = 0;
    while ((3 * i + kStream) % kPairs != p) i++;
    return i;
  });
}

template <int kVector>
CTRUGPU_INLINE I16 take_vector(const I16* placed) {
  const I16 mixed =
      shuffle<4>(placed[0], placed[1], [](int p) { return p + (stream_of(kVector, p) == 1 ? kPairs : 0); });
  return shuffle<4>(mixed, placed[2], [](int p) { return p + (stream_of(kVector, p) == 2 ? kPairs : 0); });
}

// Montgomery's trick, lane by lane: one inversion serves every vector. Returns nonzero if some value is zero.
template <int kCount>
CTRUGPU_INLINE u32 invert_all(I16 (&values)[kCount]) {
  // Node i is the product of nodes 2i and 2i + 1. Unlike a chain, a tree has few products waiting on each
  // other.
  I16 tree[2 * kCount];
  for (int i = 0; i < kCount; i++) tree[kCount + i] = values[i];
  for (int i = kCount - 1; i > 0; i--) tree[i] = Field::multiply(tree[2 * i], tree[2 * i + 1]);
  const u32 has_zero =
      any_bits(as<U8>((magnitude(tree[1]) - 1) >> 15));  // under q, so no other multiple of it
  tree[1] = Field::invert(tree[1]);
  for (int i = 1; i < kCount; i++) {
    const Factor above = Field::factor(tree[i]);
    const I16 left = tree[2 * i];
    tree[2 * i] = Field::multiply(tree[2 * i + 1], above);
    tree[2 * i + 1] = Field::multiply(left, above);
  }
  for (int i = 0; i < kCount; i++) values[i] = tree[kCount + i];
  return has_zero;
}

}  // namespace

void deinterleave(const Coefficients& in_order, Slots& slots) {
  CTRUGPU_NO_UNROLL
  for (int i = 0; i < kVectors; i++) {
    const I16 three[] = {in_order[3 * i], in_order[3 * i + 1], in_order[3 * i + 2]};
    slots.stream[0][i] = take_stream<0>(three);
    slots.stream[1][i] = take_stream<1>(three);
    slots.stream[2][i] = take_stream<2>(three);
  }
}

void collect(const Slots& slots, Coefficients& in_order) {
  CTRUGPU_NO_UNROLL
  for (int i = 0; i < kVectors; i++) {
    const I16 placed[] = {to_places<0>(slots.stream[0][i]), to_places<1>(slots.stream[1][i]),
                          to_places<2>(slots.stream[2][i])};
    in_order[3 * i] = take_vector<0>(placed);
    in_order[3 * i + 1] = take_vector<1>(placed);
    in_order[3 * i + 2] = take_vector<2>(placed);
  }
}

void multiply(const Slots& h, const Coefficients& small, Coefficients& product) {
  Slots values;
  deinterleave(small, values);
  Main::convolve<kProductScale>(h, values);
  collect(values, product);
}

void prepare(const Coefficients& small, ExactFactor& factor) {
  deinterleave(small, factor.main);
  factor.second = factor.main;
  Main::prepare(factor.main);
  Second::prepare(factor.second);
}

// With residues a and b, the product is a + 3457 t for the t that is (b - a) / 3457 modulo 1153.
void multiply_exactly(const ExactFactor& factor, Coefficients& large) {
  constexpr int kQ = Field::kQ;
  constexpr int kSecondQ = Second::Field::kQ;
  // A coefficient sums at most 2n products. The t that comes out is too small to be the true one's neighbour.
  constexpr i64 kMaxT = 2 * kN * kMaxExactSmall * kMaxExactLarge / kQ + 3;
  static_assert(kMaxT + Second::Field::product_bound(2 * (kQ + kSecondQ)) < kSecondQ);

  Slots main;
  deinterleave(large, main);
  Slots second = main;
  Main::convolve<Field::kR>(factor.main, main);
  Second::convolve<Field::kR>(factor.second, second);
  for (int k = 0; k < 3; k++) {
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kVectors; i++) {
      I16& a = main.stream[k][i];
      a += Second::times<inverse_mod_prime(kQ, kSecondQ)>(second.stream[k][i] - a) * i16{kQ};
    }
  }
  collect(main, large);
}

// 1 / (u + v x) = (u - v x) / (u^2 - 5^tau v^2), and that norm is zero only if u = v = 0.
bool divide(const Coefficients& g, const Coefficients& f, Slots& quotient) {
  constexpr I16 kConjugate = tabulate<I16>([](int lane) { return lane % 2 == 0 ? 1 : -1; });
  Slots denominator;
  deinterleave(f, denominator);
  deinterleave(g, quotient);
  Main::forward(denominator);
  Main::forward(quotient);

  // Vectors 2j and 2j + 1 of the slots have their norms in the even and the odd lanes of norms[j].
  I16 norms[3 * kVectors / 2];
  const auto norm = [&](int k, int i) {
    const I16 slot = Field::centre(denominator.stream[k][i]);
    const I16 conjugate = slot * kConjugate;
    const Factor& twist = Main::kSlotRoots.twist[k][i];
    quotient.stream[k][i] = Field::reduce(Field::multiply_linear(quotient.stream[k][i], conjugate, twist));
    return pair_products(slot, Field::multiply(conjugate, twist));
  };
  for (int k = 0; k < 3; k++) {
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kVectors; i += 2) {
      norms[(k * kVectors + i) / 2] = Field::reduce({norm(k, i), norm(k, i + 1)});
    }
  }
  const u32 has_zero = invert_all(norms);

  // norm / R inverts to R^3 / norm, and the products before and after leave R.
  for (int k = 0; k < 3; k++) {
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kVectors; i += 2) {
      I16 even = norms[(k * kVectors + i) / 2];
      I16 odd = even;
      exchange<2>(even, odd);
      quotient.stream[k][i] = Field::lift(Field::multiply(quotient.stream[k][i], even));
      quotient.stream[k][i + 1] = Field::lift(Field::multiply(quotient.stream[k][i + 1], odd));
    }
  }
  return declassify(mask_if_nonzero(has_zero)) == 0;  // an f that fails is thrown away
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::ctru_ntt

// Each lane takes a record through the Montgomery ladder, or through the comb for the base point. Both end in
// a fraction, and the records of a call then share one inversion.
#include "simd/x25519.hpp"

#include "base/constant_time.hpp"
#include "simd/x25519_field.hpp"
#include "simd/x25519_table.hpp"

#ifdef CTRUGPU_TARGET_AVX512
// These stand in on a CPU without IFMA.
namespace ctrugpu::simd::avx2::curve {
void multiply(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results);
void multiply_with_base(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results,
                        Column<u8> base_results);
}  // namespace ctrugpu::simd::avx2::curve
#endif

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {
namespace {

using x25519::Element;
using Factor = Field::Factor;
using Product = Field::Product;

constexpr size_t kGroupRecords = kLanesOf<U64>;

// Both parts are tight.
struct Fraction {
  Element numerator, denominator;
};

// Lane i is rule(i).
template <class Rule>
CTRUGPU_INLINE U64 gather(Rule rule) {
  u64 lanes[kGroupRecords];
  for (size_t lane = 0; lane < kGroupRecords; lane++) lanes[lane] = rule(lane);
  return load<U64>(lanes);
}

// Lane i is the element rule(i), whose limbs must be below 2^51.
template <class Rule>
CTRUGPU_INLINE Factor from_elements(Rule rule) {
  Element elements[kGroupRecords];
  for (size_t lane = 0; lane < kGroupRecords; lane++) elements[lane] = rule(lane);
  return Field::from_51(each_limb<Limbs51>(
      [&](int i) { return gather([&](size_t lane) { return elements[lane].limbs[i]; }); }));
}

CTRUGPU_INLINE Factor in_every_lane(const Element& a) {
  return Field::from_51(each_limb<Limbs51>([&](int i) { return splat<U64>(a.limbs[i]); }));
}

CTRUGPU_INLINE Factor in_four_lanes(const Element (&four)[4]) {
  return from_elements([&](size_t lane) { return four[lane % 4]; });
}

// The result is tight.
CTRUGPU_INLINE Element element_in(const Product& a, size_t lane) {
  const Limbs51 joined = Field::to_51(a);
  return carry(each_limb<Element>([&](int i) { return joined.limbs[i][lane]; }));
}

CTRUGPU_INLINE Factor choose(U64 mask, const Factor& if_set, const Factor& if_clear) {
  return each_limb<Factor>([&](int i) { return blend(mask, if_set.limbs[i], if_clear.limbs[i]); });
}

// The clamped scalars of a group of records. Lanes past the last record repeat it.
class Scalars {
 public:
  Scalars(Column<const u8> scalars, size_t count) {
    u64 clamped[kGroupRecords][kWords];
    for (size_t lane = 0; lane < kGroupRecords; lane++) {
      std::memcpy(clamped[lane], scalars[lesser(lane, count - 1)], x25519::kBytes);
      x25519::clamp(clamped[lane]);
    }
    for (int i = 0; i < kWords; i++) words_[i] = gather([&](size_t lane) { return clamped[lane][i]; });
  }

  // The 64 bits from a public position on.
  [[nodiscard]] CTRUGPU_INLINE U64 bits_from(int position) const {
    const int word = position / 64, shift = position % 64;
    return words_[word] >> shift | words_[word + 1] << 1 << (63 - shift);
  }

  // All ones if the ladder swaps its points before this bit, which is if it differs from the bit above.
  [[nodiscard]] CTRUGPU_INLINE U64 swap_at(int position) const {
    const U64 bits = bits_from(position);
    return -((bits ^ bits >> 1) & 1);
  }

 private:
  static constexpr int kWords = x25519::kBytes / sizeof(u64);
  U64 words_[kWords + 1] = {};
};

// RFC 7748, section 5, with its names. The sum of the two points does not depend on their order, so the swap
// only has to choose the one to double.
[[gnu::noinline]] void ladder(const Scalars& scalars, Column<const u8> points, size_t count,
                              Fraction* fractions) {
  const Factor x1 =
      from_elements([&](size_t lane) { return x25519::decode(points[lesser(lane, count - 1)]); });
  Product x2 = in_every_lane(x25519::kOne), z2 = in_every_lane({}), x3 = x1, z3 = x2;
  for (int t = x25519::kTopBit; t >= 0; t--) {
    const U64 swap = scalars.swap_at(t);
    const Factor a = Field::add(x2, z2), b = Field::subtract(x2, z2);
    const Factor c = Field::add(x3, z3), d = Field::subtract(x3, z3);
    const Product aa = Field::square(choose(swap, c, a)), bb = Field::square(choose(swap, d, b));
    if (t >= x25519::kCofactorBits) {  // the last bits are zeros, which only double
      const Product da = Field::multiply(d, a), cb = Field::multiply(c, b);
      const Product difference_squared = Field::square(Field::subtract(da, cb));
      x3 = Field::square(Field::add(da, cb));
      z3 = Field::multiply(x1, Field::factor(difference_squared));
    }
    const Factor e = Field::subtract(aa, bb);
    x2 = Field::multiply(Field::factor(aa), Field::factor(bb));
    z2 = Field::multiply(e, Field::add_a24_times(aa, e));
  }
  for (size_t lane = 0; lane < count; lane++) fractions[lane] = {element_in(x2, lane), element_in(z2, lane)};
}

// In each four lanes, lane i becomes lane kFrom[i] of a, or lane kFrom[i] - 4 of b.
template <int... kFrom, class T>
CTRUGPU_INLINE T arrange(const T& a, const T& b) {
  return each_limb<T>([&](int limb) __attribute__((always_inline)) {
    // With half lanes as the unit, g++ 12 finds the quicker instructions.
    return shuffle<sizeof(u32)>(a.limbs[limb], b.limbs[limb], [](int half) {
      constexpr int kLanesFrom[] = {kFrom...};
      const int from = kLanesFrom[half / 2 % 4];
      return half / 8 * 8 + from % 4 * 2 + half % 2 + from / 4 * kLanesOf<U32>;
    });
  });
}

// In each four lanes, (a0, a1, a2, a3) becomes (a0 + a1, a0 - a1, a2 + a3, a2 - a3).
CTRUGPU_INLINE Factor sums_and_differences(const Product& a) {
  const Product partners = arrange<1, 0, 3, 2>(a, a);
  return arrange<0, 5, 2, 7>(Field::add(partners, a), Field::subtract(partners, a));
}

// The same ladder for a record that is alone. It spreads each step over four lanes, as the comments show, and
// so multiplies three times and not nine. A vector's next four lanes, if it has them, take the base point.
[[gnu::noinline]] Product lone_ladder(const Scalars& scalars, const u8* point) {
  constexpr Element kBase = {{x25519::kBasePoint}};
  const Factor x1 = from_elements([&](size_t lane) { return lane < 4 ? x25519::decode(point) : kBase; });
  const Factor last_factors = arrange<0, 1, 2, 7>(in_every_lane(x25519::kOne), x1);
  Product state =
      arrange<0, 1, 6, 3>(in_four_lanes({x25519::kOne, {}, {}, x25519::kOne}), x1);  // x2, z2, x3, z3
  for (int t = x25519::kTopBit; t >= 0; t--) {
    const Factor sums = sums_and_differences(state);
    const Factor abcd = choose(scalars.swap_at(t), arrange<2, 3, 0, 1>(sums, sums), sums);
    const Product p = Field::multiply(abcd, arrange<0, 1, 1, 0>(abcd, abcd));  // aa, bb, cb, da
    const Product q = arrange<1, 0, 3, 2>(p, p);                               // bb, aa, da, cb
    const Factor h = sums_and_differences(p);                                  // -, e, cb + da, cb - da
    const Factor left = arrange<0, 5, 6, 7>(Field::factor(p), h);
    const Factor right =
        arrange<0, 5, 2, 3>(arrange<0, 5, 6, 7>(Field::factor(q), h), Field::add_a24_times(q, h));
    state = Field::multiply(Field::factor(Field::multiply(left, right)), last_factors);
  }
  return state;
}

// The result of lone_ladder() that starts in this lane.
CTRUGPU_INLINE Fraction fraction_in(const Product& state, size_t lane) {
  return {element_in(state, lane), element_in(state, lane + 1)};
}

// The entries that the scalars take from one row of the comb. scheme/x25519_comb.hpp explains the digits.
class Digit {
 public:
  CTRUGPU_INLINE Digit(const Scalars& scalars, int row) : row_(kCombTable.rows[row]) {
    const U64 window = scalars.bits_from(x25519::kCofactorBits + row * CombTable::kWindowBits);
    negative_ = (window >> (CombTable::kWindowBits - 1) & 1) - 1;
    index_ = (window ^ negative_) & (CombTable::Comb::kEntries - 1);
  }

  // All ones for a negative digit, which exchanges the sum with the difference, and negates the product.
  [[nodiscard]] CTRUGPU_INLINE U64 negative() const { return negative_; }
  [[nodiscard]] CTRUGPU_INLINE Factor sum() const { return pick_from(row_.sum); }
  [[nodiscard]] CTRUGPU_INLINE Factor difference() const { return pick_from(row_.difference); }
  [[nodiscard]] CTRUGPU_INLINE Factor product() const { return pick_from(row_.product); }

 private:
  [[nodiscard]] CTRUGPU_INLINE Factor pick_from(const CombTable::Choices& choices) const {
    return Field::from_51(each_limb<Limbs51>([&](int i) { return pick_of_16(choices[i], index_); }));
  }

  const CombTable::Row& row_;
  U64 negative_;
  U64 index_;
};

// The u of a point on the Edwards curve.
CTRUGPU_INLINE Fraction montgomery_u(const Element& y, const Element& z) {
  return {carry(z + y), carry(z - y)};
}

// The addition is that of RFC 8032, section 5.1.4, with its names, and with every value halved. Negating the
// product is the same as exchanging f and g.
[[gnu::noinline]] void comb(const Scalars& scalars, size_t count, Fraction* fractions) {
  const x25519::EdwardsPoint& start = kCombTable.start;
  Product x = in_every_lane(start.x), y = in_every_lane(start.y);
  Product z = in_every_lane(start.z), t = in_every_lane(start.t);
  for (int row = 0; row < CombTable::Comb::kRows; row++) {
    const Digit digit(scalars, row);
    const U64 negative = digit.negative();
    const Factor sum = digit.sum(), difference = digit.difference();
    const Product c = Field::multiply(Field::factor(t), digit.product());
    const Product a = Field::multiply(Field::subtract(y, x), choose(negative, sum, difference));
    const Product b = Field::multiply(Field::add(y, x), choose(negative, difference, sum));
    const Factor less = Field::subtract(z, c), more = Field::add(z, c);
    z = Field::multiply(less, more);
    const Factor e = Field::subtract(b, a), h = Field::add(b, a);
    t = Field::multiply(e, h);
    x = Field::multiply(e, choose(negative, more, less));
    y = Field::multiply(h, choose(negative, less, more));
  }
  for (size_t lane = 0; lane < count; lane++)
    fractions[lane] = montgomery_u(element_in(y, lane), element_in(z, lane));
}

// The same comb for a record that is alone, which multiplies twice in each addition and not seven times.
[[gnu::noinline]] Fraction lone_comb(const Scalars& scalars) {
  constexpr U64 kOddLanes = tabulate<U64>([](int lane) { return -(lane % 2); });
  const x25519::EdwardsPoint& start = kCombTable.start;
  const Factor one = in_every_lane(x25519::kOne);
  Product state = in_four_lanes({start.y, start.x, start.z, start.t});
  for (int row = 0; row < CombTable::Comb::kRows; row++) {
    const Digit digit(scalars, row);
    const Factor left = arrange<0, 1, 6, 7>(sums_and_differences(state), Field::factor(state));
    const Factor right =
        arrange<0, 1, 6, 7>(choose(digit.negative() ^ kOddLanes, digit.difference(), digit.sum()),
                            arrange<0, 1, 2, 7>(one, digit.product()));
    const Factor sums = sums_and_differences(Field::multiply(left, right));  // of b, a, z, c
    const Factor hegf = choose(digit.negative(), arrange<0, 1, 3, 2>(sums, sums), sums);
    state = Field::multiply(arrange<0, 1, 2, 1>(hegf, hegf), arrange<2, 3, 3, 0>(hegf, hegf));
  }
  return montgomery_u(element_in(state, 0), element_in(state, 2));
}

// Multiplies each scalar by its point, or by the base point if `points` has no data.
void make_fractions(size_t count, Column<const u8> scalars, Column<const u8> points, Fraction* fractions) {
  for (size_t first = 0; first < count; first += kGroupRecords) {
    const size_t records = lesser(count - first, kGroupRecords);
    const Scalars group(scalars.from(first), records);
    if (records == 1) {
      fractions[first] =
          points.data == nullptr ? lone_comb(group) : fraction_in(lone_ladder(group, points[first]), 0);
    } else if (points.data == nullptr) {
      comb(group, records, fractions + first);
    } else {
      ladder(group, points.from(first), records, fractions + first);
    }
  }
}

// Replaces each numerator with its quotient, by Montgomery's trick. The way up multiplies each numerator by
// all earlier denominators, and the way down holds the inverse of the denominators up to its own.
[[gnu::noinline]] void divide(Fraction* fractions, size_t count) {
  Element product = x25519::kOne;
  for (size_t i = 0; i < count; i++) {
    auto& [numerator, denominator] = fractions[i];
    // A zero would spoil every result, so x / 0 becomes 0 / 1.
    const u64 zero = value_barrier(is_zero(denominator));
    denominator.limbs[0] += zero;
    for (u64& limb : numerator.limbs) limb &= zero - 1;
    numerator = numerator * product;
    product = product * denominator;
  }
  Element inverse = invert(product);
  for (size_t i = count; i-- > 0;) {
    fractions[i].numerator = fractions[i].numerator * inverse;
    inverse = inverse * fractions[i].denominator;
  }
}

}  // namespace

void multiply(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results) {
#ifdef CTRUGPU_TARGET_AVX512
  if (!has_ifma()) return avx2::curve::multiply(count, scalars, points, results);
#endif
  Fraction fractions[kMaxRecords];
  make_fractions(count, scalars, points, fractions);
  divide(fractions, count);
  for (size_t i = 0; i < count; i++) encode(fractions[i].numerator, results[i]);
}

void multiply_with_base(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results,
                        Column<u8> base_results) {
#ifdef CTRUGPU_TARGET_AVX512
  if (!has_ifma()) return avx2::curve::multiply_with_base(count, scalars, points, results, base_results);
#endif
  Fraction fractions[2 * kMaxRecords];
  if (count == 1 && kGroupRecords == 8) {
    const Product both = lone_ladder(Scalars(scalars, 1), points[0]);
    fractions[0] = fraction_in(both, 0);
    fractions[1] = fraction_in(both, 4);
  } else {
    make_fractions(count, scalars, points, fractions);
    make_fractions(count, scalars, {}, fractions + count);
  }
  divide(fractions, 2 * count);
  for (size_t i = 0; i < count; i++) {
    encode(fractions[i].numerator, results[i]);
    encode(fractions[count + i].numerator, base_results[i]);
  }
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

// Each lane takes a record through the Montgomery ladder, or through the comb for the base point. Both end in
// a fraction, and the records of a call then share one inversion.
#include "simd/x25519.hpp"

#include "base/constant_time.hpp"
#include "simd/x25519_field.hpp"
#include "simd/x25519_table.hpp"

#ifdef CTRUGPU_TARGET_AVX512
// It stands in on a CPU without IFMA.
namespace ctrugpu::simd::avx2::curve {
void multiply(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results);
}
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

// The same ladder for a record that is alone. It spreads each step over four lanes, as the comments show, and
// so multiplies three times and not nine.
[[gnu::noinline]] Fraction lone_ladder(const Scalars& scalars, const u8* point) {
  const Element x1 = x25519::decode(point);
  const Factor last_factors = from_elements([&](size_t lane) { return lane == 3 ? x1 : x25519::kOne; });
  Product state = from_elements([&](size_t lane) {
    return lane == 1 ? Element{} : lane == 2 ? x1 : x25519::kOne;
  });
  for (int t = x25519::kTopBit; t >= 0; t--) {
    const Product partners = arrange<1, 0, 3, 2>(state, state);  // z2, x2, z3, x3
    const Factor sums = arrange<0, 5, 2, 7>(Field::add(partners, state), Field::subtract(partners, state));
    const Factor abcd = choose(scalars.swap_at(t), arrange<2, 3, 0, 1>(sums, sums), sums);
    const Product p = Field::multiply(abcd, arrange<0, 1, 1, 0>(abcd, abcd));       // aa, bb, cb, da
    const Product q = arrange<1, 0, 3, 2>(p, p);                                    // bb, aa, da, cb
    const Factor h = arrange<0, 5, 2, 7>(Field::add(q, p), Field::subtract(q, p));  // -, e, da + cb, cb - da
    const Factor left = arrange<0, 5, 6, 7>(Field::factor(p), h);
    const Factor right =
        arrange<0, 5, 2, 3>(arrange<0, 5, 6, 7>(Field::factor(q), h), Field::add_a24_times(q, h));
    state = Field::multiply(Field::factor(Field::multiply(left, right)), last_factors);  // x2, z2, x3, z3
  }
  return {element_in(state, 0), element_in(state, 1)};
}

CTRUGPU_INLINE Factor pick_entry(const CombTable::Choices& choices, U64 index) {
  return Field::from_51(each_limb<Limbs51>([&](int i) { return pick_of_16(choices[i], index); }));
}

// scheme/x25519_comb.hpp explains the digits. The addition is that of RFC 8032, section 5.1.4, with its
// names, and with every value halved. A negative digit exchanges two parts of the entry, and also f and g.
[[gnu::noinline]] void comb(const Scalars& scalars, size_t count, Fraction* fractions) {
  const x25519::EdwardsPoint& start = kCombTable.start;
  Product x = in_every_lane(start.x), y = in_every_lane(start.y);
  Product z = in_every_lane(start.z), t = in_every_lane(start.t);
  int position = x25519::kCofactorBits;
  for (const CombTable::Row& row : kCombTable.rows) {
    const U64 window = scalars.bits_from(position);
    position += CombTable::kWindowBits;
    const U64 negative = (window >> (CombTable::kWindowBits - 1) & 1) - 1;
    const U64 index = (window ^ negative) & (CombTable::Comb::kEntries - 1);
    const Factor sum = pick_entry(row.sum, index), difference = pick_entry(row.difference, index);

    const Product c = Field::multiply(Field::factor(t), pick_entry(row.product, index));
    const Product a = Field::multiply(Field::subtract(y, x), choose(negative, sum, difference));
    const Product b = Field::multiply(Field::add(y, x), choose(negative, difference, sum));
    const Factor less = Field::subtract(z, c), more = Field::add(z, c);
    z = Field::multiply(less, more);
    const Factor e = Field::subtract(b, a), h = Field::add(b, a);
    t = Field::multiply(e, h);
    x = Field::multiply(e, choose(negative, more, less));
    y = Field::multiply(h, choose(negative, less, more));
  }
  for (size_t lane = 0; lane < count; lane++) {
    const Element own_y = element_in(y, lane), own_z = element_in(z, lane);
    fractions[lane] = {carry(own_z + own_y), carry(own_z - own_y)};
  }
}

// Montgomery's trick. The way up multiplies each numerator by all earlier denominators, and the way down
// holds the inverse of the denominators up to its own.
[[gnu::noinline]] void divide(Fraction* fractions, size_t count, Column<u8> results) {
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
    encode(fractions[i].numerator * inverse, results[i]);
    inverse = inverse * fractions[i].denominator;
  }
}

}  // namespace

void multiply(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results) {
#ifdef CTRUGPU_TARGET_AVX512
  if (!has_ifma()) return avx2::curve::multiply(count, scalars, points, results);
#endif
  Fraction fractions[kMaxRecords];
  for (size_t first = 0; first < count; first += kGroupRecords) {
    const size_t records = lesser(count - first, kGroupRecords);
    const Scalars group(scalars.from(first), records);
    if (points.data == nullptr) {
      comb(group, records, fractions + first);
    } else if (records == 1) {
      fractions[first] = lone_ladder(group, points[first]);
    } else {
      ladder(group, points.from(first), records, fractions + first);
    }
  }
  divide(fractions, count, results);
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

#include "portable/ml_kem_ntt.hpp"

namespace ctrugpu::portable::ml_kem_ntt {
namespace {

using ml_kem::kN;
using ml_kem::kQ;
using Field = Montgomery16<kQ>;

constexpr int kPairs = kN / 2;
constexpr i64 kR = 1 << 16;

template <class Formula>
constexpr Polynomial<kPairs> table_of(Formula formula) {
  Polynomial<kPairs> table{};
  for (int i = 0; i < kPairs; i++) table[i] = Field::constant(formula(i));
  return table;
}
constexpr auto kZetas = table_of(ml_kem::zeta);
constexpr auto kGammasTimesR = table_of([](int pair) { return ml_kem::gamma(pair) * kR; });

// The last two layers pair coefficients that are too near for a vector, so they run on the polynomial turned
// into eight rows: row r holds coefficients r, 8 + r, 16 + r, ...
constexpr int kRows = 8;
constexpr int kColumns = kN / kRows;
using Row = Polynomial<kColumns>;
using Rows = std::array<Row, kRows>;

Rows rows_of(const Poly& a) {
  Rows rows;
  for (int column = 0; column < kColumns; column++) {
    for (int row = 0; row < kRows; row++) rows[row][column] = a[kRows * column + row];
  }
  return rows;
}

Poly from_rows(const Rows& rows) {
  Poly a;
  for (int column = 0; column < kColumns; column++) {
    for (int row = 0; row < kRows; row++) a[kRows * column + row] = rows[row][column];
  }
  return a;
}

// Each layer adds less than 3q / 4, so seven layers stay within 16 bits.
struct Forward {
  static constexpr int twiddle(int groups, int group) { return groups + group; }
  template <int kLength>
  static void butterfly(i16& low, i16& high, i16 zeta) {
    const i16 product = Field::multiply(high, zeta);
    high = static_cast<i16>(low - product);
    low = static_cast<i16>(low + product);
  }
};

// Sums double in each layer, and 8q fits 16 bits, so every third layer shrinks them.
struct Inverse {
  static constexpr int twiddle(int groups, int group) { return 2 * groups - 1 - group; }
  template <int kLength>
  static void butterfly(i16& low, i16& high, i16 zeta) {
    const auto sum = static_cast<i16>(low + high);
    high = Field::multiply(static_cast<i16>(high - low), zeta);
    low = kLength == 8 || kLength == 64 ? Field::shrink(sum) : sum;
  }
};

template <class Direction, int kLength>
void layer(Poly& a) {
  constexpr int kGroups = kPairs / kLength;
  CTRUGPU_NO_UNROLL
  for (int group = 0; group < kGroups; group++) {
    i16* low = &a[2 * kLength * group];
    const i16 zeta = kZetas[Direction::twiddle(kGroups, group)];
    CTRUGPU_NO_UNROLL
    for (int j = 0; j < kLength; j++) Direction::template butterfly<kLength>(low[j], low[j + kLength], zeta);
  }
}

template <class Direction, int kLength>
void layer(Rows& rows) {
  static constexpr auto kByRow = [] {
    Rows zetas{};
    for (int i = 0; i < kN; i++)
      zetas[i % kRows][i / kRows] = kZetas[Direction::twiddle(kPairs / kLength, i / (2 * kLength))];
    return zetas;
  }();
  CTRUGPU_UNROLL
  for (int row = 0; row < kRows; row++) {
    if ((row & kLength) != 0) continue;
    for (int j = 0; j < kColumns; j++)
      Direction::template butterfly<kLength>(rows[row][j], rows[row + kLength][j], kByRow[row][j]);
  }
}

template <class Direction, int... kLengths, class Shape>
void layers(Shape& a) {
  (layer<Direction, kLengths>(a), ...);
}

}  // namespace

void forward(Poly& a) {
  layers<Forward, 128, 64, 32, 16, 8>(a);
  Rows rows = rows_of(a);
  layers<Forward, 4, 2>(rows);
  a = from_rows(rows);
  for (i16& value : a) value = Field::shrink(value);
}

void inverse(Poly& a) {
  constexpr i16 kScale = Field::constant(inverse_mod_prime(kPairs, kQ));
  Rows rows = rows_of(a);
  layers<Inverse, 2, 4>(rows);
  a = from_rows(rows);
  layers<Inverse, 8, 16, 32, 64, 128>(a);
  for (i16& value : a) value = Field::multiply(value, kScale);
}

Factor prepare(const Poly& b) {
  constexpr i16 kTimesR = Field::constant(kR);
  Factor factor;
  for (int i = 0; i < kPairs; i++) {
    factor.even[i] = Field::multiply(b[2 * i], kTimesR);
    factor.odd[i] = Field::multiply(b[2 * i + 1], kTimesR);
    factor.odd_times_gamma[i] = Field::multiply(b[2 * i + 1], kGammasTimesR[i]);
  }
  return factor;
}

Poly inner_product(std::span<const Poly> a, std::span<const Factor> b) {
  // Eight products, each under 3q / 4.
  Poly sum{};
  for (size_t term = 0; term < a.size(); term++) {
    const Factor& factor = b[term];
    for (int i = 0; i < kPairs; i++) {
      const i16 even = a[term][2 * i];
      const i16 odd = a[term][2 * i + 1];
      sum[2 * i] = static_cast<i16>(sum[2 * i] + Field::multiply(even, factor.even[i]) +
                                    Field::multiply(odd, factor.odd_times_gamma[i]));
      sum[2 * i + 1] = static_cast<i16>(sum[2 * i + 1] + Field::multiply(even, factor.odd[i]) +
                                        Field::multiply(odd, factor.even[i]));
    }
  }
  for (i16& value : sum) value = Field::shrink(value);
  return sum;
}

}  // namespace ctrugpu::portable::ml_kem_ntt

// Polynomials with 16-bit coefficients: bit packing, and products that compilers vectorise.
#pragma once

#include <algorithm>
#include <array>

#include "base/inline.hpp"
#include "base/types.hpp"
#include "scheme/ring.hpp"

namespace ctrugpu::portable {

template <size_t kN>
using Polynomial = std::array<i16, kN>;

// Eight values fill whole bytes, so in a run of eight every shift is a constant.
inline constexpr size_t kPackedRun = 8;

// Writes the low kBits bits of each value, lowest first, and fills the last byte with zeros.
template <int kBits>
void pack(std::span<const i16> values, u8* out) {
  const auto write = [&](auto run) {
    u32 pending = 0;
    int bits = 0;
    CTRUGPU_UNROLL_BY(8)
    for (const i16 value : run) {
      pending |= (static_cast<u32>(value) & ((1U << kBits) - 1)) << bits;
      for (bits += kBits; bits >= 8; bits -= 8, pending >>= 8) *out++ = static_cast<u8>(pending);
    }
    if (bits > 0) *out = static_cast<u8>(pending);
  };
  for (; values.size() >= kPackedRun; values = values.subspan(kPackedRun)) write(values.first<kPackedRun>());
  write(values);
}

template <int kBits>
void unpack(const u8* in, std::span<i16> values) {
  const auto read = [&](auto run) {
    u32 pending = 0;
    int bits = 0;
    CTRUGPU_UNROLL_BY(8)
    for (i16& value : run) {
      for (; bits < kBits; bits += 8) pending |= u32{*in++} << bits;
      value = static_cast<i16>(pending & ((1U << kBits) - 1));
      pending >>= kBits;
      bits -= kBits;
    }
  };
  for (; values.size() >= kPackedRun; values = values.subspan(kPackedRun)) read(values.first<kPackedRun>());
  read(values);
}

// Each coefficient counts the ones in kEta bits, less those in the next kEta.
template <int kEta, size_t kN>
Polynomial<kN> centred_binomial(const u8* bytes) {
  Polynomial<kN> values;
  unpack<2 * kEta>(bytes, values);
  for (i16& value : values) {
    int sum = 0;
    for (int bit = 0; bit < kEta; bit++) sum += (value >> bit & 1) - (value >> (kEta + bit) & 1);
    value = static_cast<i16>(sum);
  }
  return values;
}

// The number of rows that share one loop. The loop's length is also a multiple of this.
inline constexpr size_t kHankelRows = 8;

// The square matrix with entries m[i + j], times the vector v. It reads 2 kSize values of m.
//
// Karatsuba's trick halves it kHalvings times, and each doubles the values, which must still fit 16 bits:
//
//   | A B |  | x |     | B (x + y) + (A - B) x |
//   | B C |  | y |  =  | B (x + y) - (B - C) y |
template <size_t kSize, int kHalvings>
std::array<i32, kSize> hankel_product(const i16* m, const i16* v) {
  static_assert(kSize % (kHankelRows << kHalvings) == 0);
  std::array<i32, kSize> product;
  if constexpr (kHalvings == 0) {
    for (size_t i = 0; i < kSize; i += kHankelRows) {
      std::array<i32, kHankelRows> sums{};
      for (size_t j = 0; j < kSize; j++) {
        for (size_t row = 0; row < kHankelRows; row++) sums[row] += m[i + row + j] * v[j];
      }
      std::ranges::copy(sums, product.begin() + i);
    }
  } else {
    constexpr size_t kHalf = kSize / 2;
    Polynomial<3 * kHalf> differences;
    Polynomial<kHalf> sum;
    for (size_t i = 0; i < 3 * kHalf; i++) differences[i] = static_cast<i16>(m[i] - m[i + kHalf]);
    for (size_t i = 0; i < kHalf; i++) sum[i] = static_cast<i16>(v[i] + v[i + kHalf]);
    const auto both = hankel_product<kHalf, kHalvings - 1>(m + kHalf, sum.data());
    const auto upper = hankel_product<kHalf, kHalvings - 1>(differences.data(), v);
    const auto lower = hankel_product<kHalf, kHalvings - 1>(differences.data() + kHalf, v + kHalf);
    for (size_t i = 0; i < kHalf; i++) {
      product[i] = both[i] + upper[i];
      product[i + kHalf] = both[i] - lower[i];
    }
  }
  return product;
}

// The product in the ring over the integers, which must fit 32 bits. In CTRU's two rings, |a| < 16 and
// |b| < 2^12, which leaves room for three halvings.
//
// By the ring's modulus, a coefficient is a sum of a few of the plain product's. Each of those is a window of
// a times b reversed, so a run of coefficients that follow one rule is a Hankel product.
template <Ring kRing, size_t kN>
std::array<i32, kN> ring_product(const Polynomial<kN>& a, const Polynomial<kN>& b) {
  constexpr int kHalvings = kRing == Ring::kPrime || kRing == Ring::kTrinomial ? 3 : 0;
  constexpr size_t kRun = kRing == Ring::kTrinomial ? kN / 2 : kN;
  constexpr size_t kSize = round_up(kRun, kHankelRows << kHalvings);
  Polynomial<3 * kN + 2 * kSize> padded{};
  Polynomial<kN - kRun + kSize> reversed{};
  std::ranges::copy(a, padded.begin() + kN - 1);
  std::ranges::reverse_copy(b, reversed.begin());

  // In the rule for coefficient i, w[k] stands for coefficient i + k of the plain product.
  std::array<i32, kN> product{};
  const auto add_run = [&](size_t first, auto rule) {
    for (size_t j = 0; j < kN; j += kRun) {
      Polynomial<2 * kSize> m;
      for (size_t i = 0; i < m.size(); i++) m[i] = static_cast<i16>(rule(&padded[first + j + i]));
      const auto part = hankel_product<kSize, kHalvings>(m.data(), &reversed[j]);
      for (size_t i = 0; i < kRun; i++) product[first + i] += part[i];
    }
  };
  if constexpr (kRing == Ring::kPrime) {
    add_run(0, [](const i16* w) { return w[0] + w[kN] + w[kN - 1]; });
    for (size_t i = 0; i < kN; i++) product[0] -= a[i] * reversed[i];  // x^(n - 1) does not wrap
  } else if constexpr (kRing == Ring::kTrinomial) {
    add_run(0, [](const i16* w) { return w[0] - w[kN] - w[kN + kN / 2]; });
    add_run(kN / 2, [](const i16* w) { return w[0] + w[kN / 2]; });
  } else {
    add_run(0, [](const i16* w) { return kRing == Ring::kCyclic ? w[0] + w[kN] : w[0] - w[kN]; });
  }
  return product;
}

// From [0, q) to at most q / 2 in size.
template <int kQ, size_t kN>
Polynomial<kN> centre(Polynomial<kN> values) {
  for (i16& value : values) value = static_cast<i16>(value - ((kQ / 2 - value) >> 15 & kQ));
  return values;
}

}  // namespace ctrugpu::portable

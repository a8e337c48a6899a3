// NTRU-HPS's polynomials: their arithmetic, encodings and samplers. Phi is 1 + x + ... + x^(n-1).
#pragma once

#include "base/constant_time.hpp"
#include "scheme/ntru_hps.hpp"
#include "simd/packing.hpp"
#include "simd/ring_product.hpp"
#include "simd/sliced_inverse.hpp"
#include "simd/sorting_network.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

// A polynomial modulo q may hold any 16-bit values. A ternary one holds -1, 0 and 1, and ends in 0. Any
// result may take the place of an operand.
template <class P>
class HpsRing {
  static constexpr int kN = P::kN;
  using Product = ProductBySmall<P::kRing, kN, kPowerOfTwo, kIsOnTiles<P>>;

 public:
  using Poly = Polynomial<kN>;

  // Modulo q and x^n - 1, for |small| <= Product::kMaxSmall.
  [[gnu::noinline]] static void multiply_small(const Poly& small, const Poly& b, Poly& out) {
    const Product product(small, b);
    out.fill([&](int i) { return product[i].low(); });
  }

  // The same product for any a. The vector code takes a whole, and the AMX code splits it into two small
  // limbs.
  [[gnu::noinline]] static void multiply(const Poly& a, const Poly& b, Poly& out) {
    if constexpr (kIsOnTiles<P>) {
      constexpr int kLimbBits = 6;
      Poly low;
      Poly high;
      low.fill([&](int i) { return a[i] & i16{(1 << kLimbBits) - 1}; });
      high.fill([&](int i) { return centre_q(a[i]) >> kLimbBits; });
      multiply_small(low, b, low);
      multiply_small(high, b, high);
      out.fill([&](int i) { return low[i] + (high[i] << kLimbBits); });
    } else {
      multiply_small(a, b, out);
    }
  }

  // Modulo 3 and Phi, for coefficients of at most 1 in size. The result is ternary.
  [[gnu::noinline]] static void multiply_3(const Poly& a, const Poly& b, Poly& out) {
    multiply_small(a, b, out);
    const I16 last = last_of(out);
    out.fill([&](int i) { return centre_3(out[i] - last); });
  }

  [[gnu::noinline]] static void reduce_by_phi(Poly& a) {
    const I16 last = last_of(a);
    a.fill([&](int i) { return a[i] - last; });
  }

  // |a| < 2^13 in. The quotient is then off by under 1 / 12, too little to change the rounding.
  static CTRUGPU_INLINE I16 centre_3(I16 a) {
    const I16 third = multiply_rounded(a, splat<I16>(kThird));
    return a - third - (third + third);
  }

  static CTRUGPU_INLINE I16 centre_q(I16 a) { return a << (16 - P::kLogQ) >> (16 - P::kLogQ); }

  // Modulo 2^16.
  static CTRUGPU_INLINE i16 sum_of(const Poly& a) {
    I16 lanes{};
    for (int i = 0; i < Poly::kUsedVectors; i++) lanes += a[i];
    return sum_of_lanes<kVectorBytes / 2>(lanes)[0];
  }

  // Whether the stored coefficients of an unpacked h or 1 / h are all equal, as those of a blank key are.
  static CTRUGPU_INLINE bool is_blank(const Poly& a) {
    const I16 first = splat<I16>(a[0][0]);
    I16 differences = (a[kLastVector] ^ first) & first_lanes<I16>(P::kStored % kLanes);
    for (int i = 0; i < kLastVector; i++) differences |= a[i] ^ first;
    // The caller is told whether a key is valid.
    return declassify(mask_if_nonzero(any_bits(as<U8>(differences)))) == 0;
  }

  // Modulo 3 and Phi, for a ternary a.
  static void invert_3(Poly& a) { SlicedInverse<3, kN>::invert(a); }

  // The result is correct modulo Phi, but is not reduced by it. Each Newton step doubles the number of
  // correct bits.
  [[gnu::noinline]] static void invert_q(Poly& a) {
    const I16 last = last_of(a);
    Poly inverse;
    inverse.fill([&](int i) { return (a[i] ^ last) & 1; });
    SlicedInverse<2, kN>::invert(inverse);
    for (int bits = 1; bits < P::kLogQ; bits *= 2) {
      Poly correction;
      multiply(a, inverse, correction);
      correction.fill([&](int i) { return -correction[i]; });
      correction[0] += I16{2};
      multiply(inverse, correction, inverse);
    }
    a = inverse;
  }

  [[gnu::noinline]] static void pack_q(const Poly& a, u8* out) {
    Poly fields;
    fill_stored(fields, [&](int i) { return a[i] & i16{P::kQ - 1}; });
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < Poly::kUsedVectors; i++)
      pack_vector<P::kLogQ>(fields[i], out, P::kPolynomialBytes, i);
  }

  [[gnu::noinline]] static void unpack_q(const u8* in, Poly& a) {
    fill_stored(a, [in](int i) { return unpack_vector<P::kLogQ>(in, P::kPolynomialBytes, i); });
  }

  [[gnu::noinline]] static void unpack_with_zero_sum(const u8* in, Poly& a) {
    unpack_q(in, a);
    a[kLastVector] -= splat<I16>(sum_of(a)) & kLastLane;
  }

  // One multiplication weighs four digits, and leaves their sum in its top 16 bits.
  [[gnu::noinline]] static void pack_3(const Poly& a, u8* out) {
    static_assert(P::kTritsInByte == 5 && P::kTernaryBytes * P::kTritsInByte <= Poly::kPadded);
    constexpr u64 kWeights = u64{1} << 48 | u64{3} << 32 | u64{9} << 16 | 27;
    Poly digits;
    digits.fill([&](int i) { return as<I16>(minimum(as<U16>(a[i]), splat<U16>(2))); });
    const i16* digit = digits.coefficients();
    CTRUGPU_UNROLL_BY(2)
    for (int j = 0; j < P::kTernaryBytes; j++, digit += P::kTritsInByte) {
      out[j] = static_cast<u8>((load<u64>(digit) * kWeights >> 48) + 81 * load<u16>(digit + 4));
    }
  }

  // Each byte goes, doubled, to five lanes, which divide it by their own powers of 3. The reciprocals are too
  // large by under 2^-15, and 255 times that is under 1 / 81.
  [[gnu::noinline]] static void unpack_3(const u8* in, Poly& a) {
    constexpr u64 kTwos = 0x0002'0002'0002'0002;
    a[kLastVector] = I16{};
    i16* lanes = a.coefficients();
    CTRUGPU_UNROLL_BY(2)
    for (int j = 0; j < P::kTernaryBytes; j++, lanes += P::kTritsInByte) {
      store(lanes, in[j] * kTwos);
      store(lanes + 4, static_cast<u16>(in[j] * kTwos));
    }
    fill_stored(a, [&](int i) { return centre_3(as<I16>(multiply_high(as<U16>(a[i]), kTables.thirds[i]))); });
  }

  // From P::kCoinBytes bytes: a ternary polynomial of independent coefficients, and one of fixed weight.
  [[gnu::noinline]] static void sample(const u8* coins, Poly& free, Poly& fixed) {
    fill_stored(free, [coins](int i) { return centre_3(unpack_vector<8>(coins, P::kCoinBytes, i)); });

    I32 rows[kRows];
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < kUsedRows; i++) rows[i] = sort_keys(coins + P::kStored, i) | kTables.tags[i];
    for (int i = kUsedRows; i < kRows; i++) rows[i] = splat<I32>(kLastWord);
    SortingNetwork<kRows>::sort(rows);

    // Sixteen rows of a column fill a word with their tags.
    u32 tags[kRows / 16 * kColumns + kColumns] = {};
    for (int word = 0; word < kRows / 16; word++) {
      U32 packed{};
      CTRUGPU_UNROLL
      for (int i = 0; i < 16; i++) packed = packed >> 2 | as<U32>(rows[16 * word + i]) << 30;
      for (int column = 0; column < kColumns; column++) tags[column * (kRows / 16) + word] = packed[column];
    }
    fill_stored(fixed, [&](int i) {
      const I16 tag = unpack_vector<2>(reinterpret_cast<const u8*>(tags), sizeof tags, i);
      return (tag & 1) - (tag >> 1);
    });
  }

 private:
  static constexpr i16 kThird = (1 << 15) / 3 + 1;
  static constexpr int kLastVector = Poly::kUsedVectors - 1;
  static constexpr I16 kLastLane = tabulate<I16>([](int i) { return i == P::kStored % kLanes ? -1 : 0; });
  static_assert(P::kStored / kLanes == kLastVector);

  static constexpr int kColumns = kLanesOf<I32>;
  static constexpr int kRows = Poly::kPadded / kColumns;
  static constexpr int kUsedRows = ceil_div(P::kStored, kColumns);
  static constexpr i32 kLastWord = 0x7fffffff;  // pads the sort: its tag of 3 puts it after every real word

  struct Tables {
    I32 tags[kUsedRows] = {};
    U16 thirds[Poly::kUsedVectors] = {};  // 2^15 / 3^k, rounded up, for the k-th digit of a byte

    constexpr Tables() {
      for (int row = 0; row < kUsedRows; row++) {
        tags[row] = tabulate<I32>([row](int lane) {
          const int index = row * kColumns + lane;
          return index < P::kStored ? static_cast<i32>(P::tag(index)) : kLastWord;
        });
      }
      for (int i = 0; i < Poly::kUsedVectors; i++) {
        thirds[i] = tabulate<U16>([i](int lane) {
          return ceil_div(i64{1} << 15, power_mod(3, (i * kLanes + lane) % P::kTritsInByte, 256));
        });
      }
    }
  };
  static constexpr Tables kTables{};

  // Polynomial::fill(), but the last coefficient is zero.
  template <class Rule>
  static CTRUGPU_INLINE void fill_stored(Poly& a, Rule rule) {
    a.fill(rule);
    a[kLastVector] &= ~kLastLane;
  }

  static CTRUGPU_INLINE I16 last_of(const Poly& a) { return splat<I16>(a[kLastVector][P::kStored % kLanes]); }

  template <int kBytes>
  static CTRUGPU_INLINE I16 sum_of_lanes(I16 a) {
    a += shuffle<kBytes>(a, a, [](int i) { return i ^ 1; });
    if constexpr (kBytes > 2) a = sum_of_lanes<kBytes / 2>(a);
    return a;
  }

  // Row i of the 30-bit fields, times 4, and zeros after the last. The four lanes of a group take 15 bytes,
  // and lane k starts 2k + 2 bits before its own word of those.
  static CTRUGPU_INLINE I32 sort_keys(const u8* string, int i) {
    static_assert(P::kSortKeyBits == 30 && P::kStored % 4 == 0);
    constexpr int kGroupUses = 4 * P::kSortKeyBits / 8;
    constexpr U32 kShifts = tabulate<U32>([](int lane) { return lane % 4 * 2 + 2; });
    const int at = i * kGroups * kGroupUses;
    const U32 words = as<U32>(load_groups<kGroupUses>(string + at, P::kCoinBytes - P::kStored - at));
    const U32 earlier = shuffle_in_groups(words, [](int byte) { return byte < 4 ? kNoByte : byte - 4; });
    return as<I32>(words << kShifts | earlier >> (32 - kShifts)) & ~3;
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

// Arithmetic modulo p = 2^255 - 19, on eight 32-bit words in the registers of one lane. Each routine's ranges
// are the types of its arguments and its result.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/warp/lane_bytes.cuh"
#include "kernels/x25519/primitives.cuh"
#include "scheme/x25519.hpp"

namespace ctrugpu::kernels::x25519 {

using ctrugpu::x25519::kBytes;

inline constexpr int kWords = kBytes / sizeof(u32);
inline constexpr u32 kHighBit = 1U << 31;
inline constexpr u32 kWrap255 = 19;  // 2^255 modulo p
inline constexpr u32 kWrap256 = 38;  // 2^256 modulo p

// Any integer below 2^256, lowest word first.
struct alignas(16) Element {
  u32 at[kWords];
};

// An integer below 2^255 + 2^224, so that its top word is at most 2^31.
struct Reduced : Element {};

CTRUGPU_DEVICE Reduced small_element(u32 value) {
  return {{{value}}};
}

namespace field_detail {

// A 64-bit product must be added to an aligned pair of registers. So a sum of products is kept in two parts,
// which hold the products that start at even words and those that start at odd words:
//
//   word   0   1   2   3   4   5   6   7   8  ...
//   even  [0   1] [2   3] [4   5] [6   7] [8  ...
//   odd       [0   1] [2   3] [4   5] [6   7] ...
struct Sum {
  u32 even[2 * kWords] = {};
  u32 odd[2 * kWords - 1] = {};

  // The part that takes a product which starts at this word, from there on.
  CTRUGPU_DEVICE u32* from(int word) { return word % 2 == 0 ? even + word : odd + word - 1; }
};

// Sets `count` pairs of words to b a[0], b a[2] and so on.
CTRUGPU_DEVICE void set_row(u32* sum, const u32* a, u32 b, int count) {
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i += 2) {
    if (i >= 2 * count) continue;
    const u64 product = u64{a[i]} * b;
    sum[i] = low_half(product);
    sum[i + 1] = high_half(product);
  }
}

// Adds those products instead. A row is the first or the second to reach its last pair of words. The first
// finds the high word zero, and cannot carry. The second leaves its carry in the next word, which was zero.
CTRUGPU_DEVICE void add_row(u32* sum, const u32* a, u32 b, int count, bool carries) {
  CarryChain chain;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i += 2) {  // a bound of `count` would put the sum in local memory
    if (i < 2 * count) chain.add_product(sum + i, a[i], b);
  }
  if (carries) sum[2 * count] = chain.add(0, 0);
}

// The value of even[0..8] and odd[0..7], whose two words at 2^256 add up to less than 2^25. It folds the top
// words first, so that one carry chain both joins the parts and adds what was folded.
CTRUGPU_DEVICE Reduced fold(const Sum& sum) {
  CarryChain top;
  const u32 low = top.add(sum.even[7], sum.odd[6]);
  const u32 high = top.add(sum.even[8], sum.odd[7]);
  Reduced result;
  CarryChain chain;
  result.at[0] = chain.add(sum.even[0], kWrap255 * funnel_right(low, high, 31));
  CTRUGPU_UNROLL
  for (int i = 1; i < kWords - 1; i++) result.at[i] = chain.add(sum.even[i], sum.odd[i - 1]);
  result.at[7] = chain.add(low & ~kHighBit, 0);
  return result;
}

// The value of even[0..7] and odd[0..6], plus a times a factor below 2^24.
CTRUGPU_DEVICE Reduced fold_with(Sum sum, const Element& a, u32 factor) {
  sum.odd[7] = 0;
  add_row(sum.even, a.at, factor, kWords / 2, true);
  add_row(sum.odd, a.at + 1, factor, kWords / 2, false);
  return fold(sum);
}

// For a sum below 2^512.
CTRUGPU_DEVICE Reduced reduce(const Sum& sum) {
  Element high;
  CarryChain chain;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) high.at[i] = chain.add(sum.even[kWords + i], sum.odd[kWords - 1 + i]);
  return fold_with(sum, high, kWrap256);
}

// Adds a word at the bottom, or takes one away, modulo 2^256.
template <bool kSubtracts>
CTRUGPU_DEVICE Element with_word(Element a, u32 word) {
  CarryChain chain;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) {
    const u32 other = i == 0 ? word : 0;
    a.at[i] = kSubtracts ? chain.subtract(a.at[i], other) : chain.add(a.at[i], other);
  }
  return a;
}

}  // namespace field_detail

// 72 wide multiplications.
CTRUGPU_DEVICE Reduced operator*(const Element& a, const Element& b) {
  using namespace field_detail;
  Sum sum;
  set_row(sum.from(0), a.at, b.at[0], kWords / 2);
  set_row(sum.from(1), a.at + 1, b.at[0], kWords / 2);
  CTRUGPU_UNROLL
  for (int i = 1; i < kWords; i++) {
    add_row(sum.from(i), a.at, b.at[i], kWords / 2, true);
    add_row(sum.from(i + 1), a.at + 1, b.at[i], kWords / 2, false);
  }
  return reduce(sum);
}

// 44 wide multiplications.
CTRUGPU_DEVICE Reduced square(const Element& a) {
  using namespace field_detail;
  Sum cross;  // a[i] a[j] for all i < j
  set_row(cross.from(1), a.at + 1, a.at[0], kWords / 2);
  set_row(cross.from(2), a.at + 2, a.at[0], kWords / 2 - 1);
  CTRUGPU_UNROLL
  for (int i = 1; i < kWords - 1; i++) {  // the row that ends with a[6] is the one that carries
    add_row(cross.from(2 * i + 1), a.at + i + 1, a.at[i], (kWords - i) / 2, i % 2 == 1);
    if (i < kWords - 2)
      add_row(cross.from(2 * i + 2), a.at + i + 2, a.at[i], (kWords - 1 - i) / 2, i % 2 == 0);
  }

  // The cross products count twice, so each part gets their sum. The even part also gets the squares.
  Sum sum;
  CarryChain joining;
  sum.odd[0] = sum.even[1] = cross.odd[0];
  CTRUGPU_UNROLL
  for (int i = 2; i < 2 * kWords; i++)
    sum.odd[i - 1] = sum.even[i] = joining.add(cross.even[i], cross.odd[i - 1]);
  CarryChain squares;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) squares.add_product(sum.even + 2 * i, a.at[i], a.at[i]);
  return reduce(sum);
}

// a + kFactor b.
template <u32 kFactor>
CTRUGPU_DEVICE Reduced add_multiple(const Element& a, const Element& b) {
  static_assert(kFactor < 1 << 24);
  field_detail::Sum sum;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) sum.even[i] = a.at[i];
  return field_detail::fold_with(sum, b, kFactor);
}

// The sum fits unless a term has its top bit set. In that case p is taken away.
CTRUGPU_DEVICE Element operator+(const Reduced& a, const Reduced& b) {
  const u32 excess = (a.at[7] | b.at[7]) & kHighBit;
  const u32 wrapped = mask_if_negative(static_cast<i32>(excess)) & kWrap255;
  Element sum;
  CarryChain chain;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) sum.at[i] = chain.add(a.at[i], b.at[i]);
  sum = field_detail::with_word<false>(sum, wrapped);
  sum.at[7] -= excess;
  return sum;
}

// A difference that borrows has gained 2^256, and is then far above the 38 that makes up for it.
CTRUGPU_DEVICE Element operator-(const Element& a, const Reduced& b) {
  Element difference;
  CarryChain chain;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) difference.at[i] = chain.subtract(a.at[i], b.at[i]);
  return field_detail::with_word<true>(difference, chain.subtract(0, 0) & kWrap256);
}

// `if_set` where the mask is all ones, and `if_clear` where it is zero.
template <class E>
CTRUGPU_DEVICE E choose(u32 mask, const E& if_set, const E& if_clear) {
  E chosen;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) chosen.at[i] = select(mask, if_set.at[i], if_clear.at[i]);
  return chosen;
}

// The bytes of the residue below p. Since a < 2p, that is a or a - p.
CTRUGPU_DEVICE LaneBytes<kBytes> encode(const Reduced& a) {
  Element less_p = field_detail::with_word<false>(a, kWrap255);
  const u32 reaches_p = mask_if_negative(static_cast<i32>(less_p.at[7]));
  less_p.at[7] &= ~kHighBit;
  const auto residue = choose<Element>(reaches_p, less_p, a);
  LaneBytes<kBytes> bytes;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i += 2) bytes.word[i / 2] = join(residue.at[i], residue.at[i + 1]);
  return bytes;
}

CTRUGPU_DEVICE bool is_zero(const Reduced& a) {
  return difference(encode(a), {}) == 0;
}

// The low 255 bits of 32 bytes at any address.
CTRUGPU_DEVICE Reduced decode(const u8* from) {
  const auto bytes = load_bytes<kBytes>(from);
  Reduced a;
  CTRUGPU_UNROLL
  for (int i = 0; i < kWords; i++) a.at[i] = bytes.half(i);
  a.at[7] &= ~kHighBit;
  return a;
}

// a to the power whose binary digits are 250 ones and then the `bits` digits of `tail`.
CTRUGPU_DEVICE Reduced power(const Element& a, u32 tail, int bits) {
  constexpr u32 kOnes = 250;
  constexpr int kDoublings = std::bit_width(kOnes) - 1;
  // The first turns each double the number of ones so far. Every turn may then append a one, and the turns
  // for the tail append a zero otherwise.
  const u32 digits = kOnes << bits | tail;
  Reduced result = add_multiple<0>(a, {});
  CTRUGPU_NO_UNROLL
  for (int turn = kDoublings + bits - 1; turn >= 0; turn--) {
    if (turn >= bits) {
      Reduced shifted = result;
      CTRUGPU_NO_UNROLL
      for (u32 ones = digits >> (turn + 1); ones > 0; ones--) shifted = square(shifted);
      result = shifted * result;
    }
    const bool one = (digits >> turn & 1) != 0;
    if (one || turn < bits) result = square(result);
    if (one) result = result * a;
  }
  return result;
}

// a^(p - 2), which is 1 / a, or 0 if a is 0.
CTRUGPU_DEVICE Reduced invert(const Element& a) {
  return power(a, 0b01011, 5);
}

}  // namespace ctrugpu::kernels::x25519

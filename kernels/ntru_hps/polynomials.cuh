// NTRU-HPS's polynomials in shared memory, and how a warp samples, reads and writes one. Each call needs a
// barrier between it and any other use of the same polynomial.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/ntru_hps/sort.cuh"
#include "kernels/warp/record_io.cuh"
#include "kernels/warp/sponge.cuh"
#include "scheme/ntru_hps.hpp"

namespace ctrugpu::kernels::ntru_hps {

// Coefficients past the n-th may be anything.
template <class T, int kN>
struct alignas(16) Coefficients {
  T at[round_up(kN, 16)];
};
template <class P>
using Small = Coefficients<i8, P::kN>;
template <class P>
using Large = Coefficients<u16, P::kN>;  // modulo 2^16, and so modulo q

// a[i] = coefficient(i) for i < n, between barriers.
template <class T, int kN, class Coefficient>
CTRUGPU_DEVICE void set(Coefficients<T, kN>& a, Coefficient coefficient) {
  sync_warp();
  across_lanes<kN>(coefficient, [&](int i, auto value) { a.at[i] = static_cast<T>(value); });
  sync_warp();
}

template <class P>
struct RecordKernel {
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = P::kN < 512 ? 16 : 12;  // the most that spill no register
  using Argument = WarpTask;
};

inline constexpr u32 kOneInEachByte = 0x0101'0101;

// These convert four digits 0, 1, 2 to four coefficients 0, 1, -1, and back.
CTRUGPU_DEVICE u32 centre_digits(u32 digits) {
  return digits + (digits >> 1 & kOneInEachByte) * (0xff - 2);
}
CTRUGPU_DEVICE u32 digits_of(u32 coefficients) {
  return (coefficients & 3 * kOneInEachByte) - (coefficients >> 1 & kOneInEachByte);
}

// floor(value / kDivisor) for value < 2^16, in one narrow multiplication.
template <u32 kDivisor>
CTRUGPU_DEVICE u32 short_quotient(u32 value) {
  constexpr int kShift = 15 + static_cast<int>(std::bit_width(kDivisor - 1));
  constexpr u32 kMultiplier = ceil_div(1U << kShift, kDivisor);
  static_assert((kMultiplier * kDivisor - (1U << kShift)) << 16 <= 1U << kShift);
  return value * kMultiplier >> kShift;
}

// value mod kModulus, for |value| <= 2^15 - kModulus.
template <u32 kModulus>
CTRUGPU_DEVICE i32 short_residue(i32 value) {
  const u32 biased = value + (1 << 15) / kModulus * kModulus;
  return static_cast<i32>(biased - short_quotient<kModulus>(biased) * kModulus);
}

// The value in -1, 0, 1 that is congruent modulo 3.
CTRUGPU_DEVICE i8 centred_trit(i32 value) {
  return static_cast<i8>(short_residue<3>(value + 1) - 1);
}

CTRUGPU_DEVICE u32 sum_across_warp(u32 value) {
  CTRUGPU_UNROLL
  for (int distance = 1; distance < kWarpSize; distance *= 2) value += shuffle(value, lane_id() ^ distance);
  return value;
}

// SHAKE256's output for one pair of polynomials.
template <class P>
struct alignas(16) Coins {
  static constexpr int kWords = ceil_div(P::kCoinBytes, 8);
  static_assert(P::kStored % 4 == 0);
  u64 words[kWords];

  CTRUGPU_DEVICE void draw(const LaneBytes<P::kSeedBytes>& seed, Hashing hashing = Hashing::kAlone) {
    sponge_of<kShake256>(seed, hashing).template squeeze_to<kWords>(words);
  }

  // Each of the first n - 1 bytes modulo 3.
  CTRUGPU_DEVICE void sample_iid(Small<P>& a) const {
    const auto load = [&](int i) { return i < P::kStored / 4 ? view_as<u32>(words)[i] : 0; };
    across_lanes<P::kStored / 4 + 1>(load, [&](int i, u32 bytes) {
      const auto thirds = [](u32 two_bytes) { return (two_bytes & 0x00ff'00ff) * 171 >> 9 & 0x007f'007f; };
      view_as<u32>(a.at)[i] = centre_digits(bytes - 3 * (thirds(bytes) + (thirds(bytes >> 8) << 8)));
    });
  }

  // Sorts the keys in the remaining coins, and takes their tags as the coefficients.
  CTRUGPU_DEVICE void sample_fixed_weight(Small<P>& a) const {
    constexpr int kInLane = round_up(ceil_div(P::kN, kWarpSize), 4);
    constexpr u32 kFiller = 0x7fff'ffff;  // above every key, none of which has the tag 3
    i32 keys[kInLane];
    int turn = 0;
    read_fields<P::kSortKeyBits, P::kSortKeyBits * P::kStored, kWarpSize * kInLane>(
        view_as<u8>(words) + P::kStored, [&](int i, u32 field) {
          keys[turn++] = static_cast<i32>(i < P::kStored ? (field << 2) + P::tag(i) : kFiller);
        });
    sort_across_warp(keys);
    CTRUGPU_UNROLL
    for (int i = 0; i < kInLane; i += 4) {
      const int place = kInLane * lane_id() + i;
      const u32 tags = permute_bytes(permute_bytes(keys[i], keys[i + 1], 0x40),
                                     permute_bytes(keys[i + 2], keys[i + 3], 0x40), 0x5410);
      if (place < P::kN)
        view_as<u32>(a.at)[place / 4] = place < P::kStored ? centre_digits(tags & 3 * kOneInEachByte) : 0;
    }
  }
};

// Five coefficients to a byte. `out` is aligned to 2 bytes.
template <class P>
CTRUGPU_DEVICE void pack_ternary(const Small<P>& a, u8* out) {
  static_assert(P::kTernaryBytes % 2 == 0);
  across_lanes<ceil_div(P::kTernaryBytes, 4)>([&](int i) {
    u32 digits[P::kTritsInByte];
    CTRUGPU_UNROLL
    for (int j = 0; j < P::kTritsInByte; j++) {
      const int word = P::kTritsInByte * i + j;
      digits[j] = word < P::kStored / 4 ? digits_of(view_as<u32>(a.at)[word]) : 0;
    }
    const auto byte = [&](int j) {
      constexpr u64 kPowers = 0x51'1b'09'03'01;  // of 3
      const u64 weights = kPowers << (8 * j);
      return dot4(static_cast<u32>(weights), digits[j],
                  dot4(static_cast<u32>(weights >> 32), digits[j + 1], 0));
    };
    view_as<u16>(out)[2 * i] = static_cast<u16>(byte(0) + (byte(1) << 8));
    if (4 * i + 2 < P::kTernaryBytes)
      view_as<u16>(out)[2 * i + 1] = static_cast<u16>(byte(2) + (byte(3) << 8));
  });
}

template <class P>
CTRUGPU_DEVICE void unpack_ternary(const u8* in, Small<P>& a) {
  static_assert(P::kTritsInByte * P::kTernaryBytes <= sizeof a);
  const auto load = [&](int i) { return in[i]; };
  across_lanes<P::kTernaryBytes>(load, [&](int i, u32 rest) {
    CTRUGPU_UNROLL
    for (int j = 0; j < P::kTritsInByte; j++, rest = short_quotient<3>(rest)) {
      const int place = P::kTritsInByte * i + j;
      a.at[place] = static_cast<i8>(place < P::kStored ? rest - 3 * short_quotient<3>(rest + 1) : 0);
    }
  });
}

// The last coefficient is zero.
template <class P>
CTRUGPU_DEVICE void unpack_large(const u8* in, Large<P>& a) {
  unpack<P::kLogQ, P::kStored, P::kStored + 2>(in, a.at);
}

// The last coefficient makes the sum zero.
template <class P>
CTRUGPU_DEVICE void unpack_with_zero_sum(const u8* in, Large<P>& a) {
  unpack_large<P>(in, a);
  sync_warp();
  // Holds one sum for the even places and one for the odd. Within a lane, neither can carry into the other.
  u32 sums = 0;
  across_lanes<P::kStored / 2>([&](int i) { sums += view_as<u32>(a.at)[i]; });
  const u32 sum = sum_across_warp(sums + (sums >> 16));
  if (lane_id() == 0) a.at[P::kStored] = static_cast<u16>(0 - sum);
}

// Whether the stored coefficients of an unpacked h or 1 / h are all equal, as those of a blank key are. Both
// follow from the public key, so this may stop at the first difference.
template <class P>
CTRUGPU_DEVICE bool is_blank(const Large<P>& a) {
  const u32* pairs = view_as<u32>(a.at);
  const u32 first_twice = permute_bytes(pairs[0], 0, 0x1010);
  CTRUGPU_NO_UNROLL
  for (int start = 0; start < P::kStored / 2; start += kWarpSize) {
    const int i = start + lane_id() < P::kStored / 2 ? start + lane_id() : 0;
    if (declassify(vote(pairs[i] != first_twice) != 0)) return false;
  }
  return true;
}

template <class P>
struct LargeWriter {
  PackedSource<P::kLogQ, P::kStored> source;

  // Writes coefficient(i) modulo q for i < n - 1.
  template <class Coefficient>
  CTRUGPU_DEVICE void write(u8* out, Coefficient coefficient) {
    source.clear_margins();
    across_lanes<P::kStored>(
        coefficient, [&](int i, i32 value) { source.values()[i] = static_cast<u16>(value & (P::kQ - 1)); });
    sync_warp();
    write_record<P::kPolynomialBytes>(out, source);
    sync_warp();
  }
};

}  // namespace ctrugpu::kernels::ntru_hps

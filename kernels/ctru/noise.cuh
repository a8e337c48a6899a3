// CTRU's small polynomials: sampling them from SHAKE256's output, and packing and unpacking them in a secret
// key.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/ring/operands.cuh"
#include "kernels/warp/record_io.cuh"
#include "kernels/warp/sponge.cuh"

namespace ctrugpu::kernels::ctru {

template <class P>
using Small = SmallOperand<padded_length(P::kN)>;
// This is for a polynomial that no product slides over. It saves enough shared memory for a multiprocessor to
// hold 20 of ctru-768's warps, which load its four schedulers evenly, as 19 would not.
template <class P>
using SmallWithoutMargins = SmallOperand<padded_length(P::kN), 0>;

// The bits of kPolynomials noise polynomials. One lane squeezes them, and the warp samples from them. They
// lie in scratch memory, because keeping them in shared memory would cost a third of the resident warps.
template <class P, int kPolynomials>
struct alignas(16) Noise {
  static constexpr int kBytes = kPolynomials * P::kNoiseBytes;
  static constexpr int kPermutations = permutations(kShake256, P::kSeedBytes, kBytes);
  u64 words[ceil_div(kBytes, 8)];

  CTRUGPU_DEVICE void squeeze(const LaneBytes<P::kSeedBytes>& seed, Hashing hashing = Hashing::kAlone) {
    sponge_of<kShake256>(seed, hashing).template squeeze_to<ceil_div(kBytes, 8)>(words);
  }

  // Zero bits give zero coefficients, so the coefficients from n on need no special handling.
  template <int kWhich, int kMarginWords>
  CTRUGPU_DEVICE void sample(SmallOperand<padded_length(P::kN), kMarginWords>& out) const {
    constexpr int kBits = 2 * P::kEta * P::kN;
    constexpr int kMin = Small<P>::kBias - P::kEta;
    constexpr int kSkew = kWhich * P::kNoiseBytes % 4;
    const u8* bytes = view_as<u8>(words) + kWhich * P::kNoiseBytes;
    if constexpr (P::kEta == 2) {
      read_fields<32, kBits, ceil_div(P::kN, 8), kSkew>(bytes, [&](int i, u32 bits) {
        const u32 ones = bits - (bits >> 1 & 0x55555555);
        const u32 nibbles = (ones & 0x33333333) + 0x22222222 - (ones >> 2 & 0x33333333);
        const auto spread = [](u32 four) {
          return permute_bytes(in_each_byte(kMin) + 0x03020100, kMin + 4, four);
        };
        view_as<Vector<u32, 2>>(out.words())[i] = {spread(nibbles), spread(nibbles >> 16)};
      });
    } else {
      static_assert(P::kEta == 3);
      read_fields<24, kBits, ceil_div(P::kN, 4), kSkew>(bytes, [&](int i, u32 bits) {
        const u32 ones = (bits & 0x249249) + (bits >> 1 & 0x249249) + (bits >> 2 & 0x249249);
        const u32 sixes = (ones & 0x1c71c7) + 0x0c30c3 - (ones >> 3 & 0x1c71c7);
        const u32 halves = permute_bytes(sixes, sixes << 4, 0x7610);
        out.words()[i] = ((halves & 0x00070007) | (halves << 2 & 0x07000700)) + in_each_byte(kMin);
      });
    }
  }
};

// Of the eight nibbles in word i of a packed f, those that stand for coefficients.
template <class P>
CTRUGPU_DEVICE u32 used_nibbles(int i) {
  return P::kN % 8 != 0 && i == P::kN / 8 ? (1U << 4 * (P::kN % 8)) - 1 : ~0U;
}

// Packs f = 2f' + 1 as a secret key holds it, from f'.
template <class P>
CTRUGPU_DEVICE void pack_f(const Small<P>& f_prime, ByteSource<P::kPackedFBytes>& out) {
  across_lanes<ceil_div(P::kN, 8)>([&](int i) {
    const auto squeeze = [&](int word) {
      const u32 bytes =
          2 * (in_each_byte(Small<P>::kBias + P::kEta) - f_prime.words()[word]) + in_each_byte(1);
      return bytes | bytes >> 4;
    };
    const u32 nibbles = permute_bytes(squeeze(2 * i), squeeze(2 * i + 1), 0x6420) - (i == 0 ? 1 : 0);
    view_as<u32>(out.bytes())[i] = nibbles & used_nibbles<P>(i);
  });
}

// Reads f from a secret key, or with kHalved f', and gives whether it passes the checks.
template <class P, bool kHalved = false>
CTRUGPU_DEVICE bool unpack_f(const u8* secret_key, Small<P>& f) {
  constexpr u32 kLowBits = 0x11111111;
  constexpr int kZero = 2 * P::kEta + 1;  // the nibble of a zero coefficient
  constexpr int kStep = kHalved ? 1 : 2;
  // Byte i of these two words is the coefficient for a nibble of 2i + 1.
  constexpr u32 kFirstFour = in_each_byte(Small<P>::kBias + kStep * P::kEta) - kStep * 0x03020100;
  constexpr u32 kLastFour = kFirstFour - in_each_byte(4 * kStep);
  u32 faults = 0;
  read_fields<32, 8 * P::kPackedFBytes, ceil_div(P::kN, 8)>(secret_key, [&](int i, u32 stored) {
    const u32 used = used_nibbles<P>(i);
    const u32 nibbles = stored | (kZero * kLowBits & ~used);
    const u32 halves = nibbles >> 1 & 7 * kLowBits;
    const u32 one = i == 0 ? 1 : 0;  // of f = 2f' + 1, which makes the first nibble even
    faults |= (stored & ~used) | ((~nibbles ^ one) & kLowBits) |
              ((halves + (7 - 2 * P::kEta) * kLowBits) & 8 * kLowBits);
    view_as<Vector<u32, 2>>(f.words())[i] = {
        permute_bytes(kFirstFour, kLastFour, halves) + (kHalved ? 0 : one),
        permute_bytes(kFirstFour, kLastFour, halves >> 16)};
  });
  return declassify(vote(faults != 0)) == 0;  // the caller is told whether a key is valid
}

}  // namespace ctrugpu::kernels::ctru

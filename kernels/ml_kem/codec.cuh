// Converts between a lane's 16 coefficients and their bytes (FIPS 203, section 4.2).
#pragma once

#include "kernels/ml_kem/ntt.cuh"
#include "kernels/warp/lane_bytes.cuh"

namespace ctrugpu::kernels::ml_kem {

template <int kBits>
using PieceBytes = LaneBytes<kSide * kBits / 8>;

// This lane's bytes of an encoded polynomial.
template <int kBits, class Byte>
CTRUGPU_DEVICE Byte* piece_of(Byte* polynomial) {
  return polynomial + kSide * kBits / 8 * lane_in_half();
}

// The index-th field of kBits bits, with junk above it.
template <int kBits, int kBytes>
CTRUGPU_DEVICE u32 field_of(const LaneBytes<kBytes>& bytes, int index) {
  const int word = kBits * index / 32;
  const int shift = kBits * index % 32;
  return shift + kBits <= 32 ? bytes.half(word) >> shift
                             : funnel_right(bytes.half(word), bytes.half(word + 1), shift);
}

// Algorithm 6 without its reduction, then Decompress if kBits < 12.
template <int kBits>
CTRUGPU_DEVICE Piece decode(const u8* polynomial) {
  const auto bytes = load_bytes<kSide * kBits / 8>(piece_of<kBits>(polynomial));
  Piece a;
  CTRUGPU_UNROLL
  for (int i = 0; i < kSide; i++) {
    const u32 value = field_of<kBits>(bytes, i) & ((1U << kBits) - 1);
    a.at[i] = static_cast<i32>(kBits == 12 ? value : decompress<kBits>(value));
  }
  return a;
}

// Algorithm 5, after Compress if kBits < 12. It accepts any values. As a fraction of q, every residue is at
// least 2^-12 / q from a rounding boundary, which is far more than the error of fraction().
template <int kBits>
CTRUGPU_DEVICE PieceBytes<kBits> encode(const Piece& a) {
  u32 fields[kSide];  // each at the top of its word
  CTRUGPU_UNROLL
  for (int i = 0; i < kSide; i++) {
    fields[i] = kBits == 12 ? multiply_high(fraction<kQ>(a.at[i], kMaxError), u32{kQ} << 20)
                            : fraction<kQ>(a.at[i], 1U << (31 - kBits));
  }
  u32 halves[2 * PieceBytes<kBits>::kWords] = {};
  CTRUGPU_UNROLL
  for (int i = kSide - 1; i >= 0; i--) {  // a field enters each of its words from below
    const int word = kBits * i / 32;
    const int beyond = kBits * (i + 1) - 32 * (word + 1);
    if (beyond > 0) halves[word + 1] = funnel_right(fields[i], halves[word + 1], 32 - beyond);
    halves[word] = funnel_right(fields[i], halves[word], 32 - kBits);
  }
  PieceBytes<kBits> bytes;
  CTRUGPU_UNROLL
  for (int i = 0; i < PieceBytes<kBits>::kWords; i++) bytes.word[i] = join(halves[2 * i], halves[2 * i + 1]);
  return bytes;
}

// PRF's output for one polynomial.
template <int kEta>
struct NoiseBits {
  static constexpr int kWords = kN * kEta / 32;
  u64 words[kWords];

  // Algorithm 8. Once the upper half of a field is inverted, its count of one bits is the coefficient plus
  // eta.
  CTRUGPU_DEVICE void add_to(Piece& a) const {
    constexpr u32 kHalf = (1U << kEta) - 1;
    LaneBytes<4 * kEta> bytes;
    if constexpr (kEta == 2) {
      bytes.word[0] = words[lane_in_half()] ^ 0xcccc'cccc'cccc'ccccULL;
    } else {
      bytes = load_bytes<4 * kEta>(piece_of<2 * kEta>(view_as<u8>(words)));
    }
    CTRUGPU_UNROLL
    for (int i = 0; i < kSide; i++) {
      const u32 bits = kEta == 2 ? bytes.half(i / 8) & 0xfU << (4 * (i % 8))
                                 : (field_of<2 * kEta>(bytes, i) ^ kHalf << kEta) & (kHalf << kEta | kHalf);
      a.at[i] += count_ones(bits) - kEta;
    }
  }

  [[nodiscard]] CTRUGPU_DEVICE Piece transform(Transposer& transposer) const {
    Piece a{};
    add_to(a);
    forward(a, transposer);
    return a;
  }
};

}  // namespace ctrugpu::kernels::ml_kem

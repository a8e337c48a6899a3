// The parameter sets of ML-KEM (FIPS 203, section 8), and the arithmetic that its back ends share.
#pragma once

#include "scheme/modular.hpp"
#include "scheme/scheme.hpp"

namespace ctrugpu {
namespace ml_kem {

inline constexpr int kN = 256;
inline constexpr int kQ = 3329;
inline constexpr int kSeedBytes = 32;  // of d, z, m, rho, sigma, r and H(ek)
inline constexpr int kPolynomialBytes = kN * 12 / 8;

// 17^BitRev7(index), the factor of the NTT's index-th group of butterflies (section 4.3).
constexpr int zeta(int index) {
  int reversed = 0;
  for (int bit = 0; bit < 7; bit++) reversed |= (index >> bit & 1) << (6 - bit);
  return static_cast<int>(power_mod(17, reversed, kQ));
}

// Coefficients 2 * pair and 2 * pair + 1 of a transform are a residue modulo x^2 - gamma(pair).
constexpr int gamma(int pair) {
  return pair % 2 == 0 ? zeta(64 + pair / 2) : kQ - zeta(64 + pair / 2);
}

// Equation 4.7: [0, q) in, [0, 2^kBits) out.
template <int kBits>
CTRUGPU_INLINE u32 compress(u32 value) {
  return divide<kQ>((value << kBits) + kQ / 2) & ((1U << kBits) - 1);
}

// Equation 4.8: [0, 2^kBits) in, [0, q) out.
template <int kBits>
CTRUGPU_INLINE u32 decompress(u32 value) {
  return (value * kQ + (1U << (kBits - 1))) >> kBits;
}

}  // namespace ml_kem

template <int kRank, int kSecretNoise, int kBitsOfU, int kBitsOfV>
struct MlKemParameters {
  static constexpr int kK = kRank;
  static constexpr int kEta1 = kSecretNoise;
  static constexpr int kEta2 = 2;
  static constexpr int kDu = kBitsOfU;
  static constexpr int kDv = kBitsOfV;

  static constexpr int kVectorBytes = kK * ml_kem::kPolynomialBytes;
  static constexpr int kUBytes = ml_kem::kN * kDu / 8;  // for one polynomial
  static constexpr int kVBytes = ml_kem::kN * kDv / 8;

  // ek is t, rho; dk is s, ek, H(ek), z; c is u, v.
  static constexpr int kRhoOffset = kVectorBytes;
  static constexpr int kPublicKeyBytes = kRhoOffset + ml_kem::kSeedBytes;
  static constexpr int kPublicKeyOffset = kVectorBytes;
  static constexpr int kKeyHashOffset = kPublicKeyOffset + kPublicKeyBytes;
  static constexpr int kZOffset = kKeyHashOffset + ml_kem::kSeedBytes;
  static constexpr int kSecretKeyBytes = kZOffset + ml_kem::kSeedBytes;
  static constexpr int kCiphertextBytes = kK * kUBytes + kVBytes;
  static constexpr size_t kSharedSecretBytes = 32;
  static constexpr size_t kKeySeedBytes = size_t{2} * ml_kem::kSeedBytes;
  static constexpr size_t kEncapsSeedBytes = ml_kem::kSeedBytes;

  static constexpr Scheme describe(std::string_view name, int category) {
    return describe_scheme<MlKemParameters>(name, category, "FIPS 203");
  }
};

struct MlKem512 : MlKemParameters<2, 3, 10, 4> {
  static constexpr Scheme kScheme = describe("ml-kem-512", 1);
};
struct MlKem768 : MlKemParameters<3, 2, 10, 4> {
  static constexpr Scheme kScheme = describe("ml-kem-768", 3);
};
struct MlKem1024 : MlKemParameters<4, 2, 11, 5> {
  static constexpr Scheme kScheme = describe("ml-kem-1024", 5);
};

static_assert(has_sizes<MlKem512>(800, 1632, 768));
static_assert(has_sizes<MlKem768>(1184, 2400, 1088));
static_assert(has_sizes<MlKem1024>(1568, 3168, 1568));

}  // namespace ctrugpu

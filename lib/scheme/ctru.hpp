// The parameter sets of CTRU-Prime, CTRU and CNTR. docs/schemes.md describes the algorithms.
#pragma once

#include "base/inline.hpp"
#include "scheme/mixed_radix.hpp"
#include "scheme/modular.hpp"
#include "scheme/ring.hpp"
#include "scheme/scheme.hpp"

namespace ctrugpu {

template <Ring kRingModulus, int kDegree, int kModulus, int kCompressedBits, int kNoise, bool kWithError>
struct CtruParameters {
  static constexpr Ring kRing = kRingModulus;
  static constexpr int kN = kDegree;
  static constexpr int kQ = kModulus;
  static constexpr int kD = kCompressedBits;
  static constexpr int kQ2 = 1 << kD;
  static constexpr int kEta = kNoise;
  static constexpr bool kAddsError = kWithError;  // CTRU adds noise; the others only round

  static constexpr int kMessageBytes = kN / 16;
  static constexpr int kNoiseBytes = ceil_div(kN * kEta, 4);  // for one polynomial
  static constexpr int kKeyPrefixBytes = 33;                  // of the public key, that the hashes take in
  static constexpr int kSeedBytes = 32;                       // of s, z and the coin
  static constexpr int kPackedFBytes = ceil_div(kN, 2);

  // The secret key is f, the public key, z.
  static constexpr int kPublicKeyBytes = kRing == Ring::kPrime ? RadixLayout(kN, kQ).bytes : kN * 12 / 8;
  static constexpr int kPublicKeyOffset = kPackedFBytes;
  static constexpr int kZOffset = kPublicKeyOffset + kPublicKeyBytes;
  static constexpr int kSecretKeyBytes = kZOffset + kSeedBytes;
  static constexpr int kCiphertextBytes = ceil_div(kN * kD, 8);
  static constexpr size_t kSharedSecretBytes = 32;
  static constexpr size_t kKeySeedBytes = size_t{2} * kSeedBytes;
  static constexpr size_t kEncapsSeedBytes = kSeedBytes;

  static constexpr Scheme describe(std::string_view name, int category) {
    return describe_scheme<CtruParameters>(name, category, "");
  }

  // The ciphertext coefficient for sigma in [0, q) and one bit of the encoded message.
  static CTRUGPU_INLINE u32 compress(u32 sigma, u32 bit) {
    if constexpr (kAddsError) {
      return divide<kQ>((sigma + bit * ((kQ + 1) / 2)) * kQ2 + kQ / 2) & (kQ2 - 1);
    } else {
      return (divide<kQ>(sigma * kQ2 + kQ / 2) + bit * (kQ2 / 2)) & (kQ2 - 1);
    }
  }
};

struct CtruPrime653 : CtruParameters<Ring::kPrime, 653, 4621, 11, 3, false> {
  static constexpr Scheme kScheme = describe("ctru-prime-653", 1);
};
struct CtruPrime761 : CtruParameters<Ring::kPrime, 761, 4591, 10, 2, false> {
  static constexpr Scheme kScheme = describe("ctru-prime-761", 3);
};
struct CtruPrime1277 : CtruParameters<Ring::kPrime, 1277, 7879, 10, 2, false> {
  static constexpr Scheme kScheme = describe("ctru-prime-1277", 5);
};
struct Ctru768 : CtruParameters<Ring::kTrinomial, 768, 3457, 10, 2, true> {
  static constexpr Scheme kScheme = describe("ctru-768", 3);
};
struct Cntr768 : CtruParameters<Ring::kTrinomial, 768, 3457, 10, 3, false> {
  static constexpr Scheme kScheme = describe("cntr-768", 3);
};

static_assert(has_sizes<CtruPrime653>(994, 1353, 898));
static_assert(has_sizes<CtruPrime761>(1158, 1571, 952));
static_assert(has_sizes<CtruPrime1277>(2067, 2738, 1597));
static_assert(has_sizes<Ctru768>(1152, 1568, 960));
static_assert(has_sizes<Cntr768>(1152, 1568, 960));

}  // namespace ctrugpu

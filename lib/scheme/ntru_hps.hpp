// The parameter sets of NTRU-HPS, as of NIST's third round. docs/standard-schemes.md describes the
// algorithms.
#pragma once

#include "scheme/modular.hpp"
#include "scheme/ring.hpp"
#include "scheme/scheme.hpp"

namespace ctrugpu {

template <int kDegree>
struct NtruHpsParameters {
  static constexpr Ring kRing = Ring::kCyclic;
  static constexpr int kN = kDegree;
  static constexpr int kLogQ = 11;
  static constexpr int kQ = 1 << kLogQ;
  static constexpr int kWeight = kQ / 8 - 2;  // of g and m: half ones, half minus ones

  static constexpr int kStored = kN - 1;  // no encoding holds the last coefficient
  static constexpr int kTritsInByte = 5;
  static constexpr int kTernaryBytes = ceil_div(kStored, kTritsInByte);
  static constexpr int kPolynomialBytes = ceil_div(kStored * kLogQ, 8);
  static constexpr int kPaddingBits = 8 * kPolynomialBytes - kStored * kLogQ;
  static constexpr int kSortKeyBits = 30;
  static constexpr int kCoinBytes = kStored + kStored * kSortKeyBits / 8;
  static constexpr int kSeedBytes = 32;  // of d and z

  // The secret key is f, 1 / f modulo 3, 1 / h modulo q, z.
  static constexpr int kPublicKeyBytes = kPolynomialBytes;
  static constexpr int kInverseOfFOffset = kTernaryBytes;
  static constexpr int kInverseOfHOffset = kInverseOfFOffset + kTernaryBytes;
  static constexpr int kZOffset = kInverseOfHOffset + kPolynomialBytes;
  static constexpr int kSecretKeyBytes = kZOffset + kSeedBytes;
  static constexpr int kCiphertextBytes = kPolynomialBytes;
  static constexpr size_t kSharedSecretBytes = 32;
  static constexpr size_t kKeySeedBytes = size_t{2} * kSeedBytes;
  static constexpr size_t kEncapsSeedBytes = kSeedBytes;

  static constexpr Scheme describe(std::string_view name, int category) {
    return describe_scheme<NtruHpsParameters>(name, category, "");
  }

  // The coefficient, modulo 3, that the index-th sort key carries to its place.
  static constexpr u32 tag(int index) { return index < kWeight / 2 ? 1 : index < kWeight ? 2 : 0; }
};

struct NtruHps509 : NtruHpsParameters<509> {
  static constexpr Scheme kScheme = describe("ntru-hps-2048-509", 1);
};
struct NtruHps677 : NtruHpsParameters<677> {
  static constexpr Scheme kScheme = describe("ntru-hps-2048-677", 3);
};

static_assert(has_sizes<NtruHps509>(699, 935, 699));
static_assert(has_sizes<NtruHps677>(930, 1234, 930));

}  // namespace ctrugpu

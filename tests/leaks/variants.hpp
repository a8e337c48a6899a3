// Inputs on which code without a leak does exactly the same work.
//
//   variant  seeds of keys and of encaps  ciphertexts
//   0        random                       valid
//   1        other random ones            every other one has a bit flipped
//   2        zeros in every record        all have
//
// Two things rightly change the work. ML-KEM samples its matrix by rejection from rho, which is public but
// comes from the seed's first half, d: so `key_seeds` all have the same d. X-Wing's d comes from the whole
// seed, so only `free_seeds` vary its keys. CTRU-768 and CNTR draw f again for one seed in 30,000: so the
// seeds are few and fixed, and none of them is such a one.
#pragma once

#include <string>
#include <vector>

#include "base/types.hpp"
#include "tests/support/hybrids.hpp"

namespace ctrugpu::test {

inline constexpr int kVariants = 3;

struct Variant {
  // Beyond a few dozen, the records repeat.
  Variant(const std::string& scheme, int number, size_t count);

  std::vector<u8> free_seeds;  // with any d, for a keygen whose rho the test holds still
  std::vector<u8> key_seeds;
  std::vector<u8> public_keys;
  std::vector<u8> secret_keys;
  // The same, but ML-KEM's secret vector is that of `free_seeds` from variant 1 on, in every third record.
  std::vector<u8> decaps_keys;
  std::vector<u8> encaps_seeds;
  std::vector<u8> ciphertexts;             // each to its record's key
  std::vector<u8> ciphertexts_to_one_key;  // the first
};

inline bool has_public_matrix(std::string_view scheme) {
  return scheme.starts_with("ml-kem") || is_hybrid(scheme);
}

}  // namespace ctrugpu::test

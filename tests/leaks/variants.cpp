#include "tests/leaks/variants.hpp"

#include <algorithm>
#include <utility>

#include "scheme/ml_kem.hpp"
#include "tests/support/c_api.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

constexpr size_t kDistinct = 37;  // a prime, so that no two warps in a row see the same

std::vector<u8> seeds_of(int variant, size_t size, u64 purpose) {
  return variant == 2 ? std::vector<u8>(size) : seeded_bytes(size, 10 * purpose + variant);
}

// Copies the first `size` bytes of every `step`-th record.
void copy_starts(const std::vector<u8>& from, std::vector<u8>& to, size_t size, size_t step) {
  const size_t record_size = to.size() / kDistinct;
  for (size_t at = 0; at < to.size(); at += step * record_size) std::copy_n(&from[at], size, &to[at]);
}

void repeat(std::vector<u8>& records, size_t count) {
  const size_t period = records.size();
  records.resize(period / kDistinct * count);
  for (size_t at = period; at < records.size(); at += period)
    std::copy_n(records.data(), std::min(period, records.size() - at), &records[at]);
}

}  // namespace

Variant::Variant(const std::string& scheme, int number, size_t count) {
  const Kem kem(scheme, "cpu", {.threads = 1});
  key_seeds = free_seeds = seeds_of(number, kDistinct * kem.key_seed_size, 1);
  encaps_seeds = seeds_of(number, kDistinct * kem.encaps_seed_size, 2);
  const auto make_keys = [&](std::vector<u8>& seeds) {
    public_keys.resize(kDistinct * kem.public_key_size);
    secret_keys.resize(kDistinct * kem.secret_key_size);
    kem.run(CTRUGPU_KEYGEN, kDistinct,
            {.flags = CTRUGPU_FROM_SEEDS,
             .public_keys = buffer_of(public_keys),
             .secret_keys = buffer_of(secret_keys),
             .seeds = buffer_of(seeds)});
    return secret_keys;
  };
  decaps_keys = make_keys(free_seeds);
  if (has_public_matrix(scheme)) {
    copy_starts(seeds_of(0, key_seeds.size(), 1), key_seeds, ml_kem::kSeedBytes, 1);
    const std::vector<u8> others = std::exchange(decaps_keys, make_keys(key_seeds));
    // A public key is a vector and less than another polynomial. X-Wing's secret key holds no vector.
    const size_t vector_bytes = kem.public_key_size / ml_kem::kPolynomialBytes * ml_kem::kPolynomialBytes;
    if (kem.secret_key_size > vector_bytes) copy_starts(others, decaps_keys, vector_bytes, 3);
  }

  const auto encapsulate = [&](size_t keys) {
    std::vector<u8> made(kDistinct * kem.ciphertext_size);
    std::vector<u8> secrets(kDistinct * kem.shared_secret_size);
    kem.run(CTRUGPU_ENCAPS, kDistinct,
            {.flags = CTRUGPU_SEEDED_ENCAPS_FOR_TESTS,
             .public_keys = {public_keys.data(), keys * kem.public_key_size},
             .ciphertexts = buffer_of(made),
             .shared_secrets = buffer_of(secrets),
             .seeds = buffer_of(encaps_seeds)});
    // From the last bit, which may be padding, backwards through the record.
    for (size_t i = 0; i < kDistinct && number != 0; i++) {
      if (number == 2 || i % 2 == 1)
        made[(i + 1) * kem.ciphertext_size - 1 - i * kem.ciphertext_size / kDistinct] ^= 0x80 >> i % 8;
    }
    return made;
  };
  ciphertexts = encapsulate(kDistinct);
  ciphertexts_to_one_key = encapsulate(1);

  for (std::vector<u8>* records : {&free_seeds, &key_seeds, &public_keys, &secret_keys, &decaps_keys,
                                   &encaps_seeds, &ciphertexts, &ciphertexts_to_one_key})
    repeat(*records, count);
}

}  // namespace ctrugpu::test

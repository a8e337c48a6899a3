// The corners of FIPS 203 that random cases and NIST's files leave out.
#include "scheme/ml_kem.hpp"

#include "tests/nist/subject.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

constexpr int kCandidatesInThreeBlocks = 3 * kShake128.rate * 8 / 12;

template <class Check>
void for_each_ml_kem(Check check) {
  check(MlKem512{});
  check(MlKem768{});
  check(MlKem1024{});
}

// How many coefficients three blocks of SHAKE128 give one entry of the seed's matrix.
int accepted_in_three_blocks(Bytes seed, int rank, int entry) {
  const Data rho = digest_of(kSha3_512, {seed.first(ml_kem::kSeedBytes), Data{static_cast<u8>(rank)}});
  const Data place = {static_cast<u8>(entry % rank), static_cast<u8>(entry / rank)};
  const Data stream = digest_of(kShake128, {rho, place}, 3 * kShake128.rate);
  int accepted = 0;
  for (int i = 0; i < kCandidatesInThreeBlocks; i++) accepted += field_of(stream, 12, i) < ml_kem::kQ ? 1 : 0;
  return accepted;
}

// Seeds whose first entry is just complete after three blocks, and whose each entry in turn is not.
Data seeds_around_a_fourth_block(int rank) {
  Data seeds;
  u64 attempt = 0;
  const auto find = [&](int entry, int least, int most) {
    for (;;) {
      const Data seed = seeded_bytes(MlKem768::kKeySeedBytes, attempt++);
      const int accepted = accepted_in_three_blocks(seed, rank, entry);
      if (least <= accepted && accepted <= most) return append(seeds, seed);
    }
  };
  find(0, ml_kem::kN, ml_kem::kN);
  find(0, ml_kem::kN - 1, ml_kem::kN - 1);
  for (int entry = 1; entry < rank * rank; entry++) find(entry, 0, ml_kem::kN - 1);
  return seeds;
}

template <class P>
void renew_key_hash(Data& secret_key) {
  const Data hash = digest_of(kSha3_256, {Bytes(secret_key).subspan(P::kVectorBytes, P::kPublicKeyBytes)});
  std::ranges::copy(hash, secret_key.begin() + P::kKeyHashOffset);
}

// Adds q to each coefficient that leaves room for it.
void leave_unreduced(MutableBytes vector) {
  for (int i = 0; i < static_cast<int>(vector.size()) * 8 / 12; i++) {
    const int raised = field_of(vector, 12, i) + ml_kem::kQ;
    if (raised < 1 << 12) set_field(vector, 12, i, raised);
  }
}

}  // namespace

TEST_CASE("ML-KEM's compression rounds as equations 4.7 and 4.8 do") {
  const auto check = []<int kBits>() {
    constexpr u32 kSteps = 1U << kBits;
    constexpr u32 q = ml_kem::kQ;
    int wrong = 0;
    for (u32 x = 0; x < q; x++)
      wrong += ml_kem::compress<kBits>(x) != (2 * x * kSteps + q) / (2 * q) % kSteps ? 1 : 0;
    for (u32 y = 0; y < kSteps; y++)
      wrong += ml_kem::decompress<kBits>(y) != (2 * y * q + kSteps) / (2 * kSteps) ? 1 : 0;
    CHECK(wrong == 0);
  };
  [&]<int... kBits>(std::integer_sequence<int, kBits...>) {
    (check.operator()<kBits>(), ...);
  }(std::integer_sequence<int, 1, 4, 5, 10, 11>{});
}

TEST_CASE("ML-KEM refuses an encapsulation key with a coefficient of q or more") {
  for_each_ml_kem([]<class P>(P) {
    constexpr int kLast = P::kK * ml_kem::kN - 1;
    const Data keys = Subject(P::kScheme).keygen(seeded_bytes(3 * P::kKeySeedBytes, 1)).public_keys;
    const Data seeds = seeded_bytes(3 * P::kEncapsSeedBytes, 2);
    on_tested_backend(P::kScheme, [&](Subject& subject) {
      for (const auto& [place, value] :
           {std::pair{0, 3329}, {1, 4095}, {258, 3329}, {261, 3584}, {kLast, 3329}, {kLast, 3328}}) {
        CAPTURE(place, value);
        Data changed = keys;
        const MutableBytes second = MutableBytes(changed).subspan(P::kPublicKeyBytes, P::kPublicKeyBytes);
        set_field(second, 12, place, value);
        const bool valid = value < ml_kem::kQ;
        CHECK(refused_key([&] { subject.encaps(changed, seeds); }) == (valid ? kAllKeysValid : 1));
        CHECK(refused_key([&] { subject.encaps(second, seeds); }) == (valid ? kAllKeysValid : 0));
      }
    });
  });
}

TEST_CASE("ML-KEM refuses a decapsulation key whose hash is not that of its encapsulation key") {
  const size_t count = GENERATE(3, 17);  // the emulated GPU hashes by warps, and by lanes
  for_each_ml_kem([count]<class P>(P) {
    const Data keys = Subject(P::kScheme).keygen(seeded_bytes(count * P::kKeySeedBytes, 3)).secret_keys;
    const Data ciphertexts = seeded_bytes(count * P::kCiphertextBytes, 4);
    on_tested_backend(P::kScheme, [&](Subject& subject) {
      for (const int place : {P::kVectorBytes - 1, P::kVectorBytes, P::kKeyHashOffset - 1, P::kKeyHashOffset,
                              P::kZOffset - 1, P::kZOffset}) {
        CAPTURE(place);
        Data changed = keys;
        const MutableBytes last = MutableBytes(changed).last(P::kSecretKeyBytes);
        last[place] ^= 1;
        const bool valid = place < P::kVectorBytes || place >= P::kZOffset;
        CHECK(refused_key([&] { subject.decaps(changed, ciphertexts); }) ==
              (valid ? kAllKeysValid : count - 1));
        CHECK(refused_key([&] { subject.decaps(last, ciphertexts); }) == (valid ? kAllKeysValid : 0));
      }
    });
  });
}

TEST_CASE("ML-KEM reads the coefficients of a decapsulation key modulo q") {
  for_each_ml_kem([]<class P>(P) {
    Subject oracle(P::kScheme);
    const Subject::Keys keys = oracle.keygen(seeded_bytes(P::kKeySeedBytes, 5));
    const Subject::Sent sent = oracle.encaps(keys.public_keys, seeded_bytes(2 * P::kEncapsSeedBytes, 6));
    Data raised_s = keys.secret_keys;
    leave_unreduced(MutableBytes(raised_s).first(P::kVectorBytes));
    Data largest = keys.secret_keys;
    std::fill_n(largest.begin(), 2 * P::kVectorBytes, 0xff);
    renew_key_hash<P>(largest);
    const Data rejected = oracle.decaps(largest, sent.ciphertexts);
    on_tested_backend(P::kScheme, [&](Subject& subject) {
      CHECK(subject.decaps(raised_s, sent.ciphertexts) == sent.secrets);
      CHECK(subject.decaps(largest, sent.ciphertexts) == rejected);
    });
  });
}

TEST_CASE("ML-KEM agrees on keys and ciphertexts at the ends of their ranges") {
  for_each_ml_kem([]<class P>(P) {
    Subject oracle(P::kScheme);
    const Subject::Keys keys = oracle.keygen(seeded_bytes(P::kKeySeedBytes, 7));
    Data extreme_keys;
    for (const int value : {1, ml_kem::kQ / 2, ml_kem::kQ - 1}) {
      Data key = keys.public_keys;
      for (int i = 0; i < P::kK * ml_kem::kN; i++) set_field(key, 12, i, value);
      append(extreme_keys, key);
    }
    const Data seeds = seeded_bytes(3 * P::kEncapsSeedBytes, 8);
    const Subject::Sent sent = oracle.encaps(extreme_keys, seeds);
    on_tested_backend(P::kScheme, [&](Subject& subject) {
      CHECK(subject.encaps(extreme_keys, seeds) == sent);
      for (const u8 byte : Data{0x00, 0xff}) {
        const Data ciphertext(P::kCiphertextBytes, byte);
        CHECK(subject.decaps(keys.secret_keys, ciphertext) ==
              digest_of(kShake256, {Bytes(keys.secret_keys).subspan(P::kZOffset), ciphertext}));
      }
    });
  });
}

TEST_CASE("ML-KEM expands matrices that need a fourth block of SHAKE128") {
  for_each_ml_kem([]<class P>(P) {
    const Data seeds = seeds_around_a_fourth_block(P::kK);
    const Data messages = seeded_bytes(seeds.size() / P::kKeySeedBytes * P::kEncapsSeedBytes, 9);
    Subject oracle(P::kScheme);
    const Subject::Keys keys = oracle.keygen(seeds);
    const Subject::Sent sent = oracle.encaps(keys.public_keys, messages);
    const Bytes last_key = Bytes(keys.public_keys).last(P::kPublicKeyBytes);
    on_tested_backend(P::kScheme, [&](Subject& subject) {
      CHECK(subject.keygen(seeds) == keys);
      CHECK(subject.encaps(keys.public_keys, messages) == sent);
      CHECK(subject.decaps(keys.secret_keys, sent.ciphertexts) == sent.secrets);
      CHECK(subject.encaps(last_key, messages) == oracle.encaps(last_key, messages));
    });
  });
}

}  // namespace ctrugpu::test

#include "portable/ntru_hps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <numeric>

#include "tests/nist/subject.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

// CTR_DRBG of SP 800-90A on AES-256 with no derivation function, which NIST's known-answer tests draw from.
class NistGenerator {
 public:
  static constexpr size_t kSeedBytes = 48;

  explicit NistGenerator(const Data& seed) { update(seed); }

  Data draw(size_t size) {
    Data bytes = blocks(size);
    update(Data(kSeedBytes));
    return bytes;
  }

 private:
  static constexpr size_t kKeyBytes = 32;
  static constexpr size_t kBlockBytes = 16;

  Data blocks(size_t size) {
    Data stream;
    while (stream.size() < size) {
      for (size_t i = kSeedBytes - 1; ++state_[i] == 0 && i > kKeyBytes;) i--;
      append(stream, Bytes(state_).last(kBlockBytes));
    }
    const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> aes(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
    int length = static_cast<int>(stream.size());
    REQUIRE(EVP_EncryptInit_ex(aes.get(), EVP_aes_256_ecb(), nullptr, state_.data(), nullptr) == 1);
    REQUIRE(EVP_EncryptUpdate(aes.get(), stream.data(), &length, stream.data(), length) == 1);
    stream.resize(size);
    return stream;
  }

  void update(const Data& provided) {
    state_ = blocks(kSeedBytes);
    for (size_t i = 0; i < kSeedBytes; i++) state_[i] ^= provided[i];
  }

  Data state_ = Data(kSeedBytes);  // the key, then the counter
};

// SHA-256 of the 100 cases of the submission's response file, without its header.
template <class P>
std::string known_answer_hash() {
  Data entropy(NistGenerator::kSeedBytes);
  std::iota(entropy.begin(), entropy.end(), 0);
  NistGenerator seeds(entropy);
  Subject oracle(P::kScheme);
  std::string text;
  for (int count = 0; count < 100; count++) {
    const Data seed = seeds.draw(NistGenerator::kSeedBytes);
    NistGenerator generator(seed);
    Data pk(P::kPublicKeyBytes);
    Data sk(P::kSecretKeyBytes);
    Data ct(P::kCiphertextBytes);
    Data ss(P::kSharedSecretBytes);
    const Data coins = generator.draw(P::kCoinBytes);
    portable::NtruHpsOnCoins<P>::keygen(coins.data(), generator.draw(P::kSeedBytes).data(), pk.data(),
                                        sk.data());
    portable::NtruHpsOnCoins<P>::encaps(pk.data(), generator.draw(P::kCoinBytes).data(), ct.data(),
                                        ss.data());
    CHECK(oracle.decaps(sk, ct) == ss);
    text += fmt::format("{}count = {}\n", count == 0 ? "" : "\n", count);
    for (const auto& [name, value] :
         {std::pair{"seed", seed}, {"pk", pk}, {"sk", sk}, {"ct", ct}, {"ss", ss}}) {
      text += fmt::format("{} = {:02X}\n", name, fmt::join(value, ""));
    }
  }
  Data hash(32);
  REQUIRE(EVP_Digest(text.data(), text.size(), hash.data(), nullptr, EVP_sha256(), nullptr) == 1);
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

// The scheme's rules in plain integers, sharing no code with the product, for one key pair.
template <class P>
class NtruRules {
 public:
  using Poly = std::vector<int>;
  enum Fault : u8 { kNone = 0, kPadding = 1, kWeight = 2, kNotTernary = 4 };
  struct Verdict {
    int faults;
    Data secret;
  };

  explicit NtruRules(Subject::Keys keys) : keys_(std::move(keys)) {}

  [[nodiscard]] int sum_of_f() const { return sum_of(unpack_3(keys_.secret_keys)); }

  static Poly message(int ones, int minus_ones) {
    Poly m(P::kN);
    for (int i = 0; i < ones + minus_ones; i++) m[(P::kStored - 1 + 3 * i) % P::kStored] = i < ones ? 1 : -1;
    return m;
  }

  // r h + m, plus the multiple of Phi that makes the sum zero if m's is not.
  [[nodiscard]] Data encrypt(const Poly& r, const Poly& m) const {
    const Poly product = times(r, with_zero_sum(unpack_q(keys_.public_keys)));
    int shift = 0;
    while ((shift * P::kN + sum_of(m)) % P::kQ != 0) shift++;
    Data ciphertext(P::kCiphertextBytes);
    for (int i = 0; i < P::kStored; i++) set_field(ciphertext, P::kLogQ, i, product[i] + m[i] + shift);
    return ciphertext;
  }

  [[nodiscard]] Verdict decapsulate(const Data& ciphertext) const {
    const Bytes key = keys_.secret_keys;
    Poly c = with_zero_sum(unpack_q(ciphertext));
    const Poly a = centre(times(unpack_3(key), c), P::kQ);
    const Poly m = modulo_phi(times(unpack_3(key.subspan(P::kTernaryBytes)), a), 3);
    for (int i = 0; i < P::kN; i++) c[i] -= m[i];
    const Poly r = modulo_phi(times(c, unpack_q(key.subspan(P::kInverseOfHOffset))), P::kQ);
    int faults = ciphertext.back() >> 4 != 0 ? kPadding : kNone;
    if (std::ranges::count(m, 1) != 127 || std::ranges::count(m, -1) != 127) faults |= kWeight;
    if (std::ranges::min(r) < -1 || std::ranges::max(r) > 1) faults |= kNotTernary;
    return {faults, faults == kNone ? digest_of(kSha3_256, {pack_3(r), pack_3(m)})
                                    : digest_of(kSha3_256, {key.subspan(P::kZOffset), ciphertext})};
  }

 private:
  static int sum_of(const Poly& a) { return std::accumulate(a.begin(), a.end(), 0); }

  // Over the integers, modulo x^n - 1.
  static Poly times(const Poly& a, const Poly& b) {
    std::array<int, 2 * P::kN> wide{};
    for (int i = 0; i < P::kN; i++) {
      int* row = wide.data() + i;
      const int* column = b.data();
      const int factor = a[i];
      for (int j = 0; factor != 0 && j < P::kN; j++) row[j] += factor * column[j];
    }
    Poly product(P::kN);
    for (int i = 0; i < P::kN; i++) product[i] = wide[i] + wide[i + P::kN];
    return product;
  }

  static Poly centre(Poly a, int modulus) {
    for (int& value : a) value = static_cast<int>(centred_mod(value, modulus));
    return a;
  }

  static Poly modulo_phi(Poly a, int modulus) {
    for (int& value : a) value -= a.back();
    return centre(a, modulus);
  }

  static Poly with_zero_sum(Poly a) {
    a.back() = -sum_of(a);
    return centre(a, P::kQ);
  }

  static Poly unpack_q(Bytes bytes) {
    Poly a(P::kN);
    for (int i = 0; i < P::kStored; i++) a[i] = field_of(bytes, P::kLogQ, i);
    return centre(a, P::kQ);
  }

  static Poly unpack_3(Bytes bytes) {
    Poly a(P::kN);
    for (int i = 0; i < P::kStored; i++) a[i] = bytes[i / 5] / kPowersOf3[i % 5];
    return centre(a, 3);
  }

  static Data pack_3(const Poly& a) {
    Data bytes(P::kTernaryBytes);
    for (int i = 0; i < P::kStored; i++) bytes[i / 5] += static_cast<u8>((a[i] + 3) % 3 * kPowersOf3[i % 5]);
    return bytes;
  }

  static constexpr std::array kPowersOf3 = {1, 3, 9, 27, 81};
  Subject::Keys keys_;
};

template <class P>
void check_each_rejection_rule() {
  using Rules = NtruRules<P>;
  // With f(1) = 0 the shift in encrypt() drops out of c f, so an unbalanced message decrypts too.
  Subject oracle(P::kScheme);
  Subject::Keys keys;
  for (u64 seed = 0; seed == 0 || Rules(keys).sum_of_f() != 0; seed++) {
    keys = oracle.keygen(seeded_bytes(P::kKeySeedBytes, seed));
  }
  const Rules rules(keys);
  Data ciphertexts;
  Data secrets;
  Data key_for_each;
  const auto add = [&](const Data& ciphertext, int fault) {
    const auto verdict = rules.decapsulate(ciphertext);
    INFO("case " << secrets.size() / P::kSharedSecretBytes);
    REQUIRE(verdict.faults == fault);
    append(ciphertexts, ciphertext);
    append(secrets, verdict.secret);
    append(key_for_each, keys.secret_keys);
  };

  const auto r = Rules::message(170, 150);
  const auto m = Rules::message(127, 127);
  for (const auto& valid :
       {r, Rules::message(0, 0), Rules::message(P::kStored, 0), Rules::message(0, P::kStored)}) {
    add(rules.encrypt(valid, m), Rules::kNone);
  }
  for (int bit = 4; bit < 8; bit++) {
    Data padded = rules.encrypt(r, m);
    padded.back() |= static_cast<u8>(1 << bit);
    add(padded, Rules::kPadding);
  }
  for (const auto& [ones, minus_ones] : {std::pair{126, 126}, {128, 128}, {0, 0}, {128, 126}, {127, 126}}) {
    add(rules.encrypt(r, Rules::message(ones, minus_ones)), Rules::kWeight);
  }
  for (const auto& [place, value] :
       {std::pair{0, 2}, {255, -2}, {300, 3}, {P::kStored - 1, -3}, {P::kStored - 1, 4}}) {
    auto wide = r;
    wide[place] = value;
    add(rules.encrypt(wide, m), Rules::kNotTernary);
  }
  on_tested_backend(P::kScheme, [&](Subject& subject) {
    CHECK(subject.decaps(keys.secret_keys, ciphertexts) == secrets);
    CHECK(subject.decaps(key_for_each, ciphertexts) == secrets);
  });
}

template <class P>
void check_lenient_keys() {
  Subject oracle(P::kScheme);
  const Subject::Keys keys = oracle.keygen(seeded_bytes(P::kKeySeedBytes, 2));
  const Data seeds = seeded_bytes(2 * P::kEncapsSeedBytes, 3);
  const Subject::Sent sent = oracle.encaps(keys.public_keys, seeds);

  // The same keys in other bytes: padding, trits beyond the last, and a sixth digit in base 3.
  Subject::Keys odd = keys;
  odd.public_keys.back() |= 0xf0;
  odd.secret_keys[P::kZOffset - 1] |= 0xf0;
  for (int i = 0; i < 2 * P::kTernaryBytes; i++) {
    u8& byte = odd.secret_keys[i];
    if (i % P::kTernaryBytes == P::kTernaryBytes - 1) byte += 2 * 27;
    if (byte + 243 <= 0xff) byte += 243;
  }
  Data arbitrary(P::kPublicKeyBytes, 0xff);
  arbitrary[0] = 0xfe;
  append(arbitrary, seeded_bytes(P::kPublicKeyBytes, 4));
  const Subject::Keys noise = {{}, seeded_bytes(P::kSecretKeyBytes, 5)};
  const Data ciphertext = seeded_bytes(P::kCiphertextBytes, 6);
  on_tested_backend(P::kScheme, [&](Subject& subject) {
    CHECK(subject.encaps(odd.public_keys, seeds) == sent);
    CHECK(subject.decaps(odd.secret_keys, sent.ciphertexts) == sent.secrets);
    CHECK(subject.encaps(arbitrary, seeds) == oracle.encaps(arbitrary, seeds));
    CHECK(subject.decaps(noise.secret_keys, ciphertext) ==
          NtruRules<P>(noise).decapsulate(ciphertext).secret);
  });

  Data recovered(P::kPublicKeyBytes);
  portable::For<P>::kImplementation.key_tools.public_key_of(odd.secret_keys.data(), recovered.data());
  CHECK(recovered == keys.public_keys);
}

}  // namespace

// The hashes are those that the liboqs project records.
TEST_CASE("NTRU-HPS reproduces the known answers of its NIST submission") {
  CHECK(known_answer_hash<NtruHps509>() ==
        "d204a151fd8d10e0f6fe484d55362d779fbcb468ac5ae2cd18409b1fd76b4641");
  CHECK(known_answer_hash<NtruHps677>() ==
        "3489450d349454bf4914f7947a33ebc6bc5e16d15d19da6820a8168e125a1084");
}

TEST_CASE("NTRU-HPS rejects a ciphertext that fails any one check") {
  check_each_rejection_rule<NtruHps509>();
  check_each_rejection_rule<NtruHps677>();
}

TEST_CASE("NTRU-HPS takes any bytes as a key, unless they are blank") {
  check_lenient_keys<NtruHps509>();
  check_lenient_keys<NtruHps677>();
}

}  // namespace ctrugpu::test

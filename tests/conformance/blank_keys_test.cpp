// Blank keys, as from a device that was never provisioned or from a hole in a file, on every back end.
#include "portable/sponge.hpp"
#include "scheme/ml_kem.hpp"
#include "scheme/ntru_hps.hpp"
#include "tests/conformance/subject.hpp"

namespace ctrugpu::test {
namespace {

// Five good key pairs with a ciphertext each, among which a test puts a key of its own. Five is the fewest
// for which an emulated warp has two records, so that a verdict could spill over to a neighbour.
class AmongGoodKeys {
 public:
  explicit AmongGoodKeys(Engine& engine)
      : engine_(engine),
        oracle_(engine.scheme(), Backend::kPortable),
        good_(engine.scheme(), kCount, kCount) {
    run_round_trips(oracle_, good_, seed_);
  }

  [[nodiscard]] std::vector<u8> public_key() const { return first_of(good_.public_keys); }
  [[nodiscard]] std::vector<u8> secret_key() const { return first_of(good_.secret_keys); }

  // Whether the key is refused as record `index`, while the others are done. The verdict and all the output
  // must be portable's, and a refused record's output must be zeros.
  bool refuses(Operation operation, Bytes key, size_t index = 1) {
    const Outcome found = run(engine_, operation, key, index);
    REQUIRE((found == run(oracle_, operation, key, index)));
    for (size_t i = 0; i < kCount; i++) REQUIRE((i == index || found.statuses[i] == 0));
    if (found.statuses[index] == 0) return false;
    const size_t size = engine_.scheme().shared_secret_bytes;
    REQUIRE(std::ranges::max(Bytes(found.secrets).subspan(index * size, size)) == 0);
    return true;
  }

  // Requires that a call without statuses fails, when this one key serves all its records.
  void require_refused_as_only_key(Operation operation, Bytes key) {
    const Records records(engine_.scheme(), 1, 2);
    std::ranges::copy(key,
                      (operation == Operation::kEncaps ? records.public_keys : records.secret_keys).data());
    std::copy_n(good_.ciphertexts.data(), records.ciphertexts.size(), records.ciphertexts.data());
    REQUIRE_THROWS_AS(engine_.run(records.batch(operation, seed_)), InvalidKey);
  }

 private:
  static constexpr size_t kCount = 5;

  struct Outcome {
    std::vector<u8> statuses;
    std::vector<u8> ciphertexts;
    std::vector<u8> secrets;
    bool operator==(const Outcome&) const = default;
  };

  static std::vector<u8> copy_of(const Buffer& records) {
    return {records.data(), records.data() + records.size()};
  }
  static std::vector<u8> first_of(const Buffer& keys) {
    return {keys.data(), keys.data() + keys.size() / kCount};
  }

  Outcome run(Engine& engine, Operation operation, Bytes key, size_t index) const {
    const bool is_encaps = operation == Operation::kEncaps;
    std::vector<u8> keys = copy_of(is_encaps ? good_.public_keys : good_.secret_keys);
    std::ranges::copy(key, &keys[index * key.size()]);
    Outcome outcome = {std::vector<u8>(kCount), copy_of(good_.ciphertexts), copy_of(good_.sent)};
    Request call = is_encaps
                       ? encaps_batch(engine.scheme(), keys, seed_, outcome.ciphertexts, outcome.secrets)
                       : decaps_batch(engine.scheme(), keys, outcome.ciphertexts, outcome.secrets);
    call.statuses = {outcome.statuses.data(), 1, 1};
    engine.run(call);
    return outcome;
  }

  Engine& engine_;
  Engine oracle_;
  MasterSeed seed_;
  Records good_;
};

// Calls test(keys, P{}) for each of the parameter sets that the back end has.
template <class... P, class Test>
void for_each_set(Test test) {
  for_each_scheme([&](Engine& engine) {
    const auto run_if_named = [&]<class Set>(Set set) {
      if (engine.scheme().name != Set::kScheme.name) return;
      AmongGoodKeys keys(engine);
      test(keys, set);
    };
    (run_if_named(P{}), ...);
  });
}

// Writes `value` to the index-th field of `bits` bits.
void set_coefficient(MutableBytes bytes, int bits, int index, int value) {
  for (int bit = 0, at = bits * index; bit < bits; bit++, at++)
    bytes[at / 8] = static_cast<u8>((bytes[at / 8] & ~(1 << at % 8)) | (value >> bit & 1) << at % 8);
}

constexpr auto kCheckMlKem = []<class P>(AmongGoodKeys& keys, P) {
  constexpr int kLast = P::kK * ml_kem::kN - 1;
  // A secret key that holds this public key, with the right hash.
  const auto secret_key_around = [&](Bytes public_key) {
    std::vector<u8> key = keys.secret_key();
    std::ranges::copy(public_key, &key[P::kPublicKeyOffset]);
    portable::hash(kSha3_256, {public_key}, {&key[P::kKeyHashOffset], ml_kem::kSeedBytes});
    return key;
  };
  std::vector<u8> blank = keys.public_key();
  std::fill_n(blank.begin(), P::kVectorBytes, 0);
  CHECK(keys.refuses(Operation::kEncaps, blank, 0));
  CHECK(keys.refuses(Operation::kDecaps, secret_key_around(blank)));
  keys.require_refused_as_only_key(Operation::kDecaps, secret_key_around(blank));

  for (const int place : {0, kLast}) {
    CAPTURE(place);
    std::vector<u8> key = blank;
    set_coefficient(key, 12, place, 1);
    CHECK_FALSE(keys.refuses(Operation::kEncaps, key));
    CHECK_FALSE(keys.refuses(Operation::kDecaps, secret_key_around(key)));
  }
  set_coefficient(blank, 12, kLast, ml_kem::kQ);  // which is zero modulo q
  CHECK(keys.refuses(Operation::kEncaps, blank));
};

constexpr auto kCheckNtruHps = []<class P>(AmongGoodKeys& keys, P) {
  const auto check = [&](Bytes polynomial, bool is_blank) {
    std::vector<u8> secret_key = keys.secret_key();
    std::ranges::copy(polynomial, &secret_key[P::kInverseOfHOffset]);
    CHECK(keys.refuses(Operation::kEncaps, polynomial) == is_blank);
    CHECK(keys.refuses(Operation::kDecaps, secret_key) == is_blank);
  };
  check(std::vector<u8>(P::kPolynomialBytes, 0xff), true);
  std::vector<u8> blank(P::kPolynomialBytes);
  blank.back() = 0xf0;  // the padding is ignored
  check(blank, true);
  for (int i = 0; i < P::kStored; i++) set_coefficient(blank, P::kLogQ, i, 1234);
  check(blank, true);
  for (const int place : {0, P::kStored - 1}) {
    CAPTURE(place);
    std::vector<u8> other = blank;
    set_coefficient(other, P::kLogQ, place, 1234 - 1024);
    check(other, false);
  }
};

}  // namespace

TEST_CASE("ML-KEM refuses t = 0 with any matrix seed, and takes a t with one other coefficient", "[blank]") {
  for_each_set<MlKem512>(kCheckMlKem);
}

TEST_CASE("NTRU-HPS refuses an h or 1 / h whose stored coefficients are all equal", "[blank]") {
  for_each_set<NtruHps509>(kCheckNtruHps);
}

TEST_CASE("the larger sets of ML-KEM and NTRU-HPS refuse the same keys", "[blank][thorough]") {
  for_each_set<MlKem768, MlKem1024>(kCheckMlKem);
  for_each_set<NtruHps677>(kCheckNtruHps);
}

TEST_CASE("every scheme refuses keys whose bytes are all 0x00 or all 0xff", "[blank][thorough]") {
  for_each_scheme([](Engine& engine) {
    const SchemeEntry& scheme = engine.scheme();
    AmongGoodKeys keys(engine);
    for (const u8 fill : {u8{0x00}, u8{0xff}}) {
      CAPTURE(fill);
      const std::vector<u8> public_key(scheme.public_key_bytes, fill);
      CHECK(keys.refuses(Operation::kEncaps, public_key, fill == 0 ? 1 : 4));
      CHECK_FALSE(scheme.key_tools->public_key_is_valid(public_key.data()));
      keys.require_refused_as_only_key(Operation::kEncaps, public_key);

      if (scheme.secret_key_bytes <= scheme.key_seed_bytes)
        continue;  // the key is a seed, so any bytes will do
      const std::vector<u8> secret_key(scheme.secret_key_bytes, fill);
      CHECK(keys.refuses(Operation::kDecaps, secret_key, fill == 0 ? 4 : 1));
      CHECK_FALSE(scheme.key_tools->secret_key_is_valid(secret_key.data()));
      keys.require_refused_as_only_key(Operation::kDecaps, secret_key);
    }
  });
}

}  // namespace ctrugpu::test

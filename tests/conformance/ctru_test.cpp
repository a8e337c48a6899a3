// The CTRU family's corner cases and key checks, on every back end.
#include "scheme/ctru.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "portable/radix_codec.hpp"
#include "portable/sponge.hpp"
#include "tests/conformance/subject.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

using Key = std::vector<u8>;

// Known answers for seeds that are zeros but for two bytes, which make the 768 sets draw f twice. The
// tampered ciphertext has an unused last bit set in the prime sets, and its first bit flipped in the others.
struct EdgeCase {
  std::string_view scheme;
  std::array<u8, 2> seed_start;
  std::string_view secret;
  std::string_view rejection;
};

constexpr EdgeCase kEdgeCases[] = {
    {"ctru-prime-653",
     {0x00, 0x00},
     "808215e59a9f0949cab6b93513fc0676deeb7456b71a842cb1cfc01ee49f9e8b",
     "fe48c479310e648ccb718c811b5e63c6a245d07525ed1c390b56a445bdc89f5d"},
    {"ctru-prime-761",
     {0x00, 0x00},
     "57dc765ca2c7c467e1039c8125d798337ea1dbf3ac8a404566f166260510c367",
     "519ce86ccccdb75ada46f83625a4e977723d747fb4723b7f6c3afd65211fb495"},
    {"ctru-prime-1277",
     {0x00, 0x00},
     "ded27c32781ea4315eb88d460d124313c3df6cf9d1d22061c7e757fa3adba6a9",
     "df5ae06115272ab85d3e963f3e18c60f98d42978fe7ad3b182035612b0fdca54"},
    {"ctru-768",
     {0x66, 0x03},
     "04165458984c1a80b40c296a339b9ce44ca232ca80b2167d8f69847315c05061",
     "8bff563c961b2eccb54fdbeb5ca5701ab3dc128ca793343cb8d02165ec3b34a2"},
    {"cntr-768",
     {0x30, 0x6f},
     "42eeb8a59db1f29bf765456f2151c0faef2c3690f0263554baa1a1399adb583d",
     "894ff5bae2266d9fd28880c888158f27f65f741d434575e9058228dff9c9951f"},
};

const EdgeCase& edge_case_of(const Scheme& scheme) {
  return *std::ranges::find(kEdgeCases, scheme.name, &EdgeCase::scheme);
}

std::string hex_of(const Buffer& buffer) {
  std::string hex;
  for (const u8 byte : buffer.bytes()) hex += fmt::format("{:02x}", byte);
  return hex;
}

// Calls test(engine, P{}) if the engine's scheme is one of the five.
template <class Test>
void for_each_ctru(Test test) {
  for_each_scheme(
      [&](Engine& engine) {
        const auto attempt = [&](auto... sets) {
          ((sets.kScheme.name == engine.scheme().name ? test(engine, sets) : void()), ...);
        };
        attempt(CtruPrime653{}, CtruPrime761{}, CtruPrime1277{}, Ctru768{}, Cntr768{});
      },
      {.threads = 1, .streams = 1});
}

template <class P>
Key public_key_with(i16 everywhere, int index, i16 value) {
  portable::Polynomial<P::kN> h;
  h.fill(everywhere);
  h[index] = value;
  Key key(P::kPublicKeyBytes);
  if constexpr (P::kRing == Ring::kPrime) {
    portable::radix_encode<P::kQ>(h, key.data());
  } else {
    portable::pack<12>(h, key.data());
  }
  return key;
}

// The bytes of an operation on `good`, `key`, `good`, `key`, or none if it names record 1 as invalid.
std::optional<std::vector<u8>> outcome(Engine& engine, Operation operation, const Key& good, const Key& key,
                                       size_t count) {
  const Scheme& scheme = engine.scheme();
  Key keys;
  for (size_t i = 0; i < count; i++)
    keys.insert(keys.end(), (i % 2 == 0 ? good : key).begin(), (i % 2 == 0 ? good : key).end());
  std::vector<u8> ciphertexts = seeded_bytes(count * scheme.ciphertext_bytes, 1);
  std::vector<u8> secrets(count * scheme.shared_secret_bytes, 1);
  const std::vector<u8> seeds = seeded_bytes(count * scheme.encaps_seed_bytes, 2);
  try {
    engine.run(operation == Operation::kEncaps
                   ? encaps_batch(scheme, keys, Seeds::given(seeds), ciphertexts, secrets)
                   : decaps_batch(scheme, keys, ciphertexts, secrets));
  } catch (const InvalidKey& error) {
    REQUIRE(error.index() == 1);
    REQUIRE(std::ranges::count(secrets, 0) == std::ssize(secrets));
    if (operation == Operation::kEncaps)
      REQUIRE(std::ranges::count(ciphertexts, 0) == std::ssize(ciphertexts));
    return std::nullopt;
  }
  secrets.insert(secrets.end(), ciphertexts.begin(), ciphertexts.end());
  return secrets;
}

// One honest key pair, to alter and to stand beside the altered.
class KeyBench {
 public:
  explicit KeyBench(Engine& engine)
      : public_key(engine.scheme().public_key_bytes),
        secret_key(engine.scheme().secret_key_bytes),
        engine_(engine),
        oracle_(engine.scheme(), Backend::kPortable) {
    const std::vector<u8> seed = seeded_bytes(engine.scheme().key_seed_bytes, 3);
    oracle_.run(keygen_batch(engine.scheme(), Seeds::given(seed), public_key, secret_key));
  }

  // Also requires portable's verdict, and its bytes.
  bool accepts(const Key& key, size_t count = 2) {
    const bool secret = key.size() == secret_key.size();
    const Operation operation = secret ? Operation::kDecaps : Operation::kEncaps;
    const Key& good = secret ? secret_key : public_key;
    const auto found = outcome(engine_, operation, good, key, count);
    REQUIRE((found == outcome(oracle_, operation, good, key, count)));
    return found.has_value();
  }

  [[nodiscard]] Key with_nibble(int index, int value) const {
    Key key = secret_key;
    key[index / 2] = static_cast<u8>((key[index / 2] & (0xf0 >> 4 * (index % 2))) | value << 4 * (index % 2));
    return key;
  }

  Key public_key;
  Key secret_key;

 private:
  Engine& engine_;
  Engine oracle_;
};

}  // namespace

TEST_CASE("the edge cases give their known secrets") {
  for_each_ctru([]<class P>(Engine& engine, P) {
    const EdgeCase& known = edge_case_of(engine.scheme());
    const std::array<u8, P::kKeySeedBytes> keygen_seed = {known.seed_start[0], known.seed_start[1]};
    const std::array<u8, P::kEncapsSeedBytes> encaps_seed = {};
    const Records records(engine.scheme(), 1, 1);
    const Batch decaps = records.batch(Operation::kDecaps, Seeds::given({}));
    engine.run(records.batch(Operation::kKeygen, Seeds::given(keygen_seed)));
    engine.run(records.batch(Operation::kEncaps, Seeds::given(encaps_seed)));
    engine.run(decaps);
    CHECK(hex_of(records.sent) == std::string(known.secret));
    CHECK(hex_of(records.received) == std::string(known.secret));

    const int bit = P::kRing == Ring::kPrime ? 8 * P::kCiphertextBytes - 1 : 0;
    records.ciphertexts.data()[bit / 8] ^= 1 << bit % 8;
    engine.run(decaps);
    CHECK(hex_of(records.received) == std::string(known.rejection));
  });
}

TEST_CASE("public keys are valid if every value is below q and one is not zero") {
  for_each_ctru([]<class P>(Engine& engine, P) {
    KeyBench bench(engine);
    CHECK(bench.accepts(public_key_with<P>(P::kQ - 1, 0, P::kQ - 1)));
    CHECK(bench.accepts(public_key_with<P>(0, P::kN - 1, 1)));
    CHECK_FALSE(bench.accepts(Key(P::kPublicKeyBytes, 0), 9));
    CHECK_FALSE(bench.accepts(Key(P::kPublicKeyBytes, 0xff)));
    // Elsewhere in a mixed radix, q would carry into the next value.
    CHECK_FALSE(bench.accepts(public_key_with<P>(P::kQ - 1, P::kN - 1, P::kQ)));
    Key overfull = public_key_with<P>(P::kQ - 1, 0, P::kQ - 1);
    overfull[1] = 0xff;
    CHECK_FALSE(bench.accepts(overfull));

    Key secret_key = bench.secret_key;
    std::ranges::copy(overfull, secret_key.begin() + P::kPackedFBytes);
    CHECK_FALSE(bench.accepts(secret_key));
  });
}

TEST_CASE("a largest byte anywhere in a public key gets portable's verdict", "[thorough]") {
  for_each_ctru([]<class P>(Engine& engine, P) {
    KeyBench bench(engine);
    int refused = 0;
    for (int at = P::kPublicKeyBytes - 1; at >= 0; at -= at > P::kPublicKeyBytes - 16 ? 1 : 53) {
      CAPTURE(at);
      Key key = public_key_with<P>(P::kQ - 1, 0, 1);
      key[at] = 0xff;
      refused += bench.accepts(key) ? 0 : 1;
    }
    CHECK(refused > 10);
  });
}

TEST_CASE("secret keys are valid if f is 2f' + 1 for a possible f'") {
  for_each_ctru([]<class P>(Engine& engine, P) {
    constexpr int kMax = 4 * P::kEta + 1;
    KeyBench bench(engine);
    CHECK(bench.accepts(bench.with_nibble(0, kMax - 1)));
    CHECK(bench.accepts(bench.with_nibble(P::kN - 1, kMax)));
    CHECK_FALSE(bench.accepts(bench.with_nibble(0, 1)));
    CHECK_FALSE(bench.accepts(bench.with_nibble(0, kMax + 1)));
    CHECK_FALSE(bench.accepts(bench.with_nibble(257, 2)));
    CHECK_FALSE(bench.accepts(bench.with_nibble(P::kN - 1, kMax + 2)));
    if (P::kN % 2 != 0) CHECK_FALSE(bench.accepts(bench.with_nibble(P::kN, 1)));
  });
}

TEST_CASE("an f that cannot be inverted is drawn again from the hash of s, and spoils no other key") {
  for_each_ctru([]<class P>(Engine& engine, P) {
    if constexpr (P::kRing == Ring::kTrinomial) {
      constexpr size_t kCount = 9;
      constexpr size_t kUnlucky = 4;
      std::vector<u8> seeds = seeded_bytes(kCount * P::kKeySeedBytes, 4);
      const MutableBytes s = MutableBytes(seeds).subspan(kUnlucky * P::kKeySeedBytes, P::kSeedBytes);
      std::ranges::fill(s, 0);
      std::ranges::copy(edge_case_of(engine.scheme()).seed_start, s.begin());
      const Records found(engine.scheme(), kCount, kCount);
      engine.run(found.batch(Operation::kKeygen, Seeds::given(seeds)));

      portable::hash(kSha3_256, {s}, s);
      const Records expected(engine.scheme(), kCount, kCount);
      Engine(engine.scheme(), Backend::kPortable)
          .run(expected.batch(Operation::kKeygen, Seeds::given(seeds)));
      CHECK(std::ranges::equal(found.public_keys.bytes(), expected.public_keys.bytes()));
      CHECK(std::ranges::equal(found.secret_keys.bytes(), expected.secret_keys.bytes()));
    }
  });
}

}  // namespace ctrugpu::test

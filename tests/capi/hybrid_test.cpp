// What is particular to the hybrids, on the back end under test.
#include <numeric>

#include "portable/sponge.hpp"
#include "tests/capi/client.hpp"
#include "tests/support/libcrypto_x25519.hpp"

namespace ctrugpu::test {
namespace {

constexpr size_t kPointBytes = sizeof(CurveBytes);
constexpr CurveBytes kBasePoint = {9};

void for_each_hybrid(size_t count, const std::function<void(Client&)>& test) {
  const Backend backend = tested_backend();
  if (const auto reason = why_unavailable(backend)) return skip(*reason);
  const ctrugpu_options one_thread = {sizeof one_thread, nullptr, 0, 0, 1, 1};
  for (const char* name : {"x-wing", "x25519-ml-kem-768"}) {
    if (!find_scheme(name).has(backend)) continue;
    CAPTURE(name);
    Client client(name, name_of(backend), count, Where::kOrdinary, &one_thread);
    test(client);
  }
}

MutableBytes record_in(const Client& client, const ctrugpu_buffer& buffer, size_t record) {
  const size_t size = buffer.size / client.count;
  return {static_cast<u8*>(buffer.data) + record * size, size};
}

// Public keys, ciphertexts and both kinds of seed end with X25519's part.
CurveBytes curve_part(Bytes record) {
  CurveBytes part;
  std::ranges::copy(record.last(kPointBytes), part.begin());
  return part;
}

void set_point(MutableBytes record, const CurveBytes& point) {
  std::ranges::copy(point, record.last(kPointBytes).begin());
}

Data joined(std::initializer_list<Bytes> parts) {
  Data all;
  for (const Bytes part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Data hashed(SpongeKind kind, const Data& message, size_t size) {
  Data digest(size);
  portable::hash(kind, {message}, digest);
  return digest;
}

// A hybrid as its specification builds it, from ml-kem-768 and libcrypto's X25519.
class ByParts {
 public:
  ByParts(std::string_view scheme, Bytes key_seed)
      : is_x_wing_(scheme == "x-wing"),
        material_(is_x_wing_ ? hashed(kShake256, joined({key_seed}), 96) : joined({key_seed})),
        point_(libcrypto_x25519(curve_part(material_), kBasePoint)) {
    ml_kem_.write(ml_kem_.key_seeds, joined({Bytes(material_).first(64)}));
    REQUIRE(ml_kem_.run(ml_kem_.seeded(CTRUGPU_KEYGEN)) == CTRUGPU_OK);
  }

  [[nodiscard]] Data public_key() const { return joined({ml_kem_.read(ml_kem_.public_keys), point_}); }

  // The ciphertext and then the secret, for this ML-KEM key with any point.
  [[nodiscard]] Data encaps(Bytes seed, const CurveBytes& key_point) const {
    ml_kem_.write(ml_kem_.encaps_seeds, joined({seed.first(32)}));
    REQUIRE(ml_kem_.run(ml_kem_.seeded(CTRUGPU_ENCAPS)) == CTRUGPU_OK);
    const CurveBytes point = libcrypto_x25519(curve_part(seed), kBasePoint);
    return joined({ml_kem_.read(ml_kem_.ciphertexts), point,
                   combine(ml_kem_.sent, libcrypto_x25519(curve_part(seed), key_point), point, key_point)});
  }

  [[nodiscard]] Data decaps(Bytes ciphertext) const {
    ml_kem_.write(ml_kem_.ciphertexts, joined({ciphertext.first(ml_kem_.ciphertexts.size)}));
    REQUIRE(ml_kem_.run(ml_kem_.call(CTRUGPU_DECAPS)) == CTRUGPU_OK);
    const CurveBytes point = curve_part(ciphertext);
    return combine(ml_kem_.received, libcrypto_x25519(curve_part(material_), point), point, point_);
  }

 private:
  [[nodiscard]] Data combine(const ctrugpu_buffer& ml_kem_secret, Bytes curve_secret, Bytes ciphertext_point,
                             Bytes key_point) const {
    const Data both = joined({ml_kem_.read(ml_kem_secret), curve_secret});
    return is_x_wing_
               ? hashed(kSha3_256, joined({both, ciphertext_point, key_point, bytes_of("\\.//^\\")}), 32)
               : both;
  }

  bool is_x_wing_;
  Data material_;
  CurveBytes point_;
  Client ml_kem_{"ml-kem-768", "portable", 1};
};

// Runs a call with statuses, and then without. `bad` has the records that must fail, and `secrets` what all
// would give if they were good.
void require_failures(const Client& client, ctrugpu_call call, const std::vector<size_t>& bad, Data secrets) {
  const size_t size = client.scheme.shared_secret_bytes;
  Data statuses(client.count);
  for (const size_t record : bad) {
    statuses[record] = CTRUGPU_BAD_INPUT;
    std::fill_n(&secrets[record * size], size, 0);
  }
  const std::string first = "record " + std::to_string(bad.front() + 1) + " ";
  call.statuses = client.statuses;
  REQUIRE(client.run(call) == CTRUGPU_PARTIAL);
  CHECK(last_error().find(first) != std::string::npos);
  CHECK(client.read(client.statuses) == statuses);
  CHECK((client.read(call.shared_secrets) == secrets));

  call.statuses = {};
  REQUIRE(client.run(call) == CTRUGPU_BAD_INPUT);
  CHECK(last_error().find(first) != std::string::npos);
  CHECK((client.read(call.shared_secrets) == Data(secrets.size())));
}

// Gives these records each of the 14 encodings of a point of low order.
const std::vector<size_t> kLowOrderRecords = {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 16, 17, 19};

void plant_low_order_points(const Client& client, const ctrugpu_buffer& buffer) {
  const std::vector<CurveBytes> points = low_order_points();
  for (size_t i = 0; i < points.size(); i++)
    set_point(record_in(client, buffer, kLowOrderRecords.at(i)), points[i]);
}

}  // namespace

TEST_CASE("a hybrid is its two parts, also for points that no honest side makes", "[backend][hybrids]") {
  for_each_hybrid(5, [](Client& client) {
    const auto record = [&](const ctrugpu_buffer& buffer, size_t i) { return record_in(client, buffer, i); };
    // Record 0 stays honest. The others have the top bit set, p + 9, a point on the twist, and all ones.
    const auto change_points = [&](const ctrugpu_buffer& buffer) {
      record(buffer, 1).back() |= 0x80;
      set_point(record(buffer, 2), curve_bytes("f6" + std::string(60, 'f') + "7f"));
      set_point(record(buffer, 3), {2});
      set_point(record(buffer, 4), curve_bytes(std::string(64, 'f')));
    };
    client.exchange();
    const Data public_keys = client.read(client.public_keys);
    change_points(client.ciphertexts);
    REQUIRE(client.run(client.call(CTRUGPU_DECAPS)) == CTRUGPU_OK);
    const Data ciphertexts = client.read(client.ciphertexts);
    change_points(client.public_keys);
    REQUIRE(client.run(client.seeded(CTRUGPU_ENCAPS)) == CTRUGPU_OK);

    const size_t key_size = client.scheme.public_key_bytes, size = client.scheme.ciphertext_bytes;
    for (size_t i = 0; i < client.count; i++) {
      CAPTURE(i);
      const ByParts parts(client.scheme.name, record(client.key_seeds, i));
      CHECK(std::ranges::equal(parts.public_key(), Bytes(public_keys).subspan(i * key_size, key_size)));
      CHECK(std::ranges::equal(parts.decaps(Bytes(ciphertexts).subspan(i * size, size)),
                               record(client.received, i)));
      CHECK((parts.encaps(record(client.encaps_seeds, i), curve_part(record(client.public_keys, i))) ==
             joined({record(client.ciphertexts, i), record(client.sent, i)})));
    }
  });
}

TEST_CASE("a public key with a point of low order fails alone", "[backend][hybrids]") {
  for_each_hybrid(20, [](Client& client) {
    client.exchange();
    const Data secrets = client.read(client.sent);
    plant_low_order_points(client, client.public_keys);
    require_failures(client, client.seeded(CTRUGPU_ENCAPS), kLowOrderRecords, secrets);

    ctrugpu_call check = client.call(CTRUGPU_CHECK_KEYS);
    check.secret_keys = {};
    CHECK(client.run(check) == CTRUGPU_BAD_INPUT);
    for (size_t i = 0; i < client.count; i++) {
      CHECK(client.scheme.key_tools->public_key_is_valid(record_in(client, client.public_keys, i).data()) ==
            (std::ranges::count(kLowOrderRecords, i) == 0));
    }

    // The first bad record is named, whichever half is bad.
    std::vector<size_t> bad = kLowOrderRecords;
    for (const size_t record : {9, 0}) {
      client.overwrite(client.public_keys, record, 0, 2);
      bad.insert(std::ranges::upper_bound(bad, record), record);
      require_failures(client, client.seeded(CTRUGPU_ENCAPS), bad, secrets);
    }

    ctrugpu_call one_key = client.seeded(CTRUGPU_ENCAPS);
    one_key.public_keys = {record_in(client, client.public_keys, 1).data(), client.scheme.public_key_bytes};
    bad.resize(client.count);
    std::iota(bad.begin(), bad.end(), 0);
    require_failures(client, one_key, bad, secrets);
  });
}

TEST_CASE("a ciphertext with a point of low order fails alone, whatever holds the keys",
          "[backend][hybrids]") {
  for_each_hybrid(20, [](Client& client) {
    client.exchange();
    plant_low_order_points(client, client.ciphertexts);
    require_failures(client, client.call(CTRUGPU_DECAPS), kLowOrderRecords, client.read(client.sent));
    CHECK(last_error().find("ciphertext") != std::string::npos);
    ctrugpu_call from_seeds = client.call(CTRUGPU_DECAPS);
    from_seeds.flags = CTRUGPU_FROM_SEEDS;
    from_seeds.secret_keys = {};
    from_seeds.seeds = client.key_seeds;
    require_failures(client, from_seeds, kLowOrderRecords, client.read(client.sent));

    ctrugpu_call encaps = client.seeded(CTRUGPU_ENCAPS);
    encaps.public_keys.size = client.scheme.public_key_bytes;
    REQUIRE(client.run(encaps) == CTRUGPU_OK);
    plant_low_order_points(client, client.ciphertexts);
    // A shared key is checked with record 0, whose bad ciphertext must not pass for a bad key.
    set_point(record_in(client, client.ciphertexts, 0), {});
    std::vector<size_t> bad = kLowOrderRecords;
    bad.insert(bad.begin(), 0);

    ctrugpu_call one_key = client.call(CTRUGPU_DECAPS);
    one_key.secret_keys.size = client.scheme.secret_key_bytes;
    ctrugpu_call one_seed = from_seeds;
    one_seed.seeds.size = client.scheme.key_seed_bytes;
    ctrugpu_call load = client.resident(CTRUGPU_LOAD_KEYS);  // into slot 0
    load.count = 1;
    load.public_keys = load.slots = {};
    load.secret_keys = one_key.secret_keys;
    REQUIRE(client.run(load) == CTRUGPU_OK);
    ctrugpu_call one_slot = client.resident(CTRUGPU_DECAPS);
    one_slot.slots.size = sizeof(u32);
    for (const ctrugpu_call& call : {one_key, one_seed, one_slot})
      require_failures(client, call, bad, client.read(client.sent));
  });
}

}  // namespace ctrugpu::test

// The HPKE working group's vectors, from the folder that CTRUGPU_VECTORS names.
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "app/seal/sealed_rows.hpp"
#include "app/text/encoding.hpp"
#include "engine/choice.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::test {
namespace {

std::vector<u8> bytes_in(const nlohmann::json& field) {
  const auto digits = field.get<std::string>();
  std::vector<u8> bytes(digits.size() / 2);
  REQUIRE(decode_hex(digits, bytes.data()));
  return bytes;
}

// The vectors have associated data and seal has none. That changes only the tag, which test_with_pyca.py
// checks.
void check_vector(const SchemeEntry& scheme, const nlohmann::json& vector) {
  Dispatcher dispatcher(scheme, "cpu");
  std::vector<u8> ciphertext(scheme.ciphertext_bytes);
  std::vector<u8> secret(scheme.shared_secret_bytes);
  const std::vector<u8> public_key = bytes_in(vector["pkRm"]);
  const std::vector<u8> seed = bytes_in(vector["ikmE"]);
  dispatcher.run(encaps_batch(scheme, public_key, Seeds::given(seed), ciphertext, secret));
  CHECK(ciphertext == bytes_in(vector["enc"]));

  hpke::Cipher cipher(seal::kem_id_of(scheme), vector["aead_id"].get<hpke::Aead>(), bytes_in(vector["info"]));
  const std::vector<u8> message = bytes_in(vector["encryptions"][0]["pt"]);
  const std::vector<u8> expected = bytes_in(vector["encryptions"][0]["ct"]);
  std::vector<u8> sealed(expected.size());
  cipher.seal(secret, message, sealed.data());
  CHECK(to_hex(Bytes(sealed).first(message.size())) == to_hex(Bytes(expected).first(message.size())));

  std::vector<u8> opened(message.size());
  CHECK(cipher.open(secret, sealed, opened.data()));
  CHECK(opened == message);
  CHECK_FALSE(cipher.open(secret, expected, opened.data()));
  CHECK(opened == std::vector<u8>(message.size()));
}

}  // namespace

TEST_CASE("sealing gives the working group's bytes") {
  const char* folder = std::getenv("CTRUGPU_VECTORS");
  std::ifstream file(std::string(folder == nullptr ? "" : folder) + "/ietf/hpke-pq.json");
  if (!file.is_open()) return skip("CTRUGPU_VECTORS does not name a folder with ietf/hpke-pq.json");
  int checked = 0;
  for (const nlohmann::json& vector : nlohmann::json::parse(file)) {
    for (const char* name : {"ml-kem-512", "ml-kem-768", "ml-kem-1024", "x-wing"}) {
      if (vector["kdf_id"] != 1 || vector["kem_id"] != seal::kem_id_of(find_scheme(name))) continue;
      check_vector(find_scheme(name), vector);
      checked++;
    }
  }
  CHECK(checked == 3);
}

}  // namespace ctrugpu::test

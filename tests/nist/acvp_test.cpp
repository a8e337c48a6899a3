// Vectors that are not part of the project, from the folder that CTRUGPU_VECTORS names.
#include <openssl/crypto.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/choice.hpp"
#include "scheme/ml_kem.hpp"
#include "tests/nist/subject.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::test {
namespace {

using Json = nlohmann::json;

// Null, and a skip, if the file is not there.
Json read_vectors(const std::string& name) {
  const char* folder = std::getenv("CTRUGPU_VECTORS");
  std::ifstream file;
  if (folder != nullptr && *folder != '\0') file.open(folder + ("/" + name));
  if (file.is_open()) return Json::parse(file);
  skip("CTRUGPU_VECTORS does not name a folder with " + name);
  return nullptr;
}

// These fields of every case, joined.
Data joined(const Json& cases, std::initializer_list<const char*> fields) {
  Data all;
  for (const Json& each : cases) {
    for (const char* field : fields) {
      const std::string hex = each.at(field);
      Data bytes(hex.size() / 2);
      REQUIRE(OPENSSL_hexstr2buf_ex(bytes.data(), bytes.size(), nullptr, hex.c_str(), '\0') == 1);
      append(all, bytes);
    }
  }
  return all;
}

void check_key_verdicts(const Scheme& scheme, Subject& subject, const Json& cases, bool secret) {
  for (const Json& each : cases) {
    INFO("case " << each.at("tcId").get<int>());
    const Data key = joined(Json::array({each}), {secret ? "dk" : "ek"});
    const auto use = [&] {
      if (secret) {
        subject.decaps(key, Data(scheme.ciphertext_bytes));
      } else {
        subject.encaps(key, Data(MlKem768::kEncapsSeedBytes));
      }
    };
    const bool valid = each.at("testPassed");
    if (key.size() == (secret ? scheme.secret_key_bytes : scheme.public_key_bytes)) {
      CHECK(refused_key(use) == (valid ? kAllKeysValid : 0));
    } else {
      CHECK_FALSE(valid);
      CHECK(error_of(use).kind() == ErrorKind::kUsage);
    }
  }
}

void check_group(const Scheme& scheme, Subject& subject, const std::string& function, const Json& cases) {
  INFO(function);
  if (function == "keyGen") {
    CHECK(subject.keygen(joined(cases, {"d", "z"})) ==
          Subject::Keys{joined(cases, {"ek"}), joined(cases, {"dk"})});
  } else if (function == "encapsulation") {
    CHECK(subject.encaps(joined(cases, {"ek"}), joined(cases, {"m"})) ==
          Subject::Sent{joined(cases, {"c"}), joined(cases, {"k"})});
  } else if (function == "decapsulation") {
    CHECK(subject.decaps(joined(cases, {"dk"}), joined(cases, {"c"})) == joined(cases, {"k"}));
  } else {
    REQUIRE((function == "encapsulationKeyCheck" || function == "decapsulationKeyCheck"));
    check_key_verdicts(scheme, subject, cases, function == "decapsulationKeyCheck");
  }
}

}  // namespace

TEST_CASE("ML-KEM passes NIST's ACVP files", "[vectors]") {
  const std::string mode = GENERATE("keyGen", "encapDecap");
  const Json file = read_vectors("acvp/ML-KEM-" + mode + "-FIPS203/internalProjection.json");
  if (file.is_null()) return;
  REQUIRE_FALSE(file.at("testGroups").empty());
  for (const Json& group : file.at("testGroups")) {
    const Scheme& scheme = find_scheme(group.at("parameterSet").get<std::string>());
    on_tested_backend(scheme, [&](Subject& subject) {
      check_group(scheme, subject, group.value("function", mode), group.at("tests"));
    });
  }
}

TEST_CASE("X-Wing passes the vectors of its draft", "[vectors]") {
  const Json cases = read_vectors("ietf/x-wing.json");
  if (cases.is_null()) return;
  REQUIRE_FALSE(cases.empty());
  on_tested_backend(find_scheme("x-wing"), [&](Subject& subject) {
    CHECK(subject.keygen(joined(cases, {"seed"})) ==
          Subject::Keys{joined(cases, {"pk"}), joined(cases, {"sk"})});
    CHECK(subject.encaps(joined(cases, {"pk"}), joined(cases, {"eseed"})) ==
          Subject::Sent{joined(cases, {"ct"}), joined(cases, {"ss"})});
    CHECK(subject.decaps(joined(cases, {"sk"}), joined(cases, {"ct"})) == joined(cases, {"ss"}));
  });
}

TEST_CASE("NTRU-HPS rejects as its designers' code does", "[vectors]") {
  const std::string name = GENERATE("ntru-hps-2048-509", "ntru-hps-2048-677");
  const Json file = read_vectors(name + "-reject.json");
  if (file.is_null()) return;
  const Json& cases = file.at("cases");
  REQUIRE_FALSE(cases.empty());
  const Data keys = Subject(find_scheme(name)).keygen(joined(cases, {"keygen_seed"})).secret_keys;
  on_tested_backend(find_scheme(name), [&](Subject& subject) {
    CHECK(subject.decaps(keys, joined(cases, {"ct"})) == joined(cases, {"ss"}));
  });
}

}  // namespace ctrugpu::test

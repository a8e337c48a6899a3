// Reads the ML-KEM and X-Wing keys and certificates of a PEM, base64 or DER file, one at a time.
#pragma once

#include <map>
#include <set>

#include "app/age/passphrase.hpp"
#include "app/records/asn1.hpp"
#include "app/text/pem.hpp"

namespace ctrugpu::files {

inline constexpr std::array<std::string_view, 4> kPkixLabels = {  // by PkixObject::Type
    "PUBLIC KEY", "PRIVATE KEY", "CERTIFICATE", "ENCRYPTED PRIVATE KEY"};

// A KEM cannot sign, so the issuers in a chain have other algorithms, and their certificates are skipped.
// Any other key of another algorithm is an error.
class PkixObjects {
 public:
  // `pem` is as for read_pkix(). Without a `passphrase`, encrypted keys are refused.
  PkixObjects(Input& input, std::unique_ptr<PemReader> pem, age::Passphrase* passphrase);

  // None at the end of the file. The first call returns an object or throws.
  std::optional<PkixObject> next();

  [[nodiscard]] bool is_binary() const { return !pem_ && !base64_; }
  // "NAME: place: expected ..., found ...", to be thrown.
  [[nodiscard]] Error fault(std::string_view place, std::string_view expected, std::string_view found) const;

 private:
  std::optional<PkixObject> next_of_any_algorithm();
  PkixObject read_block();
  std::optional<PkixObject> read_from_stream();
  PkixObject parsed(Bytes der, std::string place, std::string_view label = {});
  PkixObject decrypted(Bytes der, std::string_view place);
  void note_issuer(u64 name);
  [[nodiscard]] Error other_algorithm(const PkixObject& object) const;

  Input& input_;
  std::unique_ptr<PemReader> pem_;
  std::optional<Input> base64_;  // decoded, in place of pem_ if the text has no boundary lines
  age::Passphrase* passphrase_;
  double work_ = 0;  // the cost of the encrypted keys so far
  Buffer der_;
  bool started_ = false;
  std::set<u64> issuers_;
  // Certificates of other algorithms that are not yet known to have issued another, by subject.
  std::multimap<u64, PkixObject> unmatched_;
};

}  // namespace ctrugpu::files

#include "app/records/pkix_objects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/records/encrypted_key.hpp"

namespace ctrugpu::files {
namespace {

// Room for a certificate with the longest standard signature, SLH-DSA's 49,856 bytes.
constexpr size_t kMaxDerBytes = Input::kMaxLookAhead;
constexpr size_t kMaxUnmatched = 1000;
// The iterations allowed for all the encrypted keys of a file together. They take a few seconds.
constexpr double kMaxWork = 20e6;
constexpr std::string_view kWanted = "an ML-KEM or X-Wing key or certificate";

}  // namespace

PkixObjects::PkixObjects(Input& input, std::unique_ptr<PemReader> pem, age::Passphrase* passphrase)
    : input_(input), pem_(std::move(pem)), passphrase_(passphrase), der_(kMaxDerBytes + 1) {
  if (pem_ && pem_->label().empty()) base64_.emplace(std::move(pem_));
}

Error PkixObjects::fault(std::string_view place, std::string_view expected, std::string_view found) const {
  return input_.bad_input(fmt::format("{}: expected {}, found {}", place, expected, found));
}

Error PkixObjects::other_algorithm(const PkixObject& object) const {
  return fault(
      object.place, kWanted,
      fmt::format("a {} for another algorithm, {}",
                  object.type == PkixObject::Type::kCertificate ? "certificate" : "key", object.algorithm));
}

std::optional<PkixObject> PkixObjects::next() {
  while (std::optional<PkixObject> object = next_of_any_algorithm()) {
    const bool is_certificate = object->type == PkixObject::Type::kCertificate;
    if (is_certificate && (object->scheme != nullptr || issuers_.contains(object->subject))) {
      note_issuer(object->issuer);
      if (object->scheme == nullptr) continue;
    }
    if (object->scheme != nullptr) {
      if (object->flaw.empty()) return object;
      throw fault(object->place, fmt::format("an {} key", object->algorithm),
                  "a damaged one, with " + object->flaw);
    }
    if (!is_certificate || unmatched_.size() == kMaxUnmatched) throw other_algorithm(*object);
    const u64 subject = object->subject;
    unmatched_.emplace(subject, std::move(*object));
  }
  if (!unmatched_.empty()) throw other_algorithm(unmatched_.begin()->second);
  return std::nullopt;
}

void PkixObjects::note_issuer(u64 name) {
  issuers_.insert(name);
  while (const auto issuer = unmatched_.extract(name)) note_issuer(issuer.mapped().issuer);
}

std::optional<PkixObject> PkixObjects::next_of_any_algorithm() {
  if (!pem_) return read_from_stream();
  if (std::exchange(started_, true) && !pem_->next_block()) return std::nullopt;
  return read_block();
}

PkixObject PkixObjects::read_block() {
  const std::string place = fmt::format("line {}", pem_->lines().line_number());
  const auto* label = std::ranges::find(kPkixLabels, pem_->label());
  if (label == kPkixLabels.end()) throw fault(place, kWanted, "a block labelled " + pem_->label());
  const size_t size = pem_->read(der_.bytes());
  if (size > kMaxDerBytes)
    throw fault(place, fmt::format("at most {} bytes in a block", kMaxDerBytes), "more");
  return parsed(der_.bytes().first(size), place, *label);
}

std::optional<PkixObject> PkixObjects::read_from_stream() {
  Input& stream = base64_ ? *base64_ : input_;
  const Bytes start = sequence_size(stream.available()) ? stream.available() : stream.peek(kMaxDerBytes);
  // An editor may have added a line ending to the file.
  const auto is_line_ending = [](u8 byte) { return byte == '\r' || byte == '\n'; };
  if (stream.position() != 0 && start.size() <= 2 && std::ranges::all_of(start, is_line_ending))
    return std::nullopt;
  const std::string place =
      fmt::format("byte {}{}", stream.position() + 1, base64_ ? " of the decoded base64" : "");
  const std::optional<size_t> size = sequence_size(start);
  if (!size) {
    throw fault(place, fmt::format("{} of at most {} bytes", kWanted, kMaxDerBytes),
                "DER that is truncated or damaged");
  }
  stream.skip(*size);
  return parsed(start.first(*size), place);
}

PkixObject PkixObjects::parsed(Bytes der, std::string place, std::string_view label) {
  std::optional<PkixObject> object = parse_der(der);
  if (!object) {
    throw fault(place, kWanted, "DER that is damaged or holds something else, such as PKCS #7 or #12");
  }
  const std::string_view fitting = kPkixLabels[static_cast<size_t>(object->type)];
  if (!label.empty() && !label.ends_with(fitting))
    throw fault(place, fmt::format("the label {} on this data", fitting), label);
  if (object->type == PkixObject::Type::kEncryptedKey) object = decrypted(der, place);
  object->place = std::move(place);
  return std::move(*object);
}

PkixObject PkixObjects::decrypted(Bytes der, std::string_view place) {
  if (passphrase_ == nullptr)
    throw fault(place, "a public key", "an encrypted secret key; 'ctrugpu pubkey' gives its public half");
  const auto unsupported = [&] {
    return fault(place, "an encrypted key that libcrypto can open",
                 "an obsolete, damaged or too costly cipher or derivation; 'openssl pkcs8' may convert it");
  };
  const std::optional<double> work = work_to_decrypt(der);
  if (!work) throw unsupported();
  if (work_ += *work; work_ > kMaxWork) {
    throw fault(place,
                fmt::format("at most {:.0f} iterations for a file's encrypted keys together", kMaxWork),
                fmt::format("{:.0f}", work_));
  }
  DecryptedKey result;
  passphrase_->try_on(input_.name(), [&](Bytes passphrase) {
    result = decrypt_key(der, passphrase);
    if (!result.supported) throw unsupported();
    return result.key.has_value();
  });
  return std::move(result.key).value();
}

}  // namespace ctrugpu::files

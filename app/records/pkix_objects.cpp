#include "app/records/pkix_objects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "app/records/encrypted_key.hpp"

namespace ctrugpu::files {
namespace {

// Room for a certificate with the longest standard signature, SLH-DSA's 49,856 bytes.
constexpr size_t kMaxDerBytes = Input::kMostLookAhead;
constexpr size_t kMaxStrangers = 1000;
// For all the encrypted keys of a file. It takes some seconds.
constexpr double kMaxWork = 20e6;
constexpr std::string_view kWanted = "an ML-KEM key or certificate";

}  // namespace

PkixObjects::PkixObjects(Input& input, std::unique_ptr<PemReader> pem, age::Passphrase* passphrase)
    : input_(input), pem_(std::move(pem)), passphrase_(passphrase), der_(kMaxDerBytes + 1) {}

Error PkixObjects::fault(std::string_view place, std::string_view expected, std::string_view found) const {
  return input_.bad_input(fmt::format("{}: expected {}, found {}", place, expected, found));
}

Error PkixObjects::other_algorithm(const PlacedObject& object) const {
  return fault(
      object.place, kWanted,
      fmt::format("a {} for another algorithm, {}",
                  object.type == PkixObject::Type::kCertificate ? "certificate" : "key", object.algorithm));
}

std::optional<PlacedObject> PkixObjects::next() {
  while (std::optional<PlacedObject> object = next_of_any_algorithm()) {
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
    if (!is_certificate || strangers_.size() == kMaxStrangers) throw other_algorithm(*object);
    const u64 subject = object->subject;
    strangers_.emplace(subject, std::move(*object));
  }
  if (!strangers_.empty()) throw other_algorithm(strangers_.begin()->second);
  return std::nullopt;
}

void PkixObjects::note_issuer(u64 name) {
  issuers_.insert(name);
  while (const auto stranger = strangers_.extract(name)) note_issuer(stranger.mapped().issuer);
}

std::optional<PlacedObject> PkixObjects::next_of_any_algorithm() {
  if (!pem_ || pem_->label().empty()) return read_from_stream();
  if (std::exchange(started_, true) && !pem_->next_block()) return std::nullopt;
  return read_block();
}

PlacedObject PkixObjects::read_block() {
  const std::string place = fmt::format("line {}", pem_->lines().line_number());
  const auto* label = std::ranges::find(kPkixLabels, pem_->label());
  if (label == kPkixLabels.end()) throw fault(place, kWanted, "a block labelled " + pem_->label());
  const size_t size = pem_->read(der_.bytes());
  if (size > kMaxDerBytes)
    throw fault(place, fmt::format("at most {} bytes in a block", kMaxDerBytes), "more");
  return parsed(der_.bytes().first(size), place, *label);
}

std::optional<PlacedObject> PkixObjects::read_from_stream() {
  std::optional<size_t> size = sequence_size(unparsed_);
  if (!size) {
    if (!unparsed_.empty()) std::memmove(der_.data(), unparsed_.data(), unparsed_.size());
    const MutableBytes room = der_.bytes().first(kMaxDerBytes).subspan(unparsed_.size());
    unparsed_ = der_.bytes().first(unparsed_.size() + (pem_ ? pem_->read(room) : input_.read(room)));
    size = sequence_size(unparsed_);
  }
  // An editor may have ended the file with a line ending.
  const auto is_line_ending = [](u8 byte) { return byte == '\r' || byte == '\n'; };
  if (offset_ != 0 && unparsed_.size() <= 2 && std::ranges::all_of(unparsed_, is_line_ending))
    return std::nullopt;
  const std::string place = fmt::format("byte {}{}", offset_ + 1, pem_ ? " of the decoded base64" : "");
  if (!size) {
    throw fault(place, fmt::format("{} of at most {} bytes", kWanted, kMaxDerBytes),
                "DER that is truncated or damaged");
  }
  const Bytes der = unparsed_.first(*size);
  unparsed_ = unparsed_.subspan(*size);
  offset_ += *size;
  return parsed(der, place);
}

PlacedObject PkixObjects::parsed(Bytes der, std::string place, std::string_view label) {
  std::optional<PkixObject> object = parse_der(der);
  if (!object) {
    throw fault(place, kWanted, "DER that is damaged or holds something else, such as PKCS #7 or #12");
  }
  const std::string_view fitting = kPkixLabels[static_cast<size_t>(object->type)];
  if (!label.empty() && !label.ends_with(fitting))
    throw fault(place, fmt::format("the label {} on this data", fitting), label);
  if (object->type == PkixObject::Type::kEncryptedKey) object = decrypted(der, place);
  return {std::move(*object), std::move(place)};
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

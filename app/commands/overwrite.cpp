#include "app/commands/overwrite.hpp"

#include <algorithm>

#include "app/age/file.hpp"
#include "app/age/protected.hpp"
#include "app/records/asn1.hpp"
#include "app/records/formats.hpp"
#include "app/records/keys.hpp"
#include "app/tables/header.hpp"
#include "app/text/encoding.hpp"
#include "app/text/file_type.hpp"
#include "app/text/lines.hpp"

namespace ctrugpu::app {
namespace {

using files::Format;
using files::Kind;
using files::PkixObject;

enum class Holds : u8 { kNoSecretKey, kSecretKey, kSomethingLocked };

// Gives `otherwise` if the look finds bad input, which here only means that the file is something else.
template <class Answer, class Look>
Answer unless_malformed(Answer otherwise, const Look& look) {
  try {
    return look();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput) throw;
    return otherwise;
  }
}

// Looks only at the first record, because `start` may end in the middle of a later one.
bool starts_with_secret_key(Bytes start, Format format, const SchemeEntry& scheme) {
  if (scheme.secret_key_is_seed()) return false;  // any bytes would pass
  return unless_malformed(false, [&] {
    Input input("", start);
    const auto reader =
        files::open_records(input, {.kind = Kind::kSecretKey, .scheme = &scheme, .format = format});
    files::Block first;
    reader->read(first, 1);
    Dispatcher dispatcher(scheme, "cpu", {.threads = 1});
    check_keys(first, reader->description(), input, dispatcher);
    return true;
  });
}

// Hex and raw files do not say what they hold, but only a secret key opens a ciphertext made for its own
// public half. Nothing tells a bare seed from a shared secret.
bool starts_with_raw_secret_key(Input& input) {
  const Bytes start = input.peek(Input::kMaxLookAhead);
  return std::ranges::any_of(all_schemes(), [&](const SchemeEntry& scheme) {
    const size_t size = scheme.secret_key_bytes;
    return start.size() >= size && input.size().value_or(0) % size == 0 &&
           starts_with_secret_key(start.first(size), Format::kRaw, scheme);
  });
}

bool starts_with_hex_secret_key(Input& input) {
  const Bytes start = input.peek(Input::kMaxLookAhead);
  Input text("", start);
  LineReader lines(text);
  std::optional<std::string_view> first = lines.next();
  while (first && first->starts_with('#')) first = lines.next();
  if (!first || !all_hex(first->substr(0, 1))) return false;
  // The whole start is tried too, for a key that is wrapped over several lines.
  return std::ranges::any_of(all_schemes(), [&](const SchemeEntry& scheme) {
    return starts_with_secret_key(bytes_of(*first), Format::kHex, scheme) ||
           starts_with_secret_key(start, Format::kHex, scheme);
  });
}

bool holds_private_der(Source& source) {
  const Buffer buffer(Input::kMaxLookAhead);
  Bytes rest = buffer.bytes().first(source.read(buffer.bytes()));
  while (const std::optional<size_t> size = files::sequence_size(rest)) {
    const std::optional<PkixObject> object = files::parse_der(rest.first(*size));
    if (object &&
        (object->type == PkixObject::Type::kPrivateKey || object->type == PkixObject::Type::kEncryptedKey))
      return true;
    rest = rest.subspan(*size);
  }
  return false;
}

bool holds_secret_line(Input& input) {
  constexpr size_t kMinIdentityLength = 40;
  Input start(input.name(), input.peek(Input::kMaxLookAhead));
  LineReader lines(start);
  while (const std::optional<std::string_view> line = lines.next()) {
    const FileType type = recognise_line(*line);
    // A sentence may begin with the plugin's name, but an identity is one long word.
    if (type == FileType::kAgeIdentities && line->substr(0, line->find(' ')).size() >= kMinIdentityLength)
      return true;
    if (type != FileType::kPem) continue;
    if (line->find("PRIVATE KEY") != std::string_view::npos || line->ends_with("SECRET KEY-----"))
      return true;
  }
  return false;
}

// Recognises a secret key of any algorithm, and an age identity.
bool holds_secret_key(Input& input, FileType type) {
  if (type == FileType::kContainer)
    return files::read_container(input)->description().kind == Kind::kSecretKey;
  if (type == FileType::kDer) return holds_private_der(input);
  if (type == FileType::kOtherBinary) return starts_with_raw_secret_key(input);
  if (type == FileType::kAgeBinary) return false;
  const std::optional<tables::Header> header = tables::header_of(input, {});
  if ((header && header->column(tables::Field::kSecretKey)) || holds_secret_line(input)) return true;
  if (type == FileType::kOtherText) return starts_with_hex_secret_key(input);
  if (type != FileType::kBase64) return false;
  PemReader base64(input, /*has_boundaries=*/false);
  return holds_private_der(base64);
}

Holds look_at(Input& input) {
  return unless_malformed(Holds::kNoSecretKey, [&] {
    const FileType type = recognise(input);
    // Armour that cannot be read, as inside a letter, may be that of a protected key too.
    if (age::kind_of(type) == age::Kind::kEncrypted &&
        unless_malformed(true, [&] { return age::is_protected(input); }))
      return Holds::kSomethingLocked;
    return holds_secret_key(input, type) ? Holds::kSecretKey : Holds::kNoSecretKey;
  });
}

Holds look_inside(Input& input, Bytes passphrase) {
  const Holds outside = look_at(input);
  if (outside != Holds::kSomethingLocked || passphrase.empty()) return outside;
  return unless_malformed(Holds::kSomethingLocked, [&] {
    age::EncryptedFile file(input);
    if (!file.unlock_with(passphrase)) return Holds::kSomethingLocked;
    Input plaintext(file.plaintext());
    plaintext.available();  // a damaged file stays locked
    return look_at(plaintext);
  });
}

}  // namespace

Overwrite overwrite_if(bool force, const std::function<Bytes()>& new_passphrase) {
  Overwrite overwrite(force);
  overwrite.spare_secret_key = [new_passphrase](Input& old, Input* output) {
    const Holds found = look_inside(old, new_passphrase());
    if (found == Holds::kNoSecretKey) return;
    if (output != nullptr && look_inside(*output, new_passphrase()) != Holds::kNoSecretKey) return;
    throw Error(ErrorKind::kInputOutput,
                old.name() + ": already exists and " +
                    (found == Holds::kSecretKey ? "holds a secret key"
                                                : "may hold a secret key under its passphrase") +
                    ", which only another secret key may replace; if you mean to lose it, remove it first");
  };
  return overwrite;
}

}  // namespace ctrugpu::app

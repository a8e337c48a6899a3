#include "app/age/scrypt.hpp"

#include <fmt/format.h>

#include <charconv>

#include "app/text/encoding.hpp"
#include "base/random.hpp"

namespace ctrugpu::age {
namespace {

// Work factor w takes 2^w KiB, and time in proportion. Both limits are age's own: files are written with
// 256 MiB, and read with up to 4 GiB.
constexpr unsigned kUsualWork = 18;
constexpr unsigned kMaxWork = 22;

Aead cipher_for(Bytes passphrase, Bytes salt, unsigned work) {
  return Aead(scrypt(passphrase, joined({bytes_of("age-encryption.org/v1/scrypt"), salt}), work));
}

}  // namespace

Stanza wrap_under_passphrase(const FileKey& key, Bytes passphrase) {
  ScryptStanza::Salt salt{};
  fill_random(salt);
  std::array<u8, kSealedKeyBytes> sealed{};
  cipher_for(passphrase, salt, kUsualWork).seal({}, key, sealed.data());
  return Stanza(fmt::format("{} {} {}", kScryptLabel, to_base64(salt, Padding::kWithout), kUsualWork),
                sealed);
}

ScryptStanza::ScryptStanza(const Stanza& stanza) : sealed_(stanza.body) {
  stanza.require_wrapped_key(3, salt_);
  const std::string_view digits = stanza.arguments().back();
  if (digits.starts_with('0') || digits.find_first_not_of("0123456789") != std::string_view::npos)
    throw Error(ErrorKind::kBadInput, "expected a work factor in decimal, from 1, found other text");
  if (std::from_chars(digits.data(), digits.data() + digits.size(), work_).ec != std::errc{} ||
      work_ > kMaxWork) {
    throw Error(ErrorKind::kBadInput,
                fmt::format("expected a work factor of at most {}, which takes {} MiB, found {:.20}",
                            kMaxWork, 1U << (kMaxWork - 10), digits));
  }
}

std::optional<FileKey> ScryptStanza::unwrap(Bytes passphrase) const {
  FileKey key;
  if (!cipher_for(passphrase, salt_, work_).open({}, sealed_, key.data())) return std::nullopt;
  return key;
}

}  // namespace ctrugpu::age

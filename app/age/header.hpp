// Stanzas, which make up both a file's header and the plugin protocol, and the header itself.
#pragma once

#include <string_view>

#include "app/age/crypto.hpp"
#include "app/age/wiped_bytes.hpp"
#include "app/os/stream.hpp"

namespace ctrugpu::age {

inline constexpr std::string_view kVersionLine = "age-encryption.org/v1";

// These are the limits of age 1.3.
inline constexpr size_t kMaxStanzas = 1024;
inline constexpr size_t kMaxHeaderBytes = size_t{2} << 20;

using FileKey = Secret<std::array<u8, 16>>;
inline constexpr size_t kSealedKeyBytes = sizeof(FileKey) + Aead::kTagBytes;

struct Stanza {
  explicit Stanza(std::string_view words, Bytes data = {});

  // A stanza that was read has at least one argument. The views point into `line`.
  [[nodiscard]] std::vector<std::string_view> arguments() const;
  [[nodiscard]] WipedBytes text() const;
  // Decodes the second argument from base64 into `second`. Throws bad input if that fails, if the count of
  // arguments is wrong, or if the body is not the size of a sealed file key.
  void require_wrapped_key(size_t argument_count, MutableBytes second) const;

  WipedBytes line;  // the arguments, with a space between
  WipedBytes body;
};

// Accepts only what Stanza::text() writes, and never reads past the line or stanza that it returns.
class StanzaReader {
 public:
  // `what` is for messages, such as "header".
  StanzaReader(Source& source, std::string_view what, size_t max_bytes)
      : source_(source), what_(what), max_bytes_(max_bytes) {}

  // Reads a line, and drops its line feed.
  WipedBytes line();
  // Reads the rest of the stanza that begins with this line.
  Stanza stanza(const WipedBytes& first_line);
  [[nodiscard]] Error bad_line(std::string_view problem) const;

 private:
  Source& source_;
  std::string_view what_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  size_t lines_ = 0;
};

struct Header {
  static Header read(Source& source);

  // What `mac` should be.
  [[nodiscard]] Key mac_under(const FileKey& key) const;
  [[nodiscard]] WipedBytes text() const;

  std::vector<Stanza> stanzas;
  Key mac;
};

}  // namespace ctrugpu::age

// Stanzas, which make up both a file's header and the plugin protocol, and the header itself.
#pragma once

#include <string_view>

#include "app/age/crypto.hpp"
#include "app/age/wiped_bytes.hpp"
#include "app/os/stream.hpp"

namespace ctrugpu::age {

inline constexpr std::string_view kVersionLine = "age-encryption.org/v1";

// What age 1.3 accepts.
inline constexpr size_t kMaxStanzas = 1024;
inline constexpr size_t kMaxHeaderBytes = size_t{2} << 20;

using FileKey = Secret<std::array<u8, 16>>;
inline constexpr size_t kSealedKeyBytes = sizeof(FileKey) + Aead::kTagBytes;

struct Stanza {
  explicit Stanza(std::string_view words, Bytes data = {});

  // At least one, if it was read. They refer to `line`.
  [[nodiscard]] std::vector<std::string_view> arguments() const;
  [[nodiscard]] WipedBytes text() const;
  // Throws bad input unless it has so many arguments, of which the second fills `second` from base64, and a
  // sealed file key for its body.
  void require_wrapped_key(size_t argument_count, MutableBytes second) const;

  WipedBytes line;  // the arguments, with a space between
  WipedBytes body;
};

// Accepts only what Stanza::text() writes, and takes no byte beyond what it gives.
class StanzaReader {
 public:
  // `what` is for messages, such as "header".
  StanzaReader(Source& source, std::string_view what, size_t max_bytes)
      : source_(source), what_(what), max_bytes_(max_bytes) {}

  // Without its line feed.
  WipedBytes line();
  // The stanza that opens with that line.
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

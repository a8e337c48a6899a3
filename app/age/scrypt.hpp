// age's recipient type for passphrases.
#pragma once

#include "app/age/header.hpp"

namespace ctrugpu::age {

inline constexpr std::string_view kScryptLabel = "scrypt";

Stanza wrap_under_passphrase(const FileKey& key, Bytes passphrase);

// A parsed scrypt stanza.
class ScryptStanza {
 public:
  using Salt = std::array<u8, 16>;

  // Throws bad input if it is malformed, or demands too much work.
  explicit ScryptStanza(const Stanza& stanza);

  // None for a wrong passphrase.
  [[nodiscard]] std::optional<FileKey> unwrap(Bytes passphrase) const;

 private:
  Salt salt_{};
  unsigned work_ = 0;
  WipedBytes sealed_;
};

}  // namespace ctrugpu::age

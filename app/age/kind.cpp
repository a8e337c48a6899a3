#include "app/age/kind.hpp"

#include <array>

namespace ctrugpu::age {

std::optional<Kind> kind_of(FileType type) {
  if (type == FileType::kAgeRecipients) return Kind::kRecipient;
  if (type == FileType::kAgeIdentities) return Kind::kIdentity;
  if (type == FileType::kAgeBinary || type == FileType::kAgeArmor) return Kind::kEncrypted;
  return std::nullopt;
}

std::string_view kind_and_use(Kind kind) {
  constexpr std::array<std::string_view, 3> kTexts = {
      "an age recipient, which is for 'ctrugpu encrypt'",
      "an age identity, which is secret and for 'ctrugpu decrypt'; 'ctrugpu pubkey' gives its recipient",
      "an encrypted age file, which is for 'ctrugpu decrypt'"};
  return kTexts[static_cast<size_t>(kind)];
}

}  // namespace ctrugpu::age

// Tells age's files from record files, so that a command given the wrong sort can name the right one.
#pragma once

#include <optional>

#include "app/text/file_type.hpp"

namespace ctrugpu::age {

inline constexpr std::string_view kFormatName = "age-encryption.org/";
inline constexpr std::string_view kArmorBegin = "-----BEGIN AGE ENCRYPTED FILE-----";
inline constexpr std::string_view kConvertedToText =
    "a binary file was converted to text, as by PowerShell's > or a transfer in text mode; get the original, "
    "or "
    "encrypt again with --armor or -o";

enum class Kind : u8 { kRecipient, kIdentity, kEncrypted };

// None unless the type is one of age's.
std::optional<Kind> kind_of(FileType type);
inline std::optional<Kind> kind_of(std::string_view line) {
  return kind_of(recognise_line(line));
}
inline std::optional<Kind> kind_of(Input& input) {
  return kind_of(recognise(input));
}

// "an age recipient, which is for 'ctrugpu encrypt'".
std::string_view kind_and_use(Kind kind);

}  // namespace ctrugpu::age

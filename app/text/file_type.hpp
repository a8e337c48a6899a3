// Recognises an input by its content. docs/formats.md states the rules.
#pragma once

#include "app/os/input.hpp"

namespace ctrugpu {

enum class FileType : u8 {
  kContainer,
  kDer,
  kPem,
  kBase64,  // DER without PEM's boundary lines
  kAgeBinary,
  kAgeArmor,
  kAgeRecipients,
  kAgeIdentities,
  kOtherText,    // in a record file, hex
  kOtherBinary,  // in a record file, raw
};

// Looks at the first 64 KiB and leaves them unread. A damaged file usually keeps its type, so that its reader
// can say what is wrong. The input may be a raw secret key: the time taken reveals only the type.
FileType recognise(Input& input);

// The type of a text file that begins with this line, which may be a secret key.
FileType recognise_line(std::string_view line);

// Whether the input is text, in constant time. Leaves it unread.
bool is_text(Input& input);

}  // namespace ctrugpu

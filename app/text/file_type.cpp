#include "app/text/file_type.hpp"

#include <algorithm>
#include <array>

#include "app/text/encoding.hpp"
#include "app/text/pem.hpp"
#include "base/constant_time.hpp"

namespace ctrugpu {
namespace {

using namespace std::string_view_literals;

// In a pattern, '?' stands for any byte.
struct Signature {
  FileType type;
  std::string_view pattern;
  size_t min_offset = 0;
  size_t max_offset = 0;
};

// Random bytes match one of these less than once in 10^10 files.
constexpr std::array kBinarySignatures = {
    // The later offsets and the UTF-16 patterns find files that a text tool has converted.
    Signature{FileType::kContainer, "CTRU\r"sv, 0, 8}, Signature{FileType::kContainer, "CTRU\n\x1a"sv, 0, 8},
    Signature{FileType::kContainer, "\x89????\r\n\x1a?\0"sv},
    Signature{FileType::kContainer, "C\0T\0R\0U\0\r"sv, 0, 8},
    Signature{FileType::kAgeBinary, "a\0g\0e\0-\0e\0n\0c"sv, 0, 3},
    Signature{FileType::kAgeBinary, "age-encryption.org/"sv, 0, 3},
    // DER's outer SEQUENCE has a header of 2 to 4 bytes, and these follow it.
    Signature{FileType::kDer, "\x02\x01\0\x30?\x06"sv, 2, 4},     // PKCS #8
    Signature{FileType::kDer, "\x02\x01\x01\x30?\x06"sv, 2, 4},   // PKCS #8 with a public key
    Signature{FileType::kDer, "\x30?\x06\x09\x60\x86"sv, 2, 4},   // a public key for one of NIST's algorithms
    Signature{FileType::kDer, "\x30?\x06\x0b\x2b\x06"sv, 2, 4},   // a public key for X-Wing
    Signature{FileType::kDer, "\x30?\x06?\x2a\x86\x48"sv, 2, 4},  // an encrypted key, or RSA's or a curve's
    Signature{FileType::kDer, "\x30\x81?\x06\x09\x2a\x86"sv, 3, 4},  // an encrypted key with a long salt
    Signature{FileType::kDer, "\xa0\x03\x02\x01\x02"sv, 6, 8},       // X.509 version 3, in a second SEQUENCE
    Signature{FileType::kDer, "\x30\x82??\x30\x82??\x02"sv},         // X.509 version 1
};

// Compares every byte, whatever their values. Bits that are set in `ignored` may differ.
bool matches(Bytes bytes, size_t offset, std::string_view pattern, u32 ignored = 0) {
  if (bytes.size() < offset + pattern.size()) return false;
  u32 differences = 0;
  for (size_t i = 0; i < pattern.size(); i++) {
    if (pattern[i] != '?') differences |= bytes[offset + i] ^ static_cast<u8>(pattern[i]);
  }
  return declassify(mask_if_nonzero(differences & ~ignored)) == 0;  // A file's type is public.
}

// All ones if low <= byte <= high.
u32 mask_between(u8 byte, i32 low, i32 high) {
  return mask_if_negative((low - 1 - byte) & (byte - high - 1));
}

FileType recognise_binary(Bytes start) {
  for (const auto& [type, pattern, min_offset, max_offset] : kBinarySignatures) {
    for (size_t offset = min_offset; offset <= max_offset; offset++) {
      if (matches(start, offset, pattern)) return type;
    }
  }
  return FileType::kOtherBinary;
}

}  // namespace

// Comments may be in any encoding, so this asks only for no control characters and for one run of ASCII, as
// any key in text has. A run ignores zero bytes, which are half of UTF-16, and the bytes of a no-break space.
bool is_text(Input& input) {
  const Bytes start = input.peek(Input::kMaxLookAhead);
  const auto min_run = static_cast<i32>(std::min<size_t>(start.size(), 32));
  u32 has_control = 0;
  u32 has_run = 0;
  u32 run = 0;
  for (const u8 byte : start) {
    // Text may hold the bell, backspace, white space, DOS's end mark and the escape that starts a colour.
    const u32 control =
        mask_between(byte, 1, 0x1f) & ~mask_between(byte, '\a', '\r') & ~mask_between(byte, 0x1a, 0x1b);
    has_control |= control;
    const u32 counts = mask_if_nonzero(byte) & mask_if_nonzero(byte ^ 0xc2) & mask_if_nonzero(byte ^ 0xa0);
    run = select(counts, (run + 1) & ~control & mask_between(byte, 0, 0x7f), run);
    has_run |= ~mask_if_negative(static_cast<i32>(run) - min_run);
  }
  // In UTF-16, the bytes of other characters can have any value.
  if (matches(start, 0, "\xff\xfe") || matches(start, 0, "\xfe\xff")) has_control = 0;
  return declassify(has_run & ~has_control) != 0;  // A file's type is public.
}

FileType recognise_line(std::string_view line) {
  const auto starts_with = [&](std::string_view word) { return matches(bytes_of(line), 0, word, 'a' - 'A'); };
  if (starts_with("age1")) return FileType::kAgeRecipients;
  if (starts_with("AGE-SECRET-KEY-") || starts_with("AGE-PLUGIN-")) return FileType::kAgeIdentities;
  if (starts_with("age-encryption.org/")) return FileType::kAgeBinary;
  if (starts_with("-----BEGIN AGE ENCRYPTED FILE-----")) return FileType::kAgeArmor;
  if (starts_with(kPemBegin)) return FileType::kPem;
  return line.starts_with('M') ? FileType::kBase64 : FileType::kOtherText;  // DER's base64 starts with M.
}

FileType recognise(Input& input) {
  Input start(input.name(), input.peek(Input::kMaxLookAhead));
  if (!is_text(start)) return recognise_binary(start.available());
  std::optional<FileType> first;
  LineReader lines(start);
  while (const std::optional<std::string_view> line = lines.next()) {
    if (line->starts_with('#')) continue;
    // Any text may come before a PEM block.
    if (const size_t at = line->find(kPemBegin); at != std::string_view::npos)
      return recognise_line(line->substr(at));
    if (!first) first = recognise_line(*line);
  }
  return first.value_or(FileType::kOtherText);
}

}  // namespace ctrugpu

// Hex and base64. Secrets pass through here, so no branch or address depends on a digit's value.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/types.hpp"

namespace ctrugpu {

// Writes two lower-case digits a byte.
void encode_hex(Bytes bytes, u8* digits);

// Writes a byte for each two digits of either case. False for an odd count or any other character.
[[nodiscard]] bool decode_hex(std::string_view digits, u8* bytes);

// Whether every character is a hex digit.
bool all_hex(std::string_view text);

// Whether the text ends with padding, or over a quarter of it is not hex digits. Hex with a slip in it is
// neither.
bool resembles_base64(std::string_view text);

// RFC 4648's standard alphabet, with or without '=' at the end.
enum class Padding : u8 { kWith, kWithout };

constexpr size_t base64_size(size_t bytes, Padding padding) {
  return padding == Padding::kWith ? ceil_div(bytes, 3) * 4 : ceil_div(bytes * 4, 3);
}

// Writes base64_size() digits.
void encode_base64(Bytes bytes, u8* digits, Padding padding);

// Writes at most digits.size() * 3 / 4 bytes and gives their number. Accepts only what encode_base64 writes:
// no white space, and no stray bits in the last digit.
[[nodiscard]] std::optional<size_t> decode_base64(std::string_view digits, u8* bytes, Padding padding);

// For public data, since a string is not wiped.
std::string to_hex(Bytes bytes);
std::string to_base64(Bytes bytes, Padding padding);

}  // namespace ctrugpu

#include "app/text/encoding.hpp"

#include <algorithm>
#include <array>

#include "base/buffer.hpp"
#include "base/constant_time.hpp"

namespace ctrugpu {
namespace {

// All arithmetic is on single bytes, so that the loops below vectorise.

// 0xff if value > limit, else 0. Both are below 128.
u8 mask_above(u8 value, u8 limit) {
  return static_cast<u8>(static_cast<i8>(limit - value) >> 7);
}

// 0xff if low <= c <= high, else 0, for any c. 0 < low <= high < 128.
u8 mask_within(u8 c, u8 low, u8 high) {
  return static_cast<u8>(static_cast<i8>((low - 1 - c) & (c - high - 1) & ~c) >> 7);
}

// Adding 6 sets bit 4 just for the letters. It is an argument, since clang turns a known 6 into a branch.
u8 hex_digit(u8 value, u8 six) {
  const auto letter = static_cast<u8>(static_cast<u8>(value + six) >> 4);
  return static_cast<u8>('0' + value + letter * ('a' - '0' - 10));
}

// Both kinds of digit decode to 0xff where they are invalid.
constexpr u8 kInvalidBit = 0x80;

u8 hex_value(u8 c) {
  const auto lower = static_cast<u8>(c | 0x20);
  const u8 decimal = mask_within(c, '0', '9');
  const u8 letter = mask_within(lower, 'a', 'f');
  return static_cast<u8>((decimal & (c - '0')) | (letter & (lower - 'a' + 10)) | ~(decimal | letter));
}

u8 base64_digit(u8 value) {
  return static_cast<u8>(
      'A' + value + (mask_above(value, 25) & ('a' - 'Z' - 1)) + (mask_above(value, 51) & ('0' - 'z' - 1)) +
      (mask_above(value, 61) & ('+' - '9' - 1)) + (mask_above(value, 62) & ('/' - '+' - 1)));
}

u8 base64_value(u8 c) {
  const int value_plus_one = (mask_within(c, 'A', 'Z') & (c - 'A' + 1)) |
                             (mask_within(c, 'a', 'z') & (c - 'a' + 27)) |
                             (mask_within(c, '0', '9') & (c - '0' + 53)) | (mask_within(c, '+', '+') & 63) |
                             (mask_within(c, '/', '/') & 64);
  return static_cast<u8>(value_plus_one - 1);
}

void encode_groups(const u8* bytes, size_t groups, u8* digits) {
  for (size_t i = 0; i < groups; i++) {
    const u32 bits = u32{bytes[3 * i]} << 16 | u32{bytes[3 * i + 1]} << 8 | bytes[3 * i + 2];
    for (size_t j = 0; j < 4; j++) digits[4 * i + j] = static_cast<u8>(bits >> (18 - 6 * j) & 63);
  }
  for (size_t i = 0; i < 4 * groups; i++) digits[i] = base64_digit(digits[i]);
}

// Gives the OR of all the digits' values.
u8 decode_groups(const u8* digits, size_t groups, u8* bytes) {
  constexpr size_t kGroupsAtOnce = 16;
  Secret<std::array<u8, 4 * kGroupsAtOnce>> values;
  u8 seen = 0;
  for (size_t start = 0; start < groups; start += kGroupsAtOnce) {
    const size_t count = std::min(groups - start, kGroupsAtOnce);
    for (size_t i = 0; i < 4 * count; i++) {
      values[i] = base64_value(digits[4 * start + i]);
      seen |= values[i];
    }
    for (size_t i = 0; i < count; i++) {
      u32 bits = 0;
      for (size_t j = 0; j < 4; j++) bits = bits << 6 | values[4 * i + j];
      for (size_t j = 0; j < 3; j++) bytes[3 * (start + i) + j] = static_cast<u8>(bits >> (16 - 8 * j));
    }
  }
  return seen;
}

// Safe to reveal: the user is told whether text is well formed, and its padding follows from its length.
bool reveal(u32 bits) {
  return declassify(mask_if_nonzero(bits)) != 0;
}

}  // namespace

void encode_hex(Bytes bytes, u8* digits) {
  const auto six = static_cast<u8>(value_barrier(6));
  for (size_t i = 0; i < bytes.size(); i++) {
    const u8 byte = bytes[i];
    digits[2 * i] = hex_digit(byte >> 4, six);
    digits[2 * i + 1] = hex_digit(byte & 15, six);
  }
}

bool decode_hex(std::string_view digits, u8* bytes) {
  if (digits.size() % 2 != 0) return false;
  const Bytes from = bytes_of(digits);
  u8 seen = 0;
  for (size_t i = 0; i < from.size() / 2; i++) {
    const u8 high = hex_value(from[2 * i]);
    const u8 low = hex_value(from[2 * i + 1]);
    seen |= high | low;
    bytes[i] = static_cast<u8>(high << 4 | low);
  }
  return !reveal(seen & kInvalidBit);
}

bool all_hex(std::string_view text) {
  u8 seen = 0;
  for (const u8 c : bytes_of(text)) seen |= hex_value(c);
  return !reveal(seen & kInvalidBit);
}

bool resembles_base64(std::string_view text) {
  if (text.empty()) return false;
  i32 others = 0;
  for (const u8 c : bytes_of(text)) others += hex_value(c) >> 7;
  return reveal(mask_if_negative(static_cast<i32>(text.size() / 4) - others) |
                mask_within(bytes_of(text).back(), '=', '='));
}

void encode_base64(Bytes bytes, u8* digits, Padding padding) {
  const size_t groups = bytes.size() / 3;
  encode_groups(bytes.data(), groups, digits);
  const Bytes rest = bytes.last(bytes.size() % 3);
  if (rest.empty()) return;
  Secret<std::array<u8, 3>> last;
  Secret<std::array<u8, 4>> last_digits;
  std::copy_n(rest.data(), rest.size(), last.data());
  encode_groups(last.data(), 1, last_digits.data());
  u8* end = std::copy_n(last_digits.begin(), rest.size() + 1, digits + 4 * groups);
  if (padding == Padding::kWith) std::fill_n(end, 3 - rest.size(), '=');
}

std::optional<size_t> decode_base64(std::string_view digits, u8* bytes, Padding padding) {
  Bytes from = bytes_of(digits);
  if (padding == Padding::kWith) {
    if (from.size() % 4 != 0) return std::nullopt;
    for (int i = 0; i < 2 && !from.empty() && reveal(mask_within(from.back(), '=', '=')); i++) {
      from = from.first(from.size() - 1);
    }
  }
  const size_t groups = from.size() / 4;
  const Bytes rest = from.last(from.size() % 4);
  if (rest.size() == 1) return std::nullopt;
  u32 faults = decode_groups(from.data(), groups, bytes) & kInvalidBit;
  if (!rest.empty()) {
    Secret<std::array<u8, 4>> last_digits;
    Secret<std::array<u8, 3>> last;
    last_digits.fill('A');
    std::copy_n(rest.data(), rest.size(), last_digits.data());
    faults |= decode_groups(last_digits.data(), 1, last.data()) & kInvalidBit;
    faults |= last[rest.size() - 1];  // the stray bits
    std::copy_n(last.begin(), rest.size() - 1, bytes + 3 * groups);
  }
  if (reveal(faults)) return std::nullopt;
  return from.size() * 3 / 4;
}

std::string to_hex(Bytes bytes) {
  std::string text(2 * bytes.size(), '\0');
  encode_hex(bytes, reinterpret_cast<u8*>(text.data()));
  return text;
}

std::string to_base64(Bytes bytes, Padding padding) {
  std::string text(base64_size(bytes.size(), padding), '\0');
  encode_base64(bytes, reinterpret_cast<u8*>(text.data()), padding);
  return text;
}

}  // namespace ctrugpu

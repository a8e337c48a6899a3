#include "app/age/bech32.hpp"

#include <algorithm>
#include <array>

#include "app/text/encoding.hpp"
#include "base/constant_time.hpp"

namespace ctrugpu::age {
namespace {

constexpr std::string_view kAlphabet = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
constexpr unsigned kDigitBits = 5;
constexpr u32 kDigitMask = (1U << kDigitBits) - 1;
constexpr size_t kCheckDigits = 6;
constexpr u32 kCaseBit = 'a' - 'A';

// All ones if c is one of the 26 letters from `a`.
u32 mask_if_letter(u8 c, char a) {
  return ~mask_if_negative(c - a) & mask_if_negative(c - a - 26);
}

u8 lowered(u8 c) {
  return static_cast<u8>(c | (mask_if_letter(c, 'A') & kCaseBit));
}

// A table of bytes as one word for each bit. It is read with shifts, so no address depends on the index.
template <size_t Bits>
class BitTable {
 public:
  constexpr void set(u32 index, u32 value) {
    for (size_t bit = 0; bit < Bits; bit++) words_[bit] |= u64{value >> bit & 1} << index;
  }
  // index < 64. Without the barrier clang tests the bit, which Valgrind takes for an access to memory.
  u32 operator[](u32 index) const {
    u32 value = 0;
    for (size_t bit = 0; bit < Bits; bit++)
      value |= (value_barrier(static_cast<u32>(words_[bit] >> index)) & 1) << bit;
    return value;
  }

 private:
  std::array<u64, Bits> words_{};
};

// Gives each numeral and lower-case letter its own index.
constexpr u32 index_of(u8 c) {
  return (c & 0x1f) | (c & 0x40) >> 1;
}

struct Tables {
  BitTable<7> digits;
  BitTable<kDigitBits> values;
};

constexpr Tables kTables = [] {
  Tables tables;
  for (u32 value = 0; value < kAlphabet.size(); value++) {
    tables.digits.set(value, kAlphabet[value]);
    tables.values.set(index_of(kAlphabet[value]), value);
  }
  return tables;
}();

u8 digit_for(u32 value, bool upper) {
  const auto digit = static_cast<u8>(kTables.digits[value]);
  return upper ? static_cast<u8>(digit & ~(mask_if_letter(digit, 'a') & kCaseBit)) : digit;
}

// The result is above kDigitMask if the character is not a Bech32 digit.
u32 value_of(u8 digit) {
  const u8 lower = lowered(digit);
  const u32 value = kTables.values[index_of(lower)];
  return value | (mask_if_nonzero(kTables.digits[value] ^ lower) & (kDigitMask + 1));
}

class Checksum {
 public:
  explicit Checksum(std::string_view prefix) {
    for (const char c : prefix) add(lowered(c) >> kDigitBits);
    add(0);
    for (const char c : prefix) add(lowered(c) & kDigitMask);
  }

  void add(u32 value) {
    constexpr std::array<u32, kDigitBits> kGenerator = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                                        0x2a1462b3};
    constexpr unsigned kKeptBits = (kCheckDigits - 1) * kDigitBits;
    const u32 top = state_ >> kKeptBits;
    state_ = (state_ & ((1U << kKeptBits) - 1)) << kDigitBits ^ value;
    for (unsigned i = 0; i < kDigitBits; i++) state_ ^= kGenerator[i] & mask_if_nonzero(top >> i & 1);
  }

  // After a valid string this is zero. After data and six zeros it is the check digits.
  [[nodiscard]] u32 residue() const { return state_ ^ 1; }

 private:
  u32 state_ = 1;
};

}  // namespace

WipedBytes encode_bech32(std::string_view prefix, Bytes data) {
  const bool upper = prefix.front() >= 'A' && prefix.front() <= 'Z';
  WipedBytes text = joined({bytes_of(prefix), bytes_of("1")});
  Checksum checksum(prefix);
  for (size_t bit = 0; bit < 8 * data.size(); bit += kDigitBits) {
    const size_t at = bit / 8;
    const u32 pair = u32{data[at]} << 8 | (at + 1 < data.size() ? data[at + 1] : 0);
    const u32 value = pair >> (16 - kDigitBits - bit % 8) & kDigitMask;
    checksum.add(value);
    text.push_back(digit_for(value, upper));
  }
  for (size_t i = 0; i < kCheckDigits; i++) checksum.add(0);
  for (size_t i = kCheckDigits; i-- > 0;) {
    text.push_back(digit_for(checksum.residue() >> (kDigitBits * i) & kDigitMask, upper));
  }
  return text;
}

bool has_bech32_prefix(std::string_view text, std::string_view prefix) {
  return text.size() > prefix.size() &&
         std::ranges::equal(text.substr(0, prefix.size()), prefix, {}, lowered, lowered) &&
         text[prefix.size()] == '1';
}

std::optional<WipedBytes> decode_bech32(std::string_view prefix, std::string_view text) {
  if (!has_bech32_prefix(text, prefix) || text.size() <= prefix.size() + kCheckDigits) return std::nullopt;
  u32 upper = 0;
  u32 lower = 0;
  for (const char c : text) {
    upper |= mask_if_letter(c, 'A');
    lower |= mask_if_letter(c, 'a');
  }
  u32 faults = upper & lower;

  const std::string_view digits = text.substr(prefix.size() + 1);
  Checksum checksum(prefix);
  WipedBytes data;
  u32 pending = 0;
  unsigned pending_bits = 0;
  for (size_t i = 0; i < digits.size(); i++) {
    const u32 value = value_of(digits[i]);
    faults |= value >> kDigitBits;
    checksum.add(value & kDigitMask);
    if (i + kCheckDigits >= digits.size()) continue;
    pending = pending << kDigitBits | value;
    pending_bits += kDigitBits;
    if (pending_bits >= 8) data.push_back(static_cast<u8>(pending >> (pending_bits -= 8)));
  }
  faults |= checksum.residue() | (pending & ((1U << pending_bits) - 1));
  // Whether a key is well formed is public, since the user is told.
  if (pending_bits >= kDigitBits || declassify(mask_if_nonzero(faults)) != 0) return std::nullopt;
  return data;
}

}  // namespace ctrugpu::age

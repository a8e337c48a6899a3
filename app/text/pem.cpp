#include "app/text/pem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/constant_time.hpp"

namespace ctrugpu {
namespace {

constexpr std::string_view kDashes = "-----";
constexpr std::string_view kEnd = "-----END ";
constexpr std::string_view kBoundaryForm =
    "-----BEGIN LABEL----- on a line of its own, with plain hyphens and spaces";
constexpr size_t kMaxLabelLength = 64;
constexpr size_t kGroupDigits = 4;

std::string boundary(std::string_view start, std::string_view label) {
  return fmt::format("{}{}{}", start, label, kDashes);
}

std::optional<std::string_view> label_in(std::string_view begin_line) {
  std::string_view label = begin_line.substr(kPemBegin.size());
  if (!begin_line.starts_with(kPemBegin) || !label.ends_with(kDashes)) return std::nullopt;
  label.remove_suffix(kDashes.size());
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (label.empty() || label.size() > kMaxLabelLength || !std::ranges::all_of(label, is_printable))
    return std::nullopt;
  return label;
}

// The longest run of base64 digits. They may be a secret, so this branches only on where runs end.
std::string_view longest_digits(std::string_view line) {
  std::string_view longest;
  size_t start = 0;
  for (size_t i = 0; i <= line.size(); i++) {
    const u32 c = i < line.size() ? static_cast<u8>(line[i]) : 0;
    const u32 is_digit = u32{(c | ' ') - 'a' < 26} | u32{c - '/' < 11} | u32{c == '+'};
    if (value_barrier(is_digit) != 0) continue;
    if (i - start > longest.size()) longest = line.substr(start, i - start);
    start = i + 1;
  }
  return longest;
}

}  // namespace

PemReader::PemReader(Input& input, bool has_boundaries)
    : lines_(input),
      digits_(LineReader::kMaxLineLength + kGroupDigits),
      decoded_(LineReader::kMaxLineLength),
      in_block_(!has_boundaries) {}

bool PemReader::next_block() {
  constexpr size_t kMaxWordLength = 39;
  constexpr size_t kMaxMailSignatureDigits = 799;
  size_t stray_digits = 0;  // in consecutive lines
  while (const std::optional<std::string_view> line = lines_.next()) {
    if (line->find(kPemBegin) == std::string_view::npos) {
      // Skipping a key that has lost its BEGIN line would pair the later keys with the wrong records.
      if (line->starts_with(kEnd))
        throw lines_.bad_line("expected a BEGIN line before this END line, found none");
      const std::string_view digits = longest_digits(*line);
      const bool is_data = digits.size() > kMaxWordLength && !digits.starts_with("age1");
      // In base64, DER of 80 bytes or more starts with MF to MI, an X-Wing secret key with MDQC, and a
      // container with iUNU.
      const bool starts_key = is_data && stray_digits == 0 &&
                              ((digits[0] == 'M' && digits[1] >= 'F' && digits[1] <= 'I') ||
                               digits.starts_with("MDQC") || digits.starts_with("iUNU"));
      stray_digits = is_data ? stray_digits + digits.size() : 0;
      if (!starts_key && stray_digits <= kMaxMailSignatureDigits) continue;
      throw lines_.bad_line(
          fmt::format("these digits look like a key; expected {} before them", kBoundaryForm));
    }
    const std::optional<std::string_view> label = label_in(*line);
    if (!label) throw lines_.bad_line(fmt::format("expected {}, found other text", kBoundaryForm));
    label_ = *label;
    padded_ = false;
    in_block_ = true;
    return true;
  }
  return false;
}

Bytes PemReader::next_piece() {
  const bool marked = !label_.empty();
  while (in_block_) {
    const std::optional<std::string_view> line = lines_.next();
    if (!line && marked)
      throw bad_input(
          fmt::format("truncated: expected {}, found the end of the file", boundary(kEnd, label_)));
    if (!line || (marked && (line->starts_with('-') || padded_))) {
      if (line && *line != boundary(kEnd, label_))
        throw lines_.bad_line(fmt::format("expected {}, found other text", boundary(kEnd, label_)));
      if (carried_ != 0)
        throw lines_.bad_line("damaged: expected base64 in groups of 4 digits, found some missing");
      in_block_ = false;
    } else if (marked || !line->starts_with('#')) {
      if (const Bytes bytes = decode_line(*line); !bytes.empty()) return bytes;
    }
  }
  return {};
}

Bytes PemReader::decode_line(std::string_view line) {
  std::memcpy(digits_.data() + carried_, line.data(), line.size());
  const size_t total = carried_ + line.size();
  carried_ = total % kGroupDigits;
  const size_t whole = total - carried_;
  const auto size = decode_base64(text_of(digits_.bytes().first(whole)), decoded_.data(), Padding::kWith);
  if (!size) throw lines_.bad_line("damaged: expected base64, found other text");
  std::memmove(digits_.data(), digits_.data() + whole, carried_);
  padded_ = *size % 3 != 0;
  return decoded_.bytes().first(*size);
}

void PemWriter::begin_block(std::string_view label) {
  label_ = label;
  text_.add_line(boundary(kPemBegin, label_));
}

void PemWriter::write_parts(std::span<const Bytes> parts) {
  for (Bytes part : parts) {
    while (!part.empty()) {
      const size_t size = std::min(part.size(), kRunBytes - held_size_);
      std::memcpy(&held_[held_size_], part.data(), size);
      part = part.subspan(size);
      held_size_ += size;
      if (held_size_ == kRunBytes) write_held();
    }
  }
}

void PemWriter::write_held() {
  constexpr size_t kColumns = base64_size(kLineBytes, Padding::kWith);
  const Bytes bytes = Bytes(held_).first(std::exchange(held_size_, 0));
  encode_base64(bytes, digits_.data(), Padding::kWith);
  const std::string_view digits = text_of(Bytes(digits_).first(base64_size(bytes.size(), Padding::kWith)));
  for (size_t start = 0; start < digits.size(); start += kColumns)
    text_.add_line(digits.substr(start, kColumns));
}

void PemWriter::end_block() {
  write_held();
  text_.add_line(boundary(kEnd, label_));
  label_.clear();
}

void PemWriter::finish() {
  if (!label_.empty()) end_block();
  text_.finish();
}

}  // namespace ctrugpu

#include "app/text/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ctrugpu {
namespace {

constexpr u8 kFirstBeyondAscii = 0x80;

bool is_blank(char c) {
  return static_cast<u8>(c) <= ' ';
}

std::string_view trimmed(std::string_view line) {
  // A byte-order mark, a no-break space and a zero-width space.
  constexpr std::array<std::string_view, 3> kInvisible = {"\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b"};
  for (size_t before = 0; before != line.size();) {
    before = line.size();
    while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
    while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
    if (line.empty() || static_cast<u8>(line.front() | line.back()) < kFirstBeyondAscii) break;
    for (const std::string_view mark : kInvisible) {
      if (line.starts_with(mark)) line.remove_prefix(mark.size());
      if (line.ends_with(mark)) line.remove_suffix(mark.size());
    }
  }
  return line;
}

}  // namespace

LineReader::LineReader(Input& input) : input_(input), text_(input), line_(kMaxLineLength) {}

std::optional<std::string_view> LineReader::next() {
  while (last_ending_ != 0) {
    length_ = 0;
    line_number_++;
    const char ending = take_line();
    if (last_ending_ == '\r' && ending == '\n' && length_ == 0) line_number_--;  // the rest of a CRLF
    last_ending_ = ending;
    const std::string_view line = trimmed(text_of(line_.bytes().first(length_)));
    if (line.size() > 1 && line[1] == '\0')
      throw bad_line("expected UTF-8, or UTF-16 with a byte-order mark, found a zero byte; save it as UTF-8");
    if (!line.empty()) return line;
  }
  return std::nullopt;
}

Error LineReader::bad_line(std::string_view problem) const {
  return input_.bad_input(fmt::format("line {}: {}", line_number_, problem));
}

char LineReader::take_line() {
  for (std::string_view arrived; !(arrived = text_of(text_->available())).empty();) {
    std::string_view text = arrived.substr(0, arrived.find('\n'));
    text = text.substr(0, text.find('\r'));
    append(bytes_of(text));
    text_->skip(std::min(text.size() + 1, arrived.size()));
    if (text.size() < arrived.size()) return arrived[text.size()];
  }
  return 0;
}

void LineReader::append(Bytes text) {
  if (text.size() > kMaxLineLength - length_) {
    throw bad_line(fmt::format("expected at most {} characters in a line, found more", kMaxLineLength));
  }
  std::ranges::copy(text, line_.data() + length_);
  length_ += text.size();
}

u8* LineWriter::add_line(size_t length) {
  if (length >= buffer_.size() - used_) flush();
  u8* line = buffer_.data() + used_;
  line[length] = '\n';
  used_ += length + 1;
  return line;
}

void LineWriter::add_line(std::string_view text) {
  std::memcpy(add_line(text.size()), text.data(), text.size());  // std::ranges::copy goes a byte at a time
}

void LineWriter::flush() {
  sink_.write(buffer_.bytes().first(std::exchange(used_, 0)));
}

void LineWriter::finish() {
  flush();
  sink_.finish();
}

}  // namespace ctrugpu

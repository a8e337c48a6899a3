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

}  // namespace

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

std::optional<std::string_view> LineReader::next() {
  while (ending_ != 0) {
    const bool follows_cr = ending_ == '\r';
    line_number_++;
    std::string_view line = take_line();
    if (follows_cr && ending_ == '\n' && line.empty()) line_number_--;  // the rest of a CRLF
    line = trimmed(line);
    if (line.size() > 1 && line[1] == '\0')
      throw bad_line("expected UTF-8, or UTF-16 with a byte-order mark, found a zero byte; save it as UTF-8");
    if (!line.empty()) return line;
  }
  return std::nullopt;
}

Error LineReader::bad_line(std::string_view problem) const {
  return input_.bad_input(fmt::format("line {}: {}", line_number_, problem));
}

std::string_view LineReader::take_line() {
  for (size_t wanted = 1;;) {
    const std::string_view text = text_of(text_->available(wanted)).substr(0, kMaxLineLength + 1);
    std::string_view line = text.substr(0, text.find('\n'));
    line = line.substr(0, line.find('\r'));
    if (line.size() > kMaxLineLength)
      throw bad_line(fmt::format("expected at most {} characters in a line, found more", kMaxLineLength));
    ending_ = line.size() < text.size() ? text[line.size()] : '\0';
    if (ending_ != 0 || text.size() < wanted) {
      text_->skip(std::min(line.size() + 1, text.size()));
      return line;
    }
    wanted = text.size() + 1;
  }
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

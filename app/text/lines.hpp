// Lines of text as people save it: with or without a byte-order mark, and any line ending.
#pragma once

#include <optional>

#include "app/text/utf8.hpp"

namespace ctrugpu {

// Branches on whether a character is white space or beyond ASCII, which no digit of a secret is.
class LineReader {
 public:
  static constexpr size_t kMaxLineLength = size_t{64} << 10;

  explicit LineReader(Input& input);

  // The next line that is not blank, without the white space and byte-order marks around it; none at the end.
  // The view lasts until the next call.
  std::optional<std::string_view> next();

  // Of the last line given, from 1, blank ones included.
  [[nodiscard]] u64 line_number() const { return line_number_; }
  [[nodiscard]] Input& input() const { return input_; }
  // "NAME: line N: problem", to be thrown.
  [[nodiscard]] Error bad_line(std::string_view problem) const;

 private:
  // Copies the text before the next CR or LF into line_, and gives that character, or 0 at the end.
  char take_line();
  void append(Bytes text);

  Input& input_;
  Utf8Text text_;
  Buffer line_;
  size_t length_ = 0;
  u64 line_number_ = 0;
  char last_ending_ = '\n';
};

// Gathers lines in wiped memory, and writes them in large pieces.
class LineWriter {
 public:
  explicit LineWriter(Sink& sink) : sink_(sink), buffer_(LineReader::kMaxLineLength + 1) {}

  // Room for a line's characters, to be filled before the next call. The line feed is added.
  u8* add_line(size_t length);
  void add_line(std::string_view text);
  void flush();
  // Flushes, and finishes the sink.
  void finish();

 private:
  Sink& sink_;
  Buffer buffer_;
  size_t used_ = 0;
};

}  // namespace ctrugpu

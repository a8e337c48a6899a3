// Lines of text as people save it: with or without a byte-order mark, and any line ending.
#pragma once

#include <optional>

#include "app/text/utf8.hpp"

namespace ctrugpu {

// Without the white space and byte-order marks around it.
std::string_view trimmed(std::string_view line);

// It branches only on whether a character is white space or beyond ASCII. No digit of a secret is either.
class LineReader {
 public:
  static constexpr size_t kMaxLineLength = Input::kMaxLookAhead - 1;

  explicit LineReader(Input& input) : input_(input), text_(input) {}

  // The next line that is not blank, without the white space and byte-order marks around it; none at the end.
  // The view lasts until the next call.
  std::optional<std::string_view> next();

  // The number of the last line returned, counted from 1 with the blank ones.
  [[nodiscard]] u64 line_number() const { return line_number_; }
  [[nodiscard]] Input& input() const { return input_; }
  // "NAME: line N: problem", to be thrown.
  [[nodiscard]] Error bad_line(std::string_view problem) const;

 private:
  // Returns the text before the next CR or LF, and sets ending_ to that character, or to 0 at the end.
  std::string_view take_line();

  Input& input_;
  Utf8Text text_;
  u64 line_number_ = 0;
  char ending_ = '\n';
};

// Gathers lines in wiped memory, and writes them in large pieces.
class LineWriter {
 public:
  explicit LineWriter(Sink& sink) : sink_(sink), buffer_(LineReader::kMaxLineLength + 1) {}

  // Adds a line with its line feed. The caller must fill in its characters before the next call.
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

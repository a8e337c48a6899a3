// Splits text into rows and cells, as RFC 4180 does, with any line ending.
#pragma once

#include <string_view>
#include <vector>

#include "base/types.hpp"

namespace ctrugpu::tables {

// As a delimiter, this makes each line one cell.
inline constexpr char kNoDelimiter = '\n';

// It copies nothing, and branches only on delimiters, quotes and white space. No digit of a secret is one.
class CsvScanner {
 public:
  // Spreadsheets have this many columns. Any further cells of a row are ignored.
  static constexpr size_t kMaxCells = 16384;

  // `is_whole` says that nothing follows the text, so its last row needs no line ending.
  CsvScanner(std::string_view text, size_t start, char delimiter, bool is_whole)
      : text_(text), position_(start), delimiter_(delimiter), is_whole_(is_whole) {}

  // Moves to the next row. False if the text holds no further complete one.
  bool next();

  // The row's cells, with their quotes, and without the white space around them.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  // Where the next row starts, and how many lines the rows so far have taken.
  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] u64 lines() const { return lines_; }

 private:
  size_t line_end_from(size_t from);
  [[nodiscard]] size_t end_of_quotes(size_t opening) const;

  std::string_view text_;
  size_t position_;
  char delimiter_;
  bool is_whole_;
  u64 lines_ = 0;
  size_t line_feed_ = 0;  // the result of the last search for one
  std::vector<std::string_view> cells_;
};

// A cell without its quotes and the white space inside them. Doubled quotes stay doubled.
std::string_view unquoted(std::string_view cell);

}  // namespace ctrugpu::tables

#include "app/tables/csv.hpp"

#include <algorithm>

#include "app/text/lines.hpp"

namespace ctrugpu::tables {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

u64 line_endings_in(std::string_view text) {
  u64 count = 0;
  for (size_t i = 0; i < text.size(); i++) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) count++;
  }
  return count;
}

}  // namespace

// The search for a line feed is remembered, or a file with only CRs would be searched again for every row.
size_t CsvScanner::line_end_from(size_t from) {
  if (line_feed_ <= from) line_feed_ = std::min(text_.find('\n', from), text_.size());
  return std::min(text_.substr(0, line_feed_).find('\r', from), line_feed_);
}

// Gives the position after the closing quote, or kNotFound if more text must be read. A quote that does not
// close at the end of a cell is an ordinary character, so that it cannot swallow the rows below it.
size_t CsvScanner::end_of_quotes(size_t opening) const {
  size_t closing = text_.find('"', opening + 1);
  while (closing != kNotFound && text_.substr(closing).starts_with("\"\""))
    closing = text_.find('"', closing + 2);
  if (closing == kNotFound) return is_whole_ ? opening : kNotFound;
  const size_t after = text_.find_first_not_of(' ', closing + 1);
  if (after == kNotFound) return is_whole_ ? closing + 1 : kNotFound;
  return text_[after] == delimiter_ || text_[after] == '\n' || text_[after] == '\r' ? closing + 1 : opening;
}

bool CsvScanner::next() {
  if (position_ >= text_.size()) return false;
  cells_.clear();
  u64 lines = 1;
  size_t line_end = line_end_from(position_);
  for (size_t start = position_; start <= line_end;) {
    size_t from = start;
    while (from < line_end && text_[from] == ' ') from++;
    if (from < line_end && text_[from] == '"') {
      from = end_of_quotes(from);
      if (from == kNotFound) return false;
      if (from > line_end) {
        lines += line_endings_in(text_.substr(line_end, from - line_end));
        line_end = line_end_from(from);
      }
    }
    const size_t end = std::min(text_.substr(0, line_end).find(delimiter_, from), line_end);
    if (cells_.size() < kMaxCells) cells_.push_back(trimmed(text_.substr(start, end - start)));
    start = end + 1;
  }
  const std::string_view ending = text_.substr(line_end, 2);
  if (!is_whole_ && (ending.empty() || ending == "\r")) return false;
  position_ = std::min(line_end + (ending == "\r\n" ? 2 : 1), text_.size());
  lines_ += lines;
  return true;
}

std::string_view unquoted(std::string_view cell) {
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  return trimmed(cell.substr(1, cell.size() - 2));
}

}  // namespace ctrugpu::tables

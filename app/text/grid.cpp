#include "app/text/grid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/text/phrases.hpp"

namespace ctrugpu {
namespace {

constexpr size_t kMinColumnWidth = 6;

// The width that fmt pads by, in which an East Asian character takes two columns.
size_t columns_of(const std::string& text) {
  const size_t room = 2 * text.size() + 1;
  return room + text.size() - fmt::formatted_size("{:<{}}", text, room);
}

std::string within(const std::string& text, size_t columns) {
  size_t characters = columns;
  while (characters > 1 && columns_of(elided(text, characters)) > columns) characters--;
  return elided(text, characters);
}

size_t line_width(const std::vector<size_t>& widths, size_t gap) {
  size_t total = 0;
  for (const size_t width : widths) total += width == 0 ? 0 : width + gap;
  return total - std::min(total, gap);
}

}  // namespace

Grid::Grid(std::vector<std::string> headings, size_t left_columns)
    : headings_(std::move(headings)), left_columns_(left_columns) {}

void Grid::start_section(std::string title) {
  sections_.push_back({std::move(title), {}});
}

void Grid::add_row(std::vector<std::string> cells) {
  cells.resize(headings_.size());
  sections_.back().rows.push_back(std::move(cells));
}

std::vector<size_t> Grid::widths() const {
  std::vector<size_t> widths(headings_.size());
  for (const Section& section : sections_) {
    for (const auto& row : section.rows) {
      for (size_t i = 0; i < row.size(); i++) {
        if (!row[i].empty()) widths[i] = std::max({widths[i], row[i].size(), headings_[i].size()});
      }
    }
  }
  return widths;
}

std::string Grid::text() const {
  std::vector<size_t> sizes = widths();
  const size_t gap = line_width(sizes, 2) <= kTerminalColumns ? 2 : 1;
  while (line_width(sizes, gap) > kTerminalColumns) {
    size_t& widest = *std::ranges::max_element(std::span(sizes).first(left_columns_));
    if (widest <= kMinColumnWidth) break;
    widest--;
  }
  const auto line = [&](const std::vector<std::string>& cells) {
    std::string out;
    for (size_t i = 0; i < cells.size(); i++) {
      if (sizes[i] == 0) continue;
      const std::string cell = within(cells[i], sizes[i]);
      out +=
          i < left_columns_ ? fmt::format("{:<{}}", cell, sizes[i]) : fmt::format("{:>{}}", cell, sizes[i]);
      out.append(gap, ' ');
    }
    return out.substr(0, out.find_last_not_of(' ') + 1) + "\n";
  };
  std::string all;
  for (const Section& section : sections_) {
    if (section.rows.empty()) continue;
    all += "\n" + wrapped(section.title, kTerminalColumns) + line(headings_);
    for (const auto& row : section.rows) all += line(row);
  }
  return all;
}

}  // namespace ctrugpu

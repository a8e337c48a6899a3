#include "app/bench/results/csv.hpp"

#include <nlohmann/json.hpp>

#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

// A spreadsheet would run text that starts like a formula, so that gets an apostrophe first.
std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  std::string text = printable(value.get<std::string>());
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos)
    text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string csv_of(const Json& model, const Json& rows) {
  std::vector<std::string> columns;
  for (const auto& field : model.items()) columns.push_back(field.key());
  std::string csv = joined(columns, ",") + "\n";
  for (const Json& row : rows) {
    for (const std::string& column : columns)
      csv += csv_cell(row.value(column, Json())) + (&column == &columns.back() ? "\n" : ",");
  }
  return csv;
}

}  // namespace ctrugpu::bench

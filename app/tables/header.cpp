#include "app/tables/header.hpp"

#include <algorithm>

#include "app/tables/csv.hpp"
#include "app/text/file_type.hpp"
#include "app/text/lines.hpp"
#include "base/constant_time.hpp"

namespace ctrugpu::tables {
namespace {

constexpr std::array<std::string_view, kFields> kFieldNames = {
    "public_key", "secret_key", "ciphertext", "shared_secret", "message", "sealed", "id", "scheme", "aead"};
constexpr size_t kMaxNameBytes = 256;

bool is_gap(char c) {
  return static_cast<u8>(c) <= ' ' || c == '_' || c == '-';
}

u32 lower_case_of(char c) {
  const i32 byte = static_cast<u8>(c);
  return byte | (mask_if_negative(('A' - 1 - byte) & (byte - 'Z' - 1)) & ('a' - 'A'));
}

Header read_as_header(const std::vector<std::string_view>& cells, const ColumnNames& names) {
  Header header = {.width = cells.size()};
  std::vector<bool> is_taken(cells.size());
  const auto claim = [&](size_t field, std::string_view name) {
    for (size_t i = 0; i < cells.size(); i++) {
      if (is_taken[i] || !is_named(unquoted(cells[i]), name)) continue;
      is_taken[i] = true;
      if (header.columns[field]) header.repeated = static_cast<Field>(field);
      header.columns[field] = i;
    }
  };
  for (size_t field = 0; field < kFields; field++) {
    for (const std::string& name : names[field]) {
      if (!header.columns[field]) claim(field, name);
    }
    header.is_renamed[field] = header.columns[field].has_value();
  }
  for (size_t field = 0; field < kFields; field++) {
    if (!header.columns[field]) claim(field, kFieldNames[field]);
  }
  if (!header.column(Field::kSecretKey)) claim(static_cast<size_t>(Field::kSecretKey), "private_key");
  for (size_t i = 0; i < cells.size(); i++)
    header.has_other_columns |= !is_taken[i] && !unquoted(cells[i]).empty();
  return header;
}

// A title such as "Public key" must lose to the real header, which has more fields or at least more cells.
// But a row that names both the ids and the bytes is no title, so it beats the header of a joined file below.
size_t rank_of(const Header& header) {
  if (header.column(Field::kId) && !header.byte_fields().empty()) return ~size_t{0} - header.lines;
  const auto fields = std::ranges::count_if(header.columns, &std::optional<size_t>::has_value);
  return fields == 0 ? 0 : 2 * fields + (header.has_other_columns ? 1 : 0);
}

template <class Look>
auto look_at_start(Input& input, const Look& look) {
  const Bytes bytes = input.peek(Input::kMaxLookAhead);
  Input start(input.name(), bytes);
  Utf8Text text(start);
  return look(text_of(text->peek(Input::kMaxLookAhead)), bytes.size() < Input::kMaxLookAhead);
}

}  // namespace

std::string_view name_of(Field field) {
  return kFieldNames[static_cast<size_t>(field)];
}

std::string_view flag_of(Field field) {
  constexpr std::array<std::string_view, kFields> kFlags = {
      "--key-column",     "--key-column",    "--ciphertext-column", "",
      "--message-column", "--sealed-column", "--id-column"};
  return kFlags[static_cast<size_t>(field)];
}

std::vector<Field> Header::byte_fields() const {
  std::vector<Field> fields;
  for (size_t field = 0; field < kByteFields; field++) {
    if (columns[field]) fields.push_back(static_cast<Field>(field));
  }
  return fields;
}

bool is_named(std::string_view cell, std::string_view name) {
  if (cell.empty() || cell.size() > kMaxNameBytes) return false;
  u32 differences = 0;
  for (;; cell.remove_prefix(1), name.remove_prefix(1)) {
    while (!cell.empty() && is_gap(cell.front())) cell.remove_prefix(1);
    while (!name.empty() && is_gap(name.front())) name.remove_prefix(1);
    if (cell.empty() || name.empty()) break;
    differences |= lower_case_of(cell.front()) ^ lower_case_of(name.front());
  }
  return cell.empty() && name.empty() &&
         declassify(mask_if_nonzero(differences)) == 0;  // A header is public.
}

std::optional<Header> find_header(std::string_view text, bool is_whole, const ColumnNames& names) {
  constexpr u64 kMaxTitleLines = 100;
  std::optional<Header> best;
  for (const char delimiter : {',', ';', '\t'}) {
    for (CsvScanner rows(text, 0, delimiter, is_whole); rows.lines() <= kMaxTitleLines && rows.next();) {
      Header header = read_as_header(rows.cells(), names);
      // A comment in a hex file may list columns too, while a table's first column may be called "#".
      const bool is_comment = rows.cells().front().starts_with('#') && !header.column(Field::kId) &&
                              rows.cells().front().size() > 1;
      header.delimiter = delimiter;
      header.end = rows.position();
      header.lines = rows.lines();
      if (!is_comment && rank_of(header) > (best ? rank_of(*best) : 0)) best = header;
    }
  }
  return best;
}

bool has_delimited_lines(std::string_view text) {
  constexpr size_t kLinesTried = 8;
  return std::ranges::any_of(std::array{',', ';'}, [&](char delimiter) {
    size_t found = 0;
    for (CsvScanner rows(text, 0, delimiter, true); found < kLinesTried && rows.next();) {
      const std::string_view first = rows.cells().front();
      if (first.starts_with('#') || (first.empty() && rows.cells().size() == 1)) continue;
      if (rows.cells().size() == 1) return false;
      found++;
    }
    return found > 1;
  });
}

std::optional<Header> header_of(Input& input, const ColumnNames& names) {
  if (!is_text(input)) return std::nullopt;
  return look_at_start(
      input, [&](std::string_view text, bool is_whole) { return find_header(text, is_whole, names); });
}

bool is_table(Input& input, const ColumnNames& names) {
  const FileType type = recognise(input);
  if (type != FileType::kOtherText && type != FileType::kBase64) return false;
  return look_at_start(input, [&](std::string_view text, bool is_whole) {
    const std::optional<Header> header = find_header(text, is_whole, names);
    return (header && (header->width > 1 || !header->byte_fields().empty())) || has_delimited_lines(text);
  });
}

}  // namespace ctrugpu::tables

// Finds a table's header, and what its columns hold.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "app/os/input.hpp"

namespace ctrugpu::tables {

// What a column holds. The first six are bytes.
enum class Field : u8 {
  kPublicKey,
  kSecretKey,
  kCiphertext,
  kSharedSecret,
  kMessage,
  kSealed,
  kId,
  kScheme,
  kAead
};
inline constexpr size_t kByteFields = 6;
inline constexpr size_t kFields = 9;

// "public_key".
std::string_view name_of(Field field);
// The flag that gives the column another name: "--key-column".
std::string_view flag_of(Field field);

// The names that flags give to columns. A table that has none of them may still use the usual name.
struct ColumnNames : std::array<std::vector<std::string>, kFields> {
  std::vector<std::string>& of(Field field) { return (*this)[static_cast<size_t>(field)]; }
  [[nodiscard]] const std::vector<std::string>& of(Field field) const {
    return (*this)[static_cast<size_t>(field)];
  }
};

struct Header {
  char delimiter = ',';
  size_t end = 0;  // in the text, after the header's line ending
  u64 lines = 0;   // up to there
  size_t width = 0;
  std::array<std::optional<size_t>, kFields> columns = {};
  std::optional<Field> repeated = std::nullopt;  // a field that two columns claim
  std::array<bool, kFields> is_renamed = {};     // whether the column has a name from a flag
  bool has_other_columns = false;

  [[nodiscard]] std::optional<size_t> column(Field field) const {
    return columns[static_cast<size_t>(field)];
  }
  // Those of its fields that are bytes.
  [[nodiscard]] std::vector<Field> byte_fields() const;
};

// Whether a cell has this name. Case, spaces, hyphens and underscores make no difference. The cell may be a
// secret.
bool is_named(std::string_view cell, std::string_view name);

// Gives the row of UTF-8 text that names the most fields, if any row names one. `is_whole` is as for
// CsvScanner.
std::optional<Header> find_header(std::string_view text, bool is_whole, const ColumnNames& names);

// Whether the first two or more lines that are not comments all have a comma, or all have a semicolon.
bool has_delimited_lines(std::string_view text);

// These look at the first 64 KiB of a file, and leave them unread.
std::optional<Header> header_of(Input& input, const ColumnNames& names);
// It is also true if the header is missing, so that the table's reader can say so.
bool is_table(Input& input, const ColumnNames& names);

}  // namespace ctrugpu::tables

// Turns rows into the text of a table, on many threads.
#pragma once

#include <span>

#include "app/tables/header.hpp"

namespace ctrugpu::tables {

// The columns are the id, the scheme, the AEAD if there is one, and then the bytes.
struct TableShape {
  Field field = Field::kPublicKey;
  std::string_view scheme;
  std::string_view aead = {};
  bool has_ids = true;

  [[nodiscard]] std::string header() const;
};

// A row to be written. Its bytes are the two parts together.
struct OutputRow {
  std::string_view id;
  Bytes record;
  Bytes tail = {};
};

// Holds the text in wiped memory, which it reuses.
class TableText {
 public:
  void assign(const TableShape& shape, std::span<const OutputRow> rows);
  [[nodiscard]] Bytes bytes() const { return text_.bytes().first(size_); }

 private:
  Buffer text_;
  size_t size_ = 0;
  std::vector<std::string> id_cells_;
  std::vector<size_t> starts_;
};

}  // namespace ctrugpu::tables

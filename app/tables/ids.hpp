// The names of rows: how they stand in a cell, and finding a row by its name.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/types.hpp"

namespace ctrugpu::tables {

inline constexpr size_t kMaxIdBytes = 255;

// A spreadsheet would run a cell that starts with =, +, - or @. Such an id is written after an apostrophe,
// and so is one that looks as if that had been done already. Reading removes it again.
std::string id_in(std::string_view cell);
std::string cell_for(std::string_view id);

// Empty if the id can be used.
std::string problem_with_id(std::string_view id);

// The ids of rows, which are counted from 0. It takes about 30 bytes a row beside the ids themselves.
class IdIndex {
 public:
  static constexpr u64 kMaxRows = 1'000'000'000;

  // Adds the next row. If an earlier one has this id, gives that row, which find() will still give.
  std::optional<u64> add(std::string_view id);
  [[nodiscard]] std::optional<u64> find(std::string_view id) const;

 private:
  struct Slot {
    u32 hash = 0;
    u32 rows = 0;  // the row + 1, or 0 if the slot is free
  };

  [[nodiscard]] size_t slot_of(std::string_view id, u32 hash) const;
  void grow();

  std::string text_;                                 // every id, back to back
  std::deque<u64> ends_;                             // of each row's id in the text
  std::vector<Slot> slots_ = std::vector<Slot>(64);  // a power of two, and at most half full
};

}  // namespace ctrugpu::tables

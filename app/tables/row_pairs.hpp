// Finds the key for each row: by id, or in order if the rows have no ids.
#pragma once

#include "app/tables/rows.hpp"
#include "app/tables/spill.hpp"

namespace ctrugpu::tables {

struct Pairs {
  Rows rows;
  Rows keys;                            // one for each row, or one for all
  std::vector<std::string> bad_spares;  // describes the keys with repeated ids, which are bad even if unused
  u64 done = 0;                         // rows up to the end of these
  std::optional<u64> total;

  // How many rows there are from the first of these on. A pipe is expected to bring as much again.
  [[nodiscard]] u64 expected_rest() const {
    return total ? std::max(*total, done) - done + rows.size() : done;
  }
  [[nodiscard]] bool has_one_key() const { return keys.size() != rows.size(); }
  [[nodiscard]] InputColumn key_column() const;
  [[nodiscard]] Row& key(size_t index) { return keys[has_one_key() ? 0 : index]; }
  [[nodiscard]] bool is_good(size_t index) const {
    return rows[index].is_good() && keys[has_one_key() ? 0 : index].is_good();
  }
};

// Keys are read only as far as the rows need. Files in the same order therefore stream, and a key that is
// passed over costs only the note of where to find it again.
class RowPairs {
 public:
  // A lone key serves every row if it has no id or the rows have none, or if `ignore_lone_id` is set.
  RowPairs(RowReader& keys, RowReader& rows, bool ignore_lone_id = false);

  // Returns whether these pairs are the last. A row without an id takes that of its key.
  bool read(Pairs& pairs, size_t capacity);
  // Adds the bad rows and the bad keys that they need. It may run beside read().
  void report(const Pairs& pairs, BadRows& bad_rows) const;

 private:
  struct Waiting {
    Extent extent;
    u64 line = 0;
  };

  void pair_in_order(Pairs& pairs);
  void pair_by_id(Pairs& pairs);
  u64 read_as_far_as(std::string_view id, Pairs& pairs);
  void take_from_window(u64 number, Pairs& pairs, size_t index);
  void set_window_aside();
  void read_window(Pairs& pairs);
  void note_repeated_ids(Pairs& pairs) const;
  [[nodiscard]] u64 window_start() const { return keys_.rows_read() - window_.size(); }
  [[nodiscard]] Error counts_differ(std::string_view comparison) const;

  RowReader& keys_;
  RowReader& rows_;
  bool has_one_key_ = false;
  Rows window_;                  // the keys that were read last
  std::vector<bool> is_used_;    // for each of them
  std::deque<Waiting> waiting_;  // for each key before the window
  std::unordered_map<u64, Row> bad_waiting_;
  Spill spill_;
};

}  // namespace ctrugpu::tables

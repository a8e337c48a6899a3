#include "app/tables/row_pairs.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/thread_pool.hpp"

namespace ctrugpu::tables {
namespace {

constexpr size_t kKeysPerWindow = 4096;

}  // namespace

InputColumn Pairs::key_column() const {
  InputColumn column = keys.records();
  if (has_one_key()) column.stride = 0;
  return column;
}

RowPairs::RowPairs(RowReader& keys, RowReader& rows, bool ignore_lone_id)
    : keys_(keys), rows_(rows), spill_(keys.layout().record_bytes) {
  keys_.read(window_, kKeysPerWindow);
  is_used_.resize(window_.size());
  has_one_key_ = window_.size() == 1 && (!keys.has_ids() || !rows.has_ids() || ignore_lone_id);
  for (const RowReader* reader : {&keys, &rows}) {
    if (has_one_key_ || !reader->may_have_unnamed_ids()) continue;
    throw Error(
        ErrorKind::kUsage,
        fmt::format("{}: its rows could pair by their order or by one of its columns; name the column of ids "
                    "with --id-column, or remove the other columns",
                    reader->name()));
  }
}

bool RowPairs::read(Pairs& pairs, size_t capacity) {
  rows_.read(pairs.rows, capacity);
  pairs.keys.reset(keys_.layout(), pairs.rows.size());
  pairs.bad_spares.clear();
  if (rows_.rows_read() == pairs.rows.size())
    note_repeated_ids(pairs);  // of the window that the constructor read
  if (has_one_key_) {
    pairs.keys.resize(1);
    take_from_window(0, pairs, 0);
    // Many rows cannot share the key's id, so they keep their numbers.
    if (!rows_.has_ids() && rows_.rows_read() == 1 && rows_.at_end()) pairs.rows[0].id = pairs.keys[0].id;
  } else {
    pairs.keys.resize(pairs.rows.size());
    rows_.has_ids() ? pair_by_id(pairs) : pair_in_order(pairs);
  }
  pairs.done = rows_.rows_read();
  pairs.total = rows_.estimated_total();
  if (!rows_.at_end()) return false;
  if (!has_one_key_ && !rows_.has_ids() && (!keys_.at_end() || keys_.rows_read() > rows_.rows_read()))
    throw counts_differ("more");
  while (!keys_.at_end()) read_window(pairs);  // to find repeated ids and damage
  return true;
}

void RowPairs::pair_in_order(Pairs& pairs) {
  for (size_t i = 0; i < pairs.rows.size(); i++) {
    const u64 number = rows_.rows_read() - pairs.rows.size() + i;
    if (number == keys_.rows_read()) {
      if (keys_.at_end()) throw counts_differ("fewer");
      read_window(pairs);
    }
    take_from_window(number, pairs, i);
    pairs.rows[i].id = pairs.keys[i].id;
  }
}

// Reads keys until one has this id, and gives its number. If none has, it gives the count of all the keys.
u64 RowPairs::read_as_far_as(std::string_view id, Pairs& pairs) {
  while (true) {
    const u64 number = keys_.find(id).value_or(keys_.rows_read());
    if (number < keys_.rows_read() || keys_.at_end()) return number;
    set_window_aside();
    read_window(pairs);
  }
}

void RowPairs::pair_by_id(Pairs& pairs) {
  std::vector<size_t> to_read_again;
  for (size_t i = 0; i < pairs.rows.size(); i++) {
    Row& row = pairs.rows[i];
    const u64 number = row.is_good() ? read_as_far_as(row.id, pairs) : keys_.rows_read();
    if (number >= window_start() && number < keys_.rows_read()) {
      take_from_window(number, pairs, i);
      continue;
    }
    wipe(pairs.keys.records()[i], keys_.layout().record_bytes);
    if (!row.is_good()) continue;
    if (number == keys_.rows_read()) {
      row.problem = fmt::format("{} has no key with this id{}", keys_.name(),
                                keys_.has_ids() ? "" : ": its keys have no ids, so they are numbered from 1");
    } else if (bad_waiting_.contains(number)) {
      pairs.keys[i] = bad_waiting_.at(number);
    } else {
      pairs.keys[i] = {.id = row.id, .line = waiting_[number].line, .extent = waiting_[number].extent};
      if (keys_.can_read_again()) {
        to_read_again.push_back(i);
      } else {
        spill_.fetch(pairs.keys[i].extent.offset, pairs.keys.record(i));
      }
    }
  }
  for_parts(to_read_again.size(), memory_threads(), [&](size_t start, size_t end) {
    for (const size_t i : std::span(to_read_again).subspan(start, end - start))
      keys_.read_again(pairs.keys[i].extent, pairs.keys.record(i));
  });
  if (!to_read_again.empty()) keys_.require_unchanged();
}

void RowPairs::take_from_window(u64 number, Pairs& pairs, size_t index) {
  const size_t at = number - window_start();
  is_used_[at] = true;
  pairs.keys[index] = window_[at];
  std::memcpy(pairs.keys.records()[index], window_.records()[at], keys_.layout().record_bytes);
}

// No two good rows have one id, so a key that has been used is not needed again.
void RowPairs::set_window_aside() {
  for (size_t i = 0; i < window_.size(); i++) {
    Row& key = window_[i];
    if (!is_used_[i] && !key.is_good()) bad_waiting_.emplace(waiting_.size(), key);
    if (!is_used_[i] && key.is_good() && !keys_.can_read_again())
      key.extent = {spill_.store(window_.record(i))};
    waiting_.push_back({key.extent, key.line});
  }
}

void RowPairs::read_window(Pairs& pairs) {
  keys_.read(window_, kKeysPerWindow);
  is_used_.assign(window_.size(), false);
  note_repeated_ids(pairs);
}

void RowPairs::note_repeated_ids(Pairs& pairs) const {
  for (const Row& key : window_) {
    if (!key.has_repeated_id) continue;
    pairs.bad_spares.push_back(pairs.bad_spares.size() < BadRows::kMaxNamed ? keys_.describe(key) : "");
  }
}

void RowPairs::report(const Pairs& pairs, BadRows& bad_rows) const {
  if (has_one_key_ && !pairs.keys.front().is_good())
    throw Error(ErrorKind::kBadInput, keys_.describe(pairs.keys.front()));
  for (const std::string& message : pairs.bad_spares) bad_rows.add(message);
  for (size_t i = 0; i < pairs.rows.size(); i++) {
    if (!pairs.rows[i].is_good()) bad_rows.add(rows_.describe(pairs.rows[i]));
    if (has_one_key_ || pairs.keys[i].is_good() || pairs.keys[i].has_repeated_id) continue;
    bad_rows.add(keys_.describe(pairs.keys[i]));
  }
}

Error RowPairs::counts_differ(std::string_view comparison) const {
  return {ErrorKind::kBadInput,
          fmt::format(
              "the counts do not pair: {} holds {} keys than {} has rows; rows without ids need one key, or "
              "one a row",
              keys_.name(), comparison, rows_.name())};
}

}  // namespace ctrugpu::tables

#include <cstring>

#include "app/records/formats.hpp"
#include "app/records/record_rows.hpp"
#include "app/tables/table_text.hpp"

namespace ctrugpu::files {
namespace {

constexpr size_t kRowsAtOnce = 4096;

// Gives only the good rows, and always knows whether there is another.
class GoodRows final : public RecordReader {
 public:
  GoodRows(Input& input, RecordRows rows, tables::BadRows& bad_rows)
      : RecordReader(input, rows.description),
        reader_(std::move(rows.reader)),
        bad_rows_(bad_rows),
        checker_(*description_.scheme, "cpu") {
    find_good_row();
    if (next_ == rows_.size()) bad_rows_.require_output_allowed(0);
  }

  [[nodiscard]] bool at_end() const override { return next_ == rows_.size(); }
  [[nodiscard]] std::optional<u64> estimated_total() const override {
    return at_end() ? records_read() : reader_->estimated_total();
  }

 private:
  void fill(Block& block, size_t capacity) override {
    for (; block.count < capacity && !at_end(); find_good_row()) {
      std::memcpy(block.record(block.count++).data(), rows_.records()[next_], block.record_bytes);
      if (reader_->has_ids() || bad_rows_.keeps_going()) block.ids.push_back(std::move(rows_[next_].id));
      next_++;
    }
  }

  void find_good_row() {
    while (true) {
      while (next_ < rows_.size() && !rows_[next_].is_good()) next_++;
      if (next_ < rows_.size() || reader_->at_end()) return;
      read_rows();
      if (bad_rows_.allows_output()) continue;
      while (!reader_->at_end()) read_rows();  // to name the other bad rows too
      bad_rows_.require_output_allowed(good_rows_);
    }
  }

  void read_rows() {
    reader_->read(rows_, kRowsAtOnce);
    next_ = 0;
    check_key_rows(rows_, description_, checker_);
    for (const tables::Row& row : rows_) {
      if (row.is_good()) {
        good_rows_++;
      } else {
        bad_rows_.add(reader_->describe(row));
      }
    }
  }

  std::unique_ptr<tables::RowReader> reader_;
  tables::BadRows& bad_rows_;
  Dispatcher checker_;  // its own, since a job's is in use on another thread
  tables::Rows rows_;
  size_t next_ = 0;
  u64 good_rows_ = 0;
};

class TableWriter final : public RecordWriter {
 public:
  TableWriter(Sink& sink, const Description& description)
      : sink_(sink), shape_{field_of(description.kind), description.scheme->name} {}

  void write(const Block& block) override {
    if (block.count != 0 && !std::exchange(has_header_, true)) {
      shape_.has_ids = !block.ids.empty();
      sink_.write(bytes_of(shape_.header()));
    }
    for (size_t start = 0; start < block.count; start += kRowsAtOnce) {
      std::vector<tables::OutputRow> rows;
      for (size_t i = start; i < std::min(block.count, start + kRowsAtOnce); i++)
        rows.push_back({shape_.has_ids ? std::string_view(block.ids[i]) : "", block.record(i)});
      text_.assign(shape_, rows);
      sink_.write(text_.bytes());
    }
  }
  void finish() override { sink_.finish(); }

 private:
  Sink& sink_;
  tables::TableShape shape_;
  tables::TableText text_;
  bool has_header_ = false;
};

}  // namespace

std::unique_ptr<RecordReader> read_table(Input& input, const Expected& expected) {
  return std::make_unique<GoodRows>(input, open_rows(input, expected), *expected.tables->bad_rows);
}

std::unique_ptr<RecordWriter> write_table(Sink& sink, const Description& description) {
  return std::make_unique<TableWriter>(sink, description);
}

std::vector<std::string> read_ids(Input& input, const tables::TableOptions& options) {
  std::vector<std::string> ids;
  tables::TableReader table(input, tables::Field::kId, options);
  for (tables::Rows rows; !table.at_end();) {
    table.read(rows, kRowsAtOnce);
    for (tables::Row& row : rows) {
      if (row.is_good()) {
        ids.push_back(std::move(row.id));
      } else {
        options.bad_rows->add(table.describe(row));
      }
    }
  }
  options.bad_rows->require_output_allowed(ids.size());
  return ids;
}

}  // namespace ctrugpu::files

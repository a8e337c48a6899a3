// Reads a table of messages. Its good rows must come back the same after they have been written.
#include "app/tables/table_reader.hpp"
#include "app/tables/table_text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace ctrugpu::test {
namespace {

using Message = std::pair<std::string, std::string>;

std::vector<Message> good_rows_of(Bytes text) {
  tables::BadRows bad_rows(/*keep_going=*/true);
  const tables::TableOptions options = {{}, std::nullopt, &bad_rows};
  Input input("table", text);
  tables::is_table(input, options.names);
  tables::TableReader table(input, tables::Field::kMessage, options);
  table.set_layout({"message", 0, 1, 100});
  std::vector<Message> good;
  static tables::Rows rows;  // Wiping its memory for every input would take most of the time.
  while (!table.at_end()) {
    table.read(rows, 2);
    for (const tables::Row& row : rows) {
      if (row.is_good()) good.emplace_back(row.id, text_of(row.tail));
    }
  }
  return good;
}

}  // namespace

void fuzz(Bytes data) {
  const std::vector<Message> messages = good_rows_of(data);
  if (messages.empty()) return;
  std::vector<tables::OutputRow> rows;
  rows.reserve(messages.size());
  for (const auto& [id, bytes] : messages) rows.push_back({id, bytes_of(bytes)});
  const tables::TableShape shape = {tables::Field::kMessage, "x-wing"};
  tables::TableText text;
  text.assign(shape, rows);
  const std::string written = shape.header() + std::string(text_of(text.bytes()));
  require(good_rows_of(bytes_of(written)) == messages, "a table changed when it was written and read again");
}

}  // namespace ctrugpu::test

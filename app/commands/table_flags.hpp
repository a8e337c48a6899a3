// The flags of the commands that read tables.
#pragma once

#include "app/commands/command_line.hpp"
#include "app/records/records.hpp"
#include "app/tables/table_reader.hpp"

namespace ctrugpu::app {

struct TableFlags {
  tables::ColumnNames columns;
  std::vector<std::string> key_columns;
  std::optional<std::string> encoding;
  bool keep_going = false;

  // Appends --id-column, a flag for each of these columns, and --keep-going. They refer to this object.
  void declare(std::vector<Flag>& flags, std::initializer_list<tables::Field> fields, bool writes = true);

  // Runs the job, and then names its bad rows. `key_kind` is what --key-column holds, if that is known.
  void run(std::optional<files::Kind> key_kind,
           const std::function<void(const tables::TableOptions&)>& job) const;
};

}  // namespace ctrugpu::app

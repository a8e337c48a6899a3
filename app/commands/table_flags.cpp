#include "app/commands/table_flags.hpp"

#include <fmt/format.h>

#include "app/records/record_rows.hpp"

namespace ctrugpu::app {

using tables::Field;

void TableFlags::declare(std::vector<Flag>& flags, std::initializer_list<Field> fields, bool writes) {
  flags.push_back({"--id-column", "NAME", &columns.of(Field::kId),
                   "A table's column of ids, if it is not called id; repeat it if two tables differ"});
  for (const Field field : fields) {
    const bool is_key = field == Field::kPublicKey || field == Field::kSecretKey;
    flags.push_back({std::string(flag_of(field)), "NAME", is_key ? &key_columns : &columns.of(field),
                     is_key ? "A table's column of keys, if it is not called public_key or secret_key"
                            : fmt::format("A table's column that is usually called {}", name_of(field))});
  }
  if (writes) flags.push_back({"--keep-going", "", &keep_going, "Do the good rows even if some are bad"});
}

void TableFlags::run(std::optional<files::Kind> key_kind,
                     const std::function<void(const tables::TableOptions&)>& job) const {
  tables::BadRows bad_rows(keep_going);
  tables::TableOptions options = {columns, std::nullopt, &bad_rows};
  if (encoding) options.message_encoding = tables::parse_encoding(*encoding);
  if (!key_columns.empty()) {
    if (!key_kind || !is_key(*key_kind))
      throw Error(ErrorKind::kUsage, "--key-column needs --kind public-key or --kind secret-key");
    options.names.of(field_of(*key_kind)) = key_columns;
  }
  bad_rows.report_after([&] { job(options); });
}

}  // namespace ctrugpu::app

#include "app/seal/sealed_rows.hpp"

#include <fmt/format.h>

#include "app/age/keys.hpp"
#include "app/age/kind.hpp"
#include "app/tables/folder_reader.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::seal {
namespace {

using tables::Field;
using tables::Layout;
using tables::TableReader;

Layout message_layout() {
  return {"message", 0, 0, kMaxMessageBytes};
}

Layout sealed_layout(const SchemeEntry& scheme) {
  return {fmt::format("sealed {} message", scheme.name), scheme.ciphertext_bytes, hpke::kTagBytes,
          kMaxMessageBytes + hpke::kTagBytes};
}

Buffer read_whole(Input& input, const Layout& layout) {
  const size_t max = layout.record_bytes + layout.max_tail_bytes;
  const Buffer room(std::min<u64>(input.size().value_or(max), max) + Input::kMaxLookAhead);
  const size_t size = input.read(room.bytes());
  if (size == room.size() && size <= max) throw input.bad_input("changed while it was being read");
  if (size > max) {
    throw input.bad_input(
        fmt::format("expected a message of at most {} MiB, found a longer one; use 'ctrugpu encrypt' and "
                    "'decrypt' for such files",
                    kMaxMessageBytes >> 20));
  }
  Buffer bytes(size);
  std::copy_n(room.data(), size, bytes.data());
  return bytes;
}

std::unique_ptr<tables::RowReader> open_files(Input& input, const Layout& layout, tables::BadRows& bad_rows) {
  const auto load = [&input, layout](const std::string& path) {
    if (!input.is_folder()) return read_whole(input, layout);
    Input file(path);
    return read_whole(file, layout);
  };
  return std::make_unique<tables::FolderReader>(
      input.name(), input.is_folder() ? tables::files_in(input.name()) : std::vector{input.name()}, layout,
      load, memory_threads(), bad_rows);
}

hpke::Aead aead_of(const TableReader& table, std::optional<hpke::Aead> given) {
  const std::optional<std::string>& label = table.label(Field::kAead);
  if (!label && !given)
    throw Error(ErrorKind::kUsage,
                table.name() + ": the table has no column that names its AEAD; add --aead");
  if (!label) return *given;
  for (const hpke::Aead aead : hpke::kAeads) {
    if (given.value_or(aead) == aead && tables::is_named(*label, name_of(aead))) return aead;
  }
  throw Error(ErrorKind::kBadInput,
              fmt::format("{}: expected the AEAD {}, found {}", table.name(),
                          given ? name_of(*given) : "of one of HPKE's three kinds", *label));
}

}  // namespace

u16 kem_id_of(const SchemeEntry& scheme) {
  constexpr std::array<std::pair<std::string_view, u16>, 4> kRegistered = {{{"ml-kem-512", 0x0040},
                                                                            {"ml-kem-768", 0x0041},
                                                                            {"ml-kem-1024", 0x0042},
                                                                            {"x-wing", hpke::kXWingKemId}}};
  constexpr u16 kUnregistered = 0xff00;
  for (const auto& [name, id] : kRegistered) {
    if (name == scheme.name) return id;
  }
  for (const age::Suite& suite : age::all_suites()) {
    if (suite.kem == &scheme) return kUnregistered + suite.number;
  }
  throw Error(
      ErrorKind::kUsage,
      fmt::format("{} is only for protocols such as TLS, which hash its ciphertext themselves; use x-wing, "
                  "the same hybrid for HPKE",
                  scheme.name));
}

Buffer read_message(Input& input) {
  return read_whole(input, message_layout());
}

std::unique_ptr<tables::RowReader> open_messages(Input& input, const tables::TableOptions& options) {
  if (input.is_folder()) return open_files(input, message_layout(), *options.bad_rows);
  auto table = std::make_unique<TableReader>(input, Field::kMessage, options);
  table->set_layout(message_layout());
  return table;
}

SealedRows open_sealed(Input& input, const files::Expected& expected, std::optional<hpke::Aead> aead) {
  if (!input.is_folder() && input.at_end())
    throw input.bad_input("expected sealed messages, found an empty file");
  const FileType type = input.is_folder() ? FileType::kOtherBinary : recognise(input);
  if (const std::optional<age::Kind> kind = age::kind_of(type))
    throw input.bad_input(fmt::format("expected sealed messages, found {}", age::kind_and_use(*kind)));
  if (input.is_folder() || !is_text(input)) {
    return {open_files(input, sealed_layout(*expected.scheme), *expected.tables->bad_rows), expected.scheme,
            aead.value_or(kDefaultAead), !input.is_folder()};
  }
  auto table = std::make_unique<TableReader>(input, Field::kSealed, *expected.tables);
  const SchemeEntry& scheme = files::scheme_of(*table, expected);
  const hpke::Aead named = aead_of(*table, aead);
  table->set_layout(sealed_layout(scheme));
  return {std::move(table), &scheme, named};
}

std::optional<TableSummary> summarise_table(Input& input, const files::Expected& expected) {
  constexpr size_t kRowsPerRead = 4096;
  if (expected.kind || input.is_folder() || !files::has_rows(input, expected)) return std::nullopt;
  const std::optional<tables::Header> header = tables::header_of(input, expected.tables->names);
  const std::vector<Field> fields = header ? header->byte_fields() : std::vector<Field>();
  if (fields.empty() || fields.front() < Field::kSharedSecret) return std::nullopt;

  TableReader table(input, fields.front(), *expected.tables);
  TableSummary summary = {fields.front(), std::nullopt, table.label(Field::kAead)};
  if (summary.field == Field::kMessage) {
    table.set_layout(message_layout());
  } else {
    const SchemeEntry& scheme = files::scheme_of(table, expected);
    summary.scheme = scheme.name;
    table.set_layout(summary.field == Field::kSealed ? sealed_layout(scheme)
                                                     : Layout{"shared secret", scheme.shared_secret_bytes});
  }
  for (tables::Rows rows; !table.at_end();) {
    table.read(rows, kRowsPerRead);
    for (const tables::Row& row : rows) {
      if (row.is_good()) {
        summary.count++;
      } else {
        expected.tables->bad_rows->add(table.describe(row));
      }
    }
  }
  expected.tables->bad_rows->require_output_allowed(summary.count);
  return summary;
}

}  // namespace ctrugpu::seal

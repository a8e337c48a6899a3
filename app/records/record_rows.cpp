#include "app/records/record_rows.hpp"

#include <fmt/format.h>

#include <cstring>

#include "app/age/protected.hpp"
#include "app/tables/folder_reader.hpp"
#include "base/thread_pool.hpp"
#include "engine/key_work.hpp"

namespace ctrugpu::files {
namespace {

using tables::Field;

tables::Layout layout_of(const Description& description) {
  return {fmt::format("{} {}", description.scheme->name, description.noun()), description.record_bytes()};
}

class NumberedRows final : public tables::RowReader {
 public:
  NumberedRows(std::unique_ptr<RecordReader> records, tables::BadRows& bad_rows)
      : RowReader(records->input().name(), bad_rows), records_(std::move(records)) {
    layout_ = layout_of(records_->description());
  }

  [[nodiscard]] bool at_end() const override { return next_ == block_.count && records_->at_end(); }
  [[nodiscard]] std::optional<u64> estimated_total() const override { return records_->estimated_total(); }

 private:
  void fill(tables::Rows& rows) override {
    constexpr size_t kRecordsPerBlock = 16 * kFrameRecords;
    for (; !rows.is_full() && !at_end(); next_++) {
      if (next_ == block_.count) {
        records_->read(block_, kRecordsPerBlock);
        next_ = 0;
        if (block_.count == 0) return;
      }
      std::memcpy(rows.records()[rows.size()], block_.record(next_).data(), block_.record_bytes);
      rows.add(block_.first + next_ + 1);
    }
  }

  [[nodiscard]] std::string place_of(u64 line) const override { return fmt::format("record {}", line); }

  std::unique_ptr<RecordReader> records_;
  Block block_;
  size_t next_ = 0;
};

Kind kind_in_table(Input& input, const Expected& expected) {
  if (expected.kind) return *expected.kind;
  const std::optional<tables::Header> header = tables::header_of(input, expected.tables->names);
  std::vector<Kind> kinds;
  for (const Kind kind : {Kind::kPublicKey, Kind::kSecretKey, Kind::kCiphertext}) {
    if (header && header->column(field_of(kind))) kinds.push_back(kind);
  }
  if (kinds.size() == 1) return kinds.front();
  if (!kinds.empty())
    throw Error(ErrorKind::kUsage,
                input.name() + ": the table has more than one kind of record; choose with --kind");
  throw input.bad_input(
      "expected a table whose header has a column named public_key, secret_key or ciphertext, found none; if "
      "it has "
      "another name, give it with --key-column and --kind, or with --ciphertext-column");
}

RecordRows open_table(Input& input, const Expected& expected) {
  const Kind kind = kind_in_table(input, expected);
  auto table = std::make_unique<tables::TableReader>(input, field_of(kind), *expected.tables);
  const SchemeEntry& scheme = scheme_of(*table, expected);
  Description description = {Format::kCsv, kind, &scheme};
  description.compact = kind == Kind::kSecretKey && !scheme.secret_key_is_seed() &&
                        table->usual_size() == scheme.key_seed_bytes;
  table->set_layout(layout_of(description));
  return {std::move(table), description};
}

struct KeyFile {
  Description description;
  Buffer record;
};

KeyFile read_only_record(const std::string& path, const Expected& expected) {
  auto input = std::make_unique<Input>(path);
  if (expected.passphrase != nullptr) input = age::unprotected(std::move(input), *expected.passphrase);
  const std::unique_ptr<RecordReader> reader = open_records(*input, expected);
  Block block;
  reader->read(block, kFrameRecords);
  if (block.count != 1) throw input->bad_input("expected one record in each file of a folder, found more");
  KeyFile file = {reader->description(), Buffer(block.record_bytes)};
  std::memcpy(file.record.data(), block.storage.data(), block.record_bytes);
  return file;
}

// The first file that can be read says what the folder holds.
Description describe_folder(std::span<const std::string> paths, const Expected& expected) {
  std::exception_ptr first_failure;
  for (const std::string& path : paths) {
    try {
      return read_only_record(path, expected).description;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kWrongKey) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  std::rethrow_exception(first_failure);
}

RecordRows open_folder(const std::string& folder, Expected expected) {
  tables::BadRows& bad_rows = *std::exchange(expected.tables, nullptr)->bad_rows;
  if (expected.format == Format::kCsv) expected.format.reset();
  std::vector<std::string> paths = tables::files_in(folder);
  const Description first = describe_folder(paths, expected);
  expected.kind = first.kind;
  expected.scheme = first.scheme;
  // Only secret keys are under a passphrase, which one thread at a time may use.
  if (first.kind != Kind::kSecretKey) expected.passphrase = nullptr;
  const size_t threads = expected.passphrase == nullptr ? memory_threads() : 1;
  const auto load = [expected](const std::string& path) { return read_only_record(path, expected).record; };
  const Description description = {Format::kCsv, first.kind, first.scheme, KeyNaming::kNone, first.compact};
  return {std::make_unique<tables::FolderReader>(folder, std::move(paths), layout_of(description), load,
                                                 threads, bad_rows),
          description};
}

}  // namespace

void require_ids_if_keeping_going(const tables::TableOptions& options, Format output) {
  if (!options.bad_rows->keeps_going() || output == Format::kCsv) return;
  throw Error(ErrorKind::kUsage,
              "--keep-going needs --format csv, since only ids show which rows were left out");
}

Field field_of(Kind kind) {
  constexpr std::array kFieldsByKind = {Field::kPublicKey, Field::kSecretKey, Field::kCiphertext,
                                        Field::kSharedSecret};
  return kFieldsByKind.at(static_cast<size_t>(kind) - 1);
}

bool has_rows(Input& input, const Expected& expected) {
  if (expected.tables == nullptr) return false;
  if (input.is_folder()) return true;
  return expected.format ? expected.format == Format::kCsv : tables::is_table(input, expected.tables->names);
}

RecordRows open_rows(Input& input, const Expected& expected) {
  if (input.is_folder()) return open_folder(input.name(), expected);
  if (has_rows(input, expected)) return open_table(input, expected);
  std::unique_ptr<RecordReader> records = open_records(input, expected);
  const Description description = records->description();
  return {std::make_unique<NumberedRows>(std::move(records), *expected.tables->bad_rows), description};
}

const SchemeEntry& scheme_of(const tables::TableReader& table, const Expected& expected) {
  const std::optional<std::string>& label = table.label(Field::kScheme);
  const SchemeEntry* scheme = expected.scheme != nullptr ? expected.scheme : expected.scheme_if_bare;
  if (!label && scheme == nullptr)
    throw Error(ErrorKind::kUsage,
                table.name() + ": the table has no column that names its scheme; add --scheme");
  if (!label) return *scheme;
  const auto named = std::ranges::find_if(
      all_schemes(), [&](const SchemeEntry& each) { return tables::is_named(*label, each.name); });
  if (named != all_schemes().end() && (expected.scheme == nullptr || expected.scheme == &*named))
    return *named;
  throw Error(ErrorKind::kBadInput,
              fmt::format("{}: expected {}, found {}", table.name(),
                          expected.scheme != nullptr ? fmt::format("the scheme {}", expected.scheme->name)
                                                     : "a scheme that 'ctrugpu info' lists",
                          *label));
}

std::string invalid_key_problem(const Description& description) {
  return fmt::format("expected a valid {} {}, found one that is damaged or fails the scheme's checks",
                     description.scheme->name, noun_of(description.kind));
}

void check_key_rows(tables::Rows& keys, const Description& description, Dispatcher& dispatcher) {
  std::vector<u8> statuses(keys.size());
  if (description.kind == Kind::kPublicKey) {
    tables::for_parts(keys.size(), dispatcher.cpu_threads(), [&](size_t start, size_t end) {
      for (size_t i = start; i < end; i++)
        statuses[i] = description.scheme->key_tools->public_key_is_valid(keys.records()[i]) ? 0 : 1;
    });
  } else if (description.kind == Kind::kSecretKey && !description.holds_seeds() && !keys.empty()) {
    run(dispatcher, CheckKeys{keys.size(), {}, keys.records(), rows_in(statuses.data(), 1)});
  }
  for (size_t i = 0; i < keys.size(); i++) {
    if (statuses[i] != 0 && keys[i].is_good()) keys[i].problem = invalid_key_problem(description);
  }
}

Request::Kind decaps_with(const Description& description, InputColumn keys, InputColumn ciphertexts,
                          OutputColumn shared_secrets) {
  if (description.compact) return DecapsFromSeeds{keys, ciphertexts, shared_secrets};
  return Decaps{keys, ciphertexts, shared_secrets};
}

}  // namespace ctrugpu::files

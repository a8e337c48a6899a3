// Keys and ciphertexts as rows with ids, from a table, a folder or any other file.
#pragma once

#include "app/records/record_file.hpp"
#include "app/tables/table_reader.hpp"
#include "engine/dispatcher.hpp"

namespace ctrugpu::files {

struct RecordRows {
  std::unique_ptr<tables::RowReader> reader;
  Description description;
};

// Whether it is a table or a folder. Leaves it unread.
bool has_rows(Input& input, const Expected& expected);

// The records of any other file are numbered from 1. The input and the table options must outlive the reader.
RecordRows open_rows(Input& input, const Expected& expected);

// The scheme that a table names, which must be any that is expected, or else the expected one.
const SchemeEntry& scheme_of(const tables::TableReader& table, const Expected& expected);

// Throws a usage Error if rows may be left out of an output that has no ids to show which.
void require_ids_if_keeping_going(const tables::TableOptions& options, Format output);

tables::Field field_of(Kind kind);

// The problem of a row whose key the KEM refuses.
std::string invalid_key_problem(const Description& description);
// Marks the rows whose keys fail their scheme's checks or, if they are secret, do not fit their public
// halves.
void check_key_rows(tables::Rows& keys, const Description& description, Dispatcher& dispatcher);

// The request that decapsulates with secret keys of that description.
Request::Kind decaps_with(const Description& description, InputColumn keys, InputColumn ciphertexts,
                          OutputColumn shared_secrets);

}  // namespace ctrugpu::files

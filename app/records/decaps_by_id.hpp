// Decapsulation of a table or folder of ciphertexts, each with the key that has its id.
#pragma once

#include "app/os/pipeline.hpp"
#include "app/records/record_rows.hpp"

namespace ctrugpu::files {

// Throws unless the output may be committed.
void decaps_by_id(RecordRows& keys, tables::RowReader& ciphertexts, RecordWriter& secrets,
                  Dispatcher& dispatcher, tables::BadRows& bad_rows, const ProgressReport& progress);

}  // namespace ctrugpu::files

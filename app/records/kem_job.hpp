// Key generation, encapsulation and decapsulation from files to files, in bounded memory.
#pragma once

#include "app/os/output.hpp"
#include "app/os/pipeline.hpp"
#include "app/records/records.hpp"
#include "app/tables/table_reader.hpp"
#include "engine/engine.hpp"

namespace ctrugpu::files {

// The paths are the columns of a Batch, and are absent where the operation has no such column.
struct KemJob {
  Operation operation = Operation::kKeygen;
  std::optional<std::string> keys;
  std::optional<std::string> inputs;  // seeds, which are optional, or ciphertexts
  std::optional<std::string> outputs;
  std::string secrets;
  std::optional<std::string> ids;  // for the keys that keygen makes

  const SchemeEntry* scheme = nullptr;  // may be null if the inputs describe themselves
  std::optional<u64> count;
  std::optional<Format> input_format;  // of keygen's seeds, encaps's keys or decaps's ciphertexts
  std::optional<Format> format;  // by default csv if there are ids or an input is a table, and otherwise ctru
  const tables::TableOptions* tables = nullptr;  // which is required
  bool compact = false;  // of the secret keys that are written, and of bare ones that are read
  Overwrite overwrite;
  bool protect = false;  // the secret keys that are written, under a passphrase
  std::optional<std::string> passphrase_file;
  std::string backend = "auto";  // as for a Dispatcher
  EngineSettings settings;
};

void run_kem_job(const KemJob& job, const ProgressReport& progress);

}  // namespace ctrugpu::files

// Seals a message to each of many keys, or opens them, in bounded memory.
#pragma once

#include "app/os/pipeline.hpp"
#include "app/seal/sealed_rows.hpp"

namespace ctrugpu::seal {

struct Job {
  bool opens = false;
  std::string keys;
  std::optional<std::string> message;  // to seal to every key
  std::optional<std::string> rows;     // otherwise the messages to seal, or those to open
  std::string output;
  bool output_is_folder = false;

  std::string info;
  std::optional<hpke::Aead> aead;
  files::Expected expected_keys;  // which also has the options for every table
  std::optional<std::string> passphrase_file;
  Overwrite overwrite;
  std::string backend = "auto";  // as for a Dispatcher
  EngineSettings settings;
};

// Bad rows go to the job's BadRows, which decides whether the output appears.
void run(const Job& job, const ProgressReport& progress);

}  // namespace ctrugpu::seal

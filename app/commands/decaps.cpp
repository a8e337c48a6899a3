#include "app/commands/commands.hpp"
#include "app/commands/file_flags.hpp"

namespace ctrugpu::app {

Command decaps_command() {
  const auto options = std::make_shared<KemFlags>();
  files::KemJob& job = options->job;
  std::vector<Flag> flags = {
      {"--secret-key", "FILE", &job.keys, "One key for every record, or one a record; - is standard input",
       true},
      {"--ciphertext", "FILE", &job.inputs, "The ciphertexts", true},
      {"--shared-secret", "FILE", &job.secrets, "Where to write the shared secrets; - is standard output",
       true},
      options->input_format_flag("the ciphertexts"),
      options->input_scheme_flag(),
      options->compact_flag(),
      options->format_flag(
          "hex writes the secrets as lines, csv (default with a table) as a table, and any other raw"),
      options->passphrase_file_flag(),
      options->force_flag(),
  };
  options->table.declare(flags, {tables::Field::kSecretKey, tables::Field::kCiphertext});
  options->engine.declare(flags);
  return {"decaps", "Recover the shared secrets from ciphertexts", flags,
          [options] { options->run(Operation::kDecaps); }};
}

}  // namespace ctrugpu::app

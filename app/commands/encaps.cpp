#include "app/commands/commands.hpp"
#include "app/commands/file_flags.hpp"

namespace ctrugpu::app {

Command encaps_command() {
  const auto options = std::make_shared<KemFlags>();
  files::KemJob& job = options->job;
  std::vector<Flag> flags = {
      {"--public-key", "FILE", &job.keys, "One key for every record, or one a record; - is standard input",
       true},
      {"--ciphertext", "FILE", &job.outputs, "Where to write the ciphertexts; - is standard output", true},
      {"--shared-secret", "FILE", &job.secrets, "Where to write the shared secrets", true},
      options->input_format_flag("the public keys"),
      options->input_scheme_flag(),
      {"--count", "N", &job.count, "Encapsulations to make (default: one for each key)"},
      {"--seeds", "FILE", &job.inputs,
       "For tests only: a raw or hex seed for each encapsulation, in place of randomness"},
      options->format_flag("ctru (default), csv (default with a table), pem, hex or raw; the secrets are raw "
                           "unless it is hex or csv"),
      options->force_flag(),
  };
  options->table.declare(flags, {tables::Field::kPublicKey});
  options->engine.declare(flags);
  return {"encaps", "Make shared secrets, and the ciphertexts that carry them to a key's owner", flags,
          [options] { options->run(Operation::kEncaps); }};
}

}  // namespace ctrugpu::app

#include "app/commands/age_keys.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/file_flags.hpp"

namespace ctrugpu::app {
namespace {

struct KeygenOptions : KemFlags {
  bool age = false;
};

}  // namespace

Command keygen_command() {
  const auto options = std::make_shared<KeygenOptions>();
  files::KemJob& job = options->job;
  std::vector<Flag> flags = {
      {"--public-key", "FILE", &job.outputs, "Where to write the public keys; - is standard output", true},
      {"--secret-key", "FILE", &job.secrets, "Where to write the secret keys", true},
      {"--scheme", "NAME", &options->scheme, "The scheme (default " + std::string(kDefaultScheme) + ")"},
      {"--age", "", &options->age, "Make recipients and identities, for encrypt and decrypt"},
      {"--count", "N", &job.count, "Key pairs to make (default 1)"},
      {"--ids", "FILE", &job.ids, "Make a key pair for each id in this list or table, and write tables"},
      {"--seeds", "FILE", &job.inputs,
       "For tests only: a raw or hex seed for each key pair, in place of randomness"},
      options->input_format_flag("the seeds"),
      options->format_flag("ctru (default), csv (default with --ids), pem, hex or raw; for ML-KEM and X-Wing "
                           "also pkix or der; for ML-KEM also "
                           "pkix-seed or pkix-expanded"),
      options->compact_flag("Store each secret key as its seed"),
      options->passphrase_flag("Keep the secret keys under a passphrase, typed at the terminal"),
      options->passphrase_file_flag("Keep the secret keys under the passphrase in this file"),
      options->force_flag(),
  };
  options->table.declare(flags, {});
  options->engine.declare(flags);
  return {"keygen", "Generate key pairs", flags,
          [options] { options->age ? generate_age_identities(*options) : options->run(Operation::kKeygen); }};
}

}  // namespace ctrugpu::app

#include "app/commands/commands.hpp"
#include "app/commands/file_flags.hpp"

namespace ctrugpu::app {
namespace {

struct PubkeyOptions : FileFlags {
  std::string secret_key;
  std::string public_key;
};

}  // namespace

Command pubkey_command() {
  const auto options = std::make_shared<PubkeyOptions>();
  options->kind = name_of(files::Kind::kSecretKey);
  std::vector<Flag> flags = {
      {"--secret-key", "FILE", &options->secret_key, "The secret keys; - is standard input", true},
      {"--public-key", "FILE", &options->public_key, "Where to write the public keys; - is standard output",
       true},
      options->input_format_flag("the secret keys"),
      options->input_scheme_flag(),
      options->compact_flag(),
      options->format_flag("ctru (default), csv (default with a table), pem, hex or raw; for ML-KEM and "
                           "X-Wing also pkix or der"),
      options->passphrase_file_flag(),
      options->force_flag(),
  };
  options->table.declare(flags, {tables::Field::kSecretKey});
  options->engine.declare(flags);
  return {"pubkey", "Get the public keys from secret keys", flags, [options] {
            options->table.run(files::Kind::kSecretKey, [&](const tables::TableOptions& table_options) {
              rewrite_files("pubkey", {options->secret_key}, {files::Range{}}, options->public_key, *options,
                            files::Kind::kPublicKey, table_options);
            });
          }};
}

}  // namespace ctrugpu::app

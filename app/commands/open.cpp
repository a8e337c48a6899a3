#include "app/commands/commands.hpp"
#include "app/commands/seal_flags.hpp"

namespace ctrugpu::app {

Command open_command() {
  const auto options = std::make_shared<SealFlags>();
  options->kind = name_of(files::Kind::kSecretKey);
  seal::Job& job = options->job;
  job.opens = true;
  std::vector<Flag> flags = {
      {"--secret-key", "FILE", &job.keys, "The devices' keys: a table, a folder or any file of keys", true},
      {"--sealed", "FILE", &job.rows, "What seal wrote: its table, its folder, or one file from that", true},
      options->compact_flag(),
      options->passphrase_file_flag(),
  };
  options->declare_shared(flags);
  return {"open", "Decrypt and authenticate sealed messages", flags, [options] { options->run(); }};
}

}  // namespace ctrugpu::app

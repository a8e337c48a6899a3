#include "app/commands/commands.hpp"
#include "app/commands/seal_flags.hpp"

namespace ctrugpu::app {

Command seal_command() {
  const auto options = std::make_shared<SealFlags>();
  options->kind = name_of(files::Kind::kPublicKey);
  seal::Job& job = options->job;
  std::vector<Flag> flags = {
      {"--public-key", "FILE", &job.keys, "The devices' keys: a table, a folder or any file of keys", true},
      {"--message", "FILE", &job.message, "One message for every key, of up to 1 MiB; - is standard input"},
      {"--messages", "FILE", &job.rows, "A table or folder with a message for each id"},
      {"--encoding", "NAME", &options->table.encoding,
       "hex or base64, for a table of messages that could be either"},
  };
  options->declare_shared(flags);
  return {"seal", "Encrypt a message to each of many devices, with HPKE", flags,
          [options] { options->run(); }};
}

}  // namespace ctrugpu::app

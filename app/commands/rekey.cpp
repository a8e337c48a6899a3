#include "app/commands/commands.hpp"
#include "app/commands/stream_flags.hpp"

namespace ctrugpu::app {
namespace {

void run_rekey(const StreamFlags& options) {
  options.require_audience();
  age::ManyFiles job = options.many_files(age::ManyFiles::Task::kRekey, "rekey");
  age::Passphrase passphrase(options.opening.passphrase_file);
  age::Unlocker unlocker(options.identity_files, passphrase, options.compute());
  const age::Audience audience = options.audience();
  job.unlocker = &unlocker;
  job.audience = &audience;
  age::convert_files(job);
}

}  // namespace

Command rekey_command() {
  const auto options = std::make_shared<StreamFlags>();
  std::vector<Flag> flags;
  options->declare_identities(flags);
  options->new_passphrase_flag = "--new-passphrase-file";
  options->declare_recipients(flags);
  options->declare_compute(flags);
  options->declare_inputs(flags, "The encrypted files");
  return {"rekey", "Encrypt age files again in place, to other recipients", flags,
          [options] { run_rekey(*options); }};
}

}  // namespace ctrugpu::app

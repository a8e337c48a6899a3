#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/commands/overwrite.hpp"
#include "app/commands/stream_flags.hpp"

namespace ctrugpu::app {
namespace {

void encrypt_many(const StreamFlags& options) {
  age::ManyFiles job = options.many_files(age::ManyFiles::Task::kEncrypt, "encrypt");
  const age::Audience audience = options.audience();
  job.audience = &audience;
  job.overwrite = overwrite_if(options.writing.force, [&] { return audience.passphrase(); });
  age::convert_files(job);
}

// When the command that feeds a pipe fails, all that arrives here is an empty input. So only an empty regular
// file that was named may replace data.
void refuse_to_replace_with_nothing(const std::string& path, Input& input, const Output& output) {
  const bool is_named_file = input.size() && !is_inherited_input(path);
  if (is_named_file || !output.replaces_data() || !input.at_end()) return;
  throw input.bad_input(fmt::format(
      "it is empty, as after a failed command, so {} is kept; to encrypt nothing there, remove it first",
      output.name()));
}

void encrypt_one(const StreamFlags& options) {
  using Contents = OutputRequest::Contents;
  std::optional<age::Audience> audience;
  OutputSet outputs = options.only_output(
      {.path = options.output_path(),
       .instead_of_terminal = options.armor ? "" : "name a file with -o, or use -a",
       .contents = options.writing.has_passphrase() ? Contents::kUnknown : Contents::kNoSecretKey},
      overwrite_if(options.writing.force, [&] { return audience ? audience->passphrase() : Bytes(); }));
  const std::string path = options.only_input();
  Input input(path);
  // The command that feeds a pipe may be asking at the same terminal, so wait for its first bytes.
  if (options.writing.passphrase && !input.is_terminal()) {
    input.available();
    refuse_to_replace_with_nothing(path, input, outputs[0]);
  }
  audience.emplace(options.audience());
  refuse_to_replace_with_nothing(path, input, outputs[0]);
  age::encrypt(input, audience->headers(1).front(), options.armor, outputs[0],
               outputs[0].is_terminal() ? nullptr : follow("encrypt", input));
  outputs.commit();
}

}  // namespace

Command encrypt_command() {
  const auto options = std::make_shared<StreamFlags>();
  std::vector<Flag> flags;
  options->declare_recipients(flags);
  options->declare_outputs(flags);
  options->declare_compute(flags);
  options->declare_inputs(flags, "What to read (default: standard input)");
  return {"encrypt", "Encrypt files in the age format", flags, [options] {
            options->require_audience();
            (options->folder ? encrypt_many : encrypt_one)(*options);
          }};
}

}  // namespace ctrugpu::app

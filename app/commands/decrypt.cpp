#include <algorithm>

#include "app/commands/commands.hpp"
#include "app/commands/overwrite.hpp"
#include "app/commands/stream_flags.hpp"

namespace ctrugpu::app {
namespace {

// Passes text on, and refuses the control characters with which a sender could drive a terminal.
class TextOnly final : public Sink {
 public:
  explicit TextOnly(Output& terminal) : terminal_(terminal) {}

  void write_parts(std::span<const Bytes> parts) override {
    for (const Bytes part : parts) {
      if (std::ranges::any_of(part, [this](u8 byte) { return is_control(byte); })) {
        throw Error(ErrorKind::kUsage,
                    terminal_.name() + ": binary data is not written to a terminal; name a file with -o");
      }
    }
    terminal_.write_parts(parts);
  }
  void finish() override { terminal_.finish(); }

 private:
  bool is_control(u8 byte) {
    const bool second_of_c1 = std::exchange(previous_, byte) == 0xc2 && byte < 0xa0;  // U+0080 to U+009F
    return second_of_c1 || byte == 0x7f || (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r');
  }

  Output& terminal_;
  u8 previous_ = 0;
};

struct DecryptOptions : StreamFlags {
  bool check = false;
};

void decrypt_many(const DecryptOptions& options) {
  using Task = age::ManyFiles::Task;
  age::ManyFiles job = options.many_files(options.check ? Task::kCheck : Task::kDecrypt, "decrypt");
  age::Passphrase passphrase(options.opening.passphrase_file);
  age::Unlocker unlocker(options.identity_files, passphrase, options.compute());
  job.unlocker = &unlocker;
  job.overwrite = overwrite_if(options.writing.force);
  age::convert_files(job);
}

// Unlocks the only input, and calls `use` with it.
void with_only_input(const StreamFlags& options,
                     const std::function<void(age::EncryptedFile&, const Input&)>& use) {
  const std::string path = options.only_input();
  age::Passphrase passphrase(options.opening.passphrase_file);
  age::Unlocker unlocker(options.identity_files, passphrase, options.compute());
  Input input(path);
  age::EncryptedFile file(input);
  if (options.identity_files.empty() && !passphrase.is_from_file() && !file.needs_passphrase())
    throw Error(ErrorKind::kUsage,
                input.name() + ": it is encrypted to recipients; name a key with -i or --identity");
  unlocker.unlock(file);
  use(file, input);
}

void decrypt_one(const DecryptOptions& options) {
  OutputSet outputs = options.only_output(
      {.path = options.output_path(), .secret = true, .contents = OutputRequest::Contents::kUnknown},
      overwrite_if(options.writing.force));
  with_only_input(options, [&](age::EncryptedFile& file, const Input& input) {
    if (!outputs[0].is_terminal()) return file.decrypt(outputs[0], follow("decrypt", input));
    TextOnly terminal(outputs[0]);
    file.decrypt(terminal);
  });
  outputs.commit();
}

void check(const DecryptOptions& options) {
  if (options.output || options.folder || options.parents || options.writing.force)
    throw Error(ErrorKind::kUsage,
                "--check writes nothing, so it takes no -o, --output-dir, --parents or --force");
  if (options.list || options.inputs.size() > 1) return decrypt_many(options);
  with_only_input(options,
                  [](age::EncryptedFile& file, const Input& input) { file.check(follow("decrypt", input)); });
}

}  // namespace

Command decrypt_command() {
  const auto options = std::make_shared<DecryptOptions>();
  std::vector<Flag> flags;
  options->declare_identities(flags);
  options->declare_outputs(flags);
  flags.push_back({"--check", "", &options->check, "Only prove that the inputs open, and write nothing"});
  options->declare_compute(flags);
  options->declare_inputs(flags, "What to read (default: standard input)");
  return {"decrypt", "Decrypt files in the age format", flags, [options] {
            (options->check ? check : options->folder ? decrypt_many : decrypt_one)(*options);
          }};
}

}  // namespace ctrugpu::app

#include "app/commands/seal_flags.hpp"

#include "app/commands/overwrite.hpp"

namespace ctrugpu::app {

using tables::Field;

void SealFlags::declare_shared(std::vector<Flag>& flags) {
  flags.insert(
      flags.end(),
      {{"-o,--output", "FILE", &output, "The file to write; - is standard output"},
       {"--output-dir", "DIR", &folder, "Write a bare file here for each id, in place of a table"},
       {"--info", "TEXT", &job.info, "What the messages are for; a message opens only with the same text"},
       {"--aead", "NAME", &aead, "aes-256-gcm (default), aes-128-gcm or chacha20-poly1305"},
       input_format_flag("the keys"),
       input_scheme_flag(),
       force_flag()});
  table.declare(flags, {Field::kPublicKey, job.opens ? Field::kSealed : Field::kMessage});
  engine.declare(flags);
}

void SealFlags::run() const {
  if (output.has_value() == folder.has_value())
    throw Error(ErrorKind::kUsage, "expected either -o or --output-dir");
  if (job.message.has_value() == job.rows.has_value())
    throw Error(ErrorKind::kUsage, "expected either --message or --messages");
  seal::Job whole = job;
  whole.output = output.value_or(folder.value_or(""));
  whole.output_is_folder = folder.has_value();
  if (aead) whole.aead = hpke::parse_aead(*aead);
  whole.expected_keys = expected();
  whole.passphrase_file = passphrase_file;
  whole.overwrite = overwrite_if(force);
  whole.backend = engine.backend;
  whole.settings = engine.settings();
  table.run(whole.expected_keys.kind, [&](const tables::TableOptions& options) {
    whole.expected_keys.tables = &options;
    seal::run(whole, show_progress(job.opens ? "open" : "seal"));
  });
}

}  // namespace ctrugpu::app

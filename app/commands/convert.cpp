#include "app/commands/commands.hpp"
#include "app/commands/file_flags.hpp"

namespace ctrugpu::app {
namespace {

struct ConvertOptions : FileFlags {
  std::vector<std::string> inputs;
  std::optional<std::string> records;
  std::string output;
};

void run_convert(const ConvertOptions& options) {
  if (options.records && options.table.keep_going)
    throw Error(ErrorKind::kUsage, "expected --records or --keep-going, found both");
  options.table.run(options.expected().kind, [&](const tables::TableOptions& table_options) {
    rewrite_files("convert", options.inputs,
                  options.records ? files::parse_ranges(*options.records) : std::vector{files::Range{}},
                  options.output, options, std::nullopt, table_options);
  });
}

}  // namespace

Command convert_command() {
  const auto options = std::make_shared<ConvertOptions>();
  std::vector<Flag> flags = {
      {"input", "FILE", &options->inputs, "The files to read, in order; - is standard input", true},
      {"-o,--output", "FILE", &options->output, "The file to write; - is standard output", true},
      options->format_flag("ctru (default), pem, hex, raw or csv; for ML-KEM and X-Wing keys also pkix or "
                           "der; for ML-KEM keys "
                           "also pkix-seed or pkix-expanded"),
      options->input_format_flag("the inputs; hex-seed or raw-seed for bare seeds"),
      options->input_scheme_flag(),
      options->kind_flag(),
      {"--records", "LIST", &options->records, "Only these, counted from 1, such as 1-100,205,300-"},
      options->compact_flag("Store each secret key as its seed"),
      options->passphrase_flag("Keep secret keys under a new passphrase, typed at the terminal"),
      options->passphrase_file_flag(
          "The passphrase of protected inputs, and of the secret keys that are written"),
      {"--no-passphrase", "", &options->no_passphrase,
       "Write secret keys in the clear, even if they were under a passphrase"},
      options->force_flag(),
  };
  options->table.declare(flags, {tables::Field::kPublicKey, tables::Field::kCiphertext});
  options->engine.declare(flags);
  return {"convert", "Write keys or ciphertexts in another format, select some, or join files", flags,
          [options] { run_convert(*options); }};
}

}  // namespace ctrugpu::app

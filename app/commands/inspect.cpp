#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/age/protected.hpp"
#include "app/commands/age_keys.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/file_flags.hpp"
#include "app/records/rewrite.hpp"
#include "app/seal/sealed_rows.hpp"
#include "app/text/encoding.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::app {
namespace {

struct InspectOptions : FileFlags {
  std::string input;
  bool json = false;
};

nlohmann::ordered_json describe_table(const seal::TableSummary& table) {
  std::string kind(name_of(table.field));
  std::ranges::replace(kind, '_', '-');
  nlohmann::ordered_json facts = {{"format", name_of(files::Format::kCsv)}, {"kind", kind}};
  if (table.scheme) facts["scheme"] = *table.scheme;
  if (table.aead) facts["aead"] = printable(*table.aead);
  facts["count"] = table.count;
  return facts;
}

nlohmann::ordered_json describe_records(Input& input, const files::Expected& expected,
                                        const EngineFlags& engine) {
  if (const auto table = seal::summarise_table(input, expected)) return describe_table(*table);
  const auto reader = files::open_records(input, expected);
  Dispatcher dispatcher(*reader->description().scheme, engine.backend, engine.settings());
  const files::Summary summary = files::summarise(*reader, dispatcher, show_progress("inspect"));
  const files::Description& description = summary.description;
  nlohmann::ordered_json facts = {{"format", input.is_folder() ? "folder" : name_of(description.format)},
                                  {"kind", name_of(description.kind)},
                                  {"scheme", description.scheme->name},
                                  {"count", summary.count},
                                  {"record_bytes", description.record_bytes()},
                                  {"keys", nullptr},
                                  {"fingerprint", nullptr}};
  if (description.compact) facts["compact"] = true;
  if (summary.fingerprint) {
    facts["keys"] = description.naming == files::KeyNaming::kOneKey ? 1 : summary.count;
    facts["fingerprint"] = to_hex(*summary.fingerprint);
  }
  return facts;
}

std::string as_lines(const nlohmann::ordered_json& facts) {
  std::string text;
  for (const auto& fact : facts.items()) {
    const nlohmann::ordered_json& value = fact.value();
    const std::string shown = value.is_string() ? value.get<std::string>() : value.dump();
    text += fmt::format("{:<14}{}\n", fact.key() + ":", value.is_null() ? "unknown" : shown);
  }
  return text;
}

void run_inspect(const InspectOptions& options, const tables::TableOptions& table_options) {
  files::Expected expected = options.expected();
  expected.tables = &table_options;
  refuse_two_standard_inputs(options.with_passphrase_file({options.input}));
  auto file = Input::file_or_folder(options.input);
  age::Passphrase passphrase(options.passphrase_file);
  expected.passphrase = &passphrase;
  if (options.has_passphrase()) file = age::unprotected(std::move(file), passphrase);
  Input& input = *file;
  const std::optional<age::Kind> kind = expected.format ? std::nullopt : age::kind_of(input);
  const nlohmann::ordered_json facts =
      kind ? describe_age_file(input, *kind, options) : describe_records(input, expected, options.engine);
  print_checked(options.json ? facts.dump(2) + "\n" : as_lines(facts));
}

}  // namespace

Command inspect_command() {
  const auto options = std::make_shared<InspectOptions>();
  std::vector<Flag> flags = {
      {"input", "FILE", &options->input, "The file; - is standard input", true},
      options->input_format_flag("the file"),
      options->input_scheme_flag(),
      options->compact_flag(),
      options->kind_flag(),
      options->passphrase_flag("Look inside a protected file, whose passphrase is typed at the terminal"),
      options->passphrase_file_flag("Look inside a protected file, with the passphrase in this file"),
      {"--json", "", &options->json, "Print JSON"},
  };
  options->table.declare(flags, {tables::Field::kPublicKey, tables::Field::kCiphertext}, /*writes=*/false);
  options->engine.declare(flags);
  return {"inspect", "Check a file and say what it holds, without showing a secret", flags, [options] {
            options->table.run(options->expected().kind, [&](const tables::TableOptions& table_options) {
              run_inspect(*options, table_options);
            });
          }};
}

}  // namespace ctrugpu::app

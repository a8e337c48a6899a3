#include "app/commands/file_flags.hpp"

#include <fmt/format.h>

#include "app/age/protected.hpp"
#include "app/commands/age_keys.hpp"
#include "app/commands/overwrite.hpp"
#include "app/commands/progress.hpp"
#include "app/os/terminal.hpp"
#include "app/records/record_rows.hpp"
#include "app/records/rewrite.hpp"
#include "app/text/phrases.hpp"
#include "base/names.hpp"
#include "engine/choice.hpp"

namespace ctrugpu::app {
namespace {

// Returns the layer that encrypts secret keys on their way to `output`, or null if they go in the clear.
std::unique_ptr<Sink> protect_secret_keys(Sink& output, files::Format format, const FileFlags& flags,
                                          age::Passphrase& of_inputs) {
  if (flags.no_passphrase) return nullptr;
  const bool armor = is_text(format);
  if (flags.passphrase) {
    age::Passphrase typed;
    return age::protect(output, typed, armor);
  }
  if (of_inputs.is_from_file() || of_inputs.was_needed()) return age::protect(output, of_inputs, armor);
  // The output is streamed, so it is too late to encrypt it when a later key turns out to be protected.
  of_inputs.forbid(
      "a protected key follows unprotected ones; add -p or --passphrase-file to protect the output, or "
      "--no-passphrase");
  return nullptr;
}

struct InputFormat {
  std::string_view name;
  files::Format format;
  bool holds_seeds = false;
};

InputFormat parse_input_format(std::string_view name) {
  using files::Format;
  constexpr std::array<InputFormat, 9> kInputFormats = {{{"ctru", Format::kCtru},
                                                         {"pem", Format::kPem},
                                                         {"hex", Format::kHex},
                                                         {"raw", Format::kRaw},
                                                         {"csv", Format::kCsv},
                                                         {"hex-seed", Format::kHex, true},
                                                         {"raw-seed", Format::kRaw, true},
                                                         {"pkix", Format::kPkix},
                                                         {"der", Format::kDer}}};
  std::vector<std::string> names;
  for (const InputFormat& each : kInputFormats) {
    if (each.name == lower_case(name)) return each;
    names.emplace_back(each.name);
  }
  throw Error(ErrorKind::kUsage,
              fmt::format("unknown input format '{}'; choose from {}", name, joined(names)));
}

}  // namespace

Flag FileFlags::input_scheme_flag() {
  return {"--scheme", "NAME", &scheme, "The scheme: needed for hex and raw input, and checked for any other"};
}

Flag FileFlags::kind_flag() {
  return {"--kind", "KIND", &kind, "public-key, secret-key or ciphertext: needed for hex and raw input"};
}

Flag FileFlags::input_format_flag(std::string_view of_what) {
  return {"--input-format", "NAME", &input_format,
          fmt::format("The format of {} (default: recognised by the content)", of_what)};
}

Flag FileFlags::format_flag(std::string help) {
  return {"--format", "NAME", &format, std::move(help)};
}

Flag FileFlags::compact_flag(std::string help) {
  return {"--compact", "", &compact, std::move(help)};
}

Flag FileFlags::force_flag() {
  return {"--force", "", &force, "Replace outputs that exist"};
}

Flag FileFlags::passphrase_flag(std::string help) {
  return {"-p,--passphrase", "", &passphrase, std::move(help)};
}

Flag FileFlags::passphrase_file_flag(std::string help) {
  return {"--passphrase-file", "FILE", &passphrase_file, std::move(help)};
}

std::vector<std::string> FileFlags::with_passphrase_file(std::vector<std::string> paths) const {
  if (passphrase_file) paths.push_back(*passphrase_file);
  return paths;
}

files::Expected FileFlags::expected() const {
  files::Expected given = {kind ? std::optional(files::parse_kind(*kind)) : std::nullopt,
                           scheme ? &find_scheme(*scheme) : nullptr, nullptr, compact};
  if (input_format) {
    const InputFormat stated = parse_input_format(*input_format);
    given.format = stated.format;
    given.compact_if_bare |= stated.holds_seeds;
  }
  if (given.compact_if_bare && given.kind.value_or(files::Kind::kSecretKey) != files::Kind::kSecretKey)
    throw Error(ErrorKind::kUsage, "--compact, raw-seed and hex-seed are for secret keys");
  if (given.compact_if_bare) given.kind = files::Kind::kSecretKey;
  return given;
}

files::Format FileFlags::output_format() const {
  return format ? files::parse_format(*format) : files::Format::kCtru;
}

void KemFlags::run(Operation operation) const {
  files::KemJob whole = job;
  whole.operation = operation;
  whole.scheme = expected().scheme;
  if (whole.scheme == nullptr && operation == Operation::kKeygen) whole.scheme = &find_scheme(kDefaultScheme);
  if (job.count) count_within("--count", *job.count, files::kMaxRecords);
  if (input_format && parse_input_format(*input_format).holds_seeds)
    throw Error(ErrorKind::kUsage,
                "--input-format raw-seed and hex-seed are for pubkey, convert and inspect");
  whole.input_format = expected().format;
  if (format) whole.format = output_format();
  whole.compact = compact;
  whole.overwrite = overwrite_if(force);
  whole.protect = has_passphrase();
  whole.passphrase_file = passphrase_file;
  whole.backend = engine.backend;
  whole.settings = engine.settings();
  const files::Kind keys =
      operation == Operation::kEncaps ? files::Kind::kPublicKey : files::Kind::kSecretKey;
  table.run(keys, [&](const tables::TableOptions& options) {
    whole.tables = &options;
    files::run_kem_job(whole, show_progress(name_of(operation)));
  });
}

ProgressReport show_progress(std::string_view command) {
  const auto line = std::make_shared<Progress>(std::string(command), "records");
  return [line](u64 done, std::optional<u64> total) { line->update(done, total); };
}

void rewrite_files(std::string_view command, const std::vector<std::string>& from,
                   std::vector<files::Range> ranges, const std::string& to, const FileFlags& flags,
                   std::optional<files::Kind> kind, const tables::TableOptions& table_options) {
  files::Expected expected = flags.expected();
  expected.tables = &table_options;
  // For convert, --compact describes only the output.
  if (!kind)
    expected.compact_if_bare = flags.input_format && parse_input_format(*flags.input_format).holds_seeds;
  if (flags.passphrase && flags.no_passphrase)
    throw Error(ErrorKind::kUsage, "expected -p or --no-passphrase, found both");
  const EngineSettings settings = flags.engine.settings();
  files::Format format = flags.output_format();
  const std::vector<std::string> paths_read = flags.with_passphrase_file(from);
  refuse_two_standard_inputs(paths_read);
  age::Passphrase passphrase(flags.passphrase_file);
  expected.passphrase = &passphrase;
  const auto open_input = [&](const std::string& path) {
    auto input = Input::file_or_folder(path);
    // Only secret keys are kept in age files, so a stated format of other records is taken at its word.
    if (expected.format && expected.kind.value_or(files::Kind::kSecretKey) != files::Kind::kSecretKey)
      return input;
    return age::unprotected(std::move(input), passphrase);
  };
  const auto read = [&](std::unique_ptr<Input> input) {
    auto reader = files::open_records(*input, expected);
    return files::RecordFile{std::move(input), std::move(reader)};
  };
  std::unique_ptr<Input> first = open_input(from.front());
  if (kind == files::Kind::kPublicKey && !expected.format && age::kind_of(*first) == age::Kind::kIdentity) {
    return write_age_recipients(*first, paths_read, to, flags);
  }
  // pubkey keeps a table's ids unless it is told otherwise, while convert is there to change the format.
  if (kind && !flags.format && files::has_rows(*first, expected)) format = files::Format::kCsv;
  files::require_ids_if_keeping_going(table_options, format);
  files::Selection records(read(std::move(first)), from, std::move(ranges),
                           [&](const std::string& path) { return read(open_input(path)); });
  const files::Kind written = kind.value_or(records.description().kind);
  OutputSet outputs({files::request_output(to, format, written)}, paths_read, overwrite_if(flags.force));
  files::Selection::Naming names = {files::KeyNaming::kEachRecord};
  if (!is_key(written) && is_container(format)) names = records.survey_naming();
  const SchemeEntry& scheme = *records.description().scheme;
  const files::Description description =
      describe_output(format, written, scheme, names.naming, flags.compact);
  if (flags.passphrase && written != files::Kind::kSecretKey)
    throw Error(ErrorKind::kUsage, "-p is for secret keys");
  Dispatcher dispatcher(scheme, flags.engine.backend, settings);
  const std::unique_ptr<Sink> protection = written == files::Kind::kSecretKey
                                               ? protect_secret_keys(outputs[0], format, flags, passphrase)
                                               : nullptr;
  files::rewrite(records, protection ? *protection : outputs[0], description, dispatcher,
                 show_progress(command));
  outputs.commit();
  if (names.why_lost.empty()) return;
  report("warning: " + outputs[0].name() + " does not name its keys, so decaps cannot notice wrong ones: ",
         names.why_lost);
}

}  // namespace ctrugpu::app

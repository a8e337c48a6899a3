#include "app/commands/stream_flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/age/key_file.hpp"
#include "app/commands/progress.hpp"
#include "app/os/terminal.hpp"
#include "app/text/name_list.hpp"
#include "base/names.hpp"
#include "engine/choice.hpp"

namespace ctrugpu::app {
namespace {

void refuse_if(bool is_wrong, const char* message) {
  if (is_wrong) throw Error(ErrorKind::kUsage, message);
}

}  // namespace

void StreamFlags::declare_identities(std::vector<Flag>& flags) {
  flags.push_back(
      {"-i,--identity", "FILE", &identity_files, "Try the identities in this file; may be repeated"});
  flags.push_back(opening.passphrase_file_flag("The passphrase of the input, or of a file of identities"));
}

void StreamFlags::declare_recipients(std::vector<Flag>& flags) {
  flags.push_back({"-r,--recipient", "TEXT", &recipients, "Encrypt to this recipient; may be repeated"});
  flags.push_back({"-R,--recipients-file", "FILE", &recipient_files,
                   "Encrypt to the recipients in this file; may be repeated"});
  flags.push_back(writing.passphrase_flag("Encrypt under a passphrase instead, typed at the terminal"));
  flags.push_back(writing.passphrase_file_flag("Encrypt under the passphrase in this file instead"));
  flags.back().names = new_passphrase_flag;
  flags.push_back({"-a,--armor", "", &armor, "Write text"});
}

void StreamFlags::declare_outputs(std::vector<Flag>& flags) {
  flags.push_back({"-o,--output", "FILE", &output, "Where to write (default: standard output)"});
  flags.push_back({"--output-dir", "DIR", &folder, "Write a file here for each of any number of inputs"});
  flags.push_back({"--parents", "", &parents, "With --output-dir, keep the folders in the inputs' names"});
  flags.push_back(writing.force_flag());
}

void StreamFlags::declare_compute(std::vector<Flag>& flags) {
  flags.push_back(
      {"--backend", "NAME", &engine.backend, "auto (default), cpu, or the name of a CPU back end"});
  flags.push_back({"--threads", "N", &engine.threads, "Threads that compute (default: every core)"});
}

void StreamFlags::declare_inputs(std::vector<Flag>& flags, std::string help) {
  flags.push_back(
      {"--files0-from", "FILE", &list, "Take the inputs' names from here, as find -print0 writes them"});
  flags.push_back({"input", "FILE", &inputs, std::move(help)});
}

void StreamFlags::require_audience() const {
  const bool has_recipients = !recipients.empty() || !recipient_files.empty();
  refuse_if(!has_recipients && !writing.has_passphrase(),
            "expected a recipient, with -r or -R, or -p for a passphrase; 'ctrugpu keygen --age' makes a "
            "recipient");
  refuse_if(has_recipients && writing.has_passphrase(),
            "age's files have recipients or a passphrase, never both");
}

age::Audience StreamFlags::audience() const {
  const age::Compute where = compute();
  age::Passphrase passphrase(writing.passphrase_file, new_passphrase_flag);
  if (writing.has_passphrase()) return age::Audience(passphrase);
  age::RecipientList given;
  for (size_t i = 0; i < recipients.size(); i++) given.add(recipients[i], fmt::format("-r number {}", i + 1));
  for (const std::string& path : recipient_files) {
    Input file(path);
    given.add(file);
  }
  return age::Audience(given.parse(where.threads), where);
}

age::Compute StreamFlags::compute() const {
  return age_compute(engine);
}

std::vector<std::string> StreamFlags::paths_read(const std::optional<std::string>& data) const {
  std::vector<std::string> paths = writing.with_passphrase_file(opening.with_passphrase_file(identity_files));
  paths.insert(paths.end(), recipient_files.begin(), recipient_files.end());
  if (data) paths.push_back(*data);
  return paths;
}

void StreamFlags::refuse_shared_standard_input(const std::optional<std::string>& data) const {
  refuse_if(std::ranges::count_if(paths_read(data), is_standard_input) > 1,
            "standard input can give either keys or the data; name a file for the other");
}

std::string StreamFlags::only_input() const {
  refuse_if(inputs.size() > 1 || list || parents,
            "many inputs, --files0-from and --parents need --output-dir");
  const std::string path = inputs.empty() ? std::string(kStandardStream) : inputs.front();
  refuse_shared_standard_input(path);
  return path;
}

OutputSet StreamFlags::only_output(const OutputRequest& request, const Overwrite& overwrite) const {
  return {{request}, paths_read(only_input()), overwrite};
}

age::ManyFiles StreamFlags::many_files(age::ManyFiles::Task task, std::string_view command) const {
  refuse_if(output.has_value(), "expected -o or --output-dir, found both");
  refuse_if(inputs.empty() == !list, "expected the inputs' names, either as arguments or with --files0-from");
  refuse_shared_standard_input(list);
  const auto line = std::make_shared<Progress>(std::string(command), "files");
  age::ManyFiles job = {.task = task,
                        .inputs = inputs,
                        .also_read = paths_read(list),
                        .folder = folder,
                        .parents = parents,
                        .overwrite = Overwrite(),
                        .armor = armor,
                        .threads = engine.threads ? std::optional(compute().threads) : std::nullopt,
                        .progress = [line](u64 done, std::optional<u64> total) { line->update(done, total); },
                        .say =
                            [line](std::string_view message) {
                              line->clear();
                              report(message);
                            }};
  if (!list) return job;
  Input names(*list);
  job.inputs = read_name_list(names);
  // A mistyped find gives an empty list, which must not look like a finished job.
  if (job.inputs.empty())
    throw names.bad_input("expected the names of files, found none, so nothing was done");
  return job;
}

age::Compute age_compute(const EngineFlags& flags) {
  age::Compute compute;
  if (flags.threads) compute.threads = flags.settings().threads;
  const std::string name = lower_case(flags.backend);
  if (name == "auto" || name == "cpu") return compute;
  const std::optional<Backend> backend = backend_named(name);
  if (name == "gpu" || (backend && is_gpu(*backend)))
    throw Error(ErrorKind::kUsage,
                fmt::format("--backend {}: age's keys and files are computed on the CPU", name));
  choose_backend(name, find_scheme(kDefaultScheme));  // throws now if it is unknown or cannot run here
  compute.backend = name;
  return compute;
}

age::OnProgress follow(std::string_view command, const Input& input) {
  const auto line = std::make_shared<Progress>(std::string(command), "bytes");
  return [line, &input] { line->update(input.position(), input.size()); };
}

}  // namespace ctrugpu::app

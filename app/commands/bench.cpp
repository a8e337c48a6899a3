#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "app/bench/machine/nvml.hpp"
#include "app/bench/report/closing_table.hpp"
#include "app/bench/report/page.hpp"
#include "app/bench/results/session.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/engine_flags.hpp"
#include "app/commands/overwrite.hpp"
#include "app/commands/progress.hpp"
#include "app/os/interruption.hpp"
#include "app/os/output.hpp"
#include "app/text/encoding.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::app {
namespace {

struct BenchOptions {
  std::string preset{bench::kDefaultPreset};
  bench::Sweep lists;
  std::optional<double> seconds;
  std::optional<std::string> devices;
  std::string label;
  std::string output = "-";
  std::optional<std::string> csv;
  std::optional<std::string> html;
  bool json = false;  // as the other commands take it
  bool force = false;

  bool operator==(const BenchOptions&) const = default;
};

// A point that existed and was too large or too slow is only a skip.
void require_a_point(const bench::Report& report) {
  const auto skipped = [&](bench::Skip::Scope scope) {
    return std::ranges::count(report.skipped, scope, &bench::Skip::scope) != 0;
  };
  if (!report.results.empty() || skipped(bench::Skip::Scope::kPoint)) return;
  const bool unavailable = skipped(bench::Skip::Scope::kBackend) || skipped(bench::Skip::Scope::kSubject);
  throw Error(unavailable ? ErrorKind::kUnavailable : ErrorKind::kUsage,
              report.skipped.empty() ? "nothing to measure: those workloads have no such size or operation"
                                     : "nothing to measure: " + report.skipped.front().reason);
}

// As one word for a shell.
std::string shell_word(const std::string& path) {
  std::string name = printable(path);
  const auto plain = [](char c) {
    return std::isalnum(static_cast<u8>(c)) != 0 ||
           std::string_view("._-/").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(name, plain)) return name;
  std::string quoted = "'";
  for (const char c : name) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string next_step(const bench::Suite& suite, const BenchOptions& options) {
  if (options.output == "-" || options.output.starts_with("/dev/")) {
    return fmt::format(
        "\nNext, to keep the results and get a page of charts:\n"
        "  ctrugpu bench{} --label \"My card\" -o mine.json --html report.html\n",
        suite.field == "scheme" ? "" : " primitives");
  }
  return fmt::format(
      "\nNext, to rank this run against others, name their files after it:\n"
      "  ctrugpu compare {} --brief --html ranking.html\n",
      shell_word(options.output));
}

// A minute spent on the CPU alone should be no surprise. NVML sees a card that CUDA, or this build, cannot
// use.
void warn_of_unused_card(const std::vector<int>& devices) {
  const auto reason = why_unavailable(Backend::kCudaCore, devices);
  if (const auto card = reason ? bench::Nvml("").first_card_name() : std::nullopt)
    fmt::print(stderr, "ctrugpu: measuring the CPU only, and not this machine's {}: {}\n", *card, *reason);
}

void run_bench(const bench::Suite& suite, const BenchOptions& options) {
  bench::Preset preset = bench::load_preset(options.preset, suite.field);
  bench::override_preset(preset, options.lists, options.seconds);
  const std::vector<int> devices = devices_to_cover(options.devices, !options.lists.backends.empty());

  std::vector<OutputRequest> requests = {{options.output}};
  if (options.csv) requests.push_back({*options.csv});
  if (options.html) requests.push_back({*options.html});
  OutputSet outputs(requests, preset.built_in ? std::vector<std::string>{} : std::vector{options.preset},
                    overwrite_if(options.force));

  if (options.lists.backends.empty()) warn_of_unused_card(devices);
  const Interruption interruption;
  Progress progress("bench", "points");
  std::optional<Progress> holding;
  const auto follow_hold = [&](u64 done, u64 total) {
    progress.clear();
    if (!holding) holding.emplace("hold", "seconds");
    holding->update(done, total);
  };
  bench::Run run = {options.output, bench::kWorkloadVersion,
                    bench::run_suite(suite, preset, devices,
                                     {.progress = [&](u64 done, u64 total) { progress.update(done, total); },
                                      .holding = follow_hold,
                                      .interrupted = Interruption::happened})};
  bench::Report& report = run.report;
  report.label = options.label;
  progress.clear();
  holding.reset();

  outputs[0].write(bytes_of(format_json(bench::report_json(report))));
  if (options.csv) outputs[1].write(bytes_of(bench::report_csv(report)));
  if (options.html) outputs[requests.size() - 1].write(bytes_of(bench::comparison_page({&run, 1})));
  outputs.commit();
  std::fputs(bench::closing_table(report).c_str(), stderr);

  const auto wrong = std::ranges::count(report.results, false, &bench::Result::verified);
  if (wrong != 0) {
    throw Error(ErrorKind::kInternal,
                fmt::format("{} gave wrong outputs; 'ctrugpu selftest' checks each back end",
                            counted(wrong, "point")));
  }
  Interruption::pass_on();
  require_a_point(report);
  std::fputs(next_step(suite, options).c_str(), stderr);
}

Flag list_flag(std::string names, Flag::Target target, std::string help) {
  return {std::move(names), "LIST", target, std::move(help), false, true};
}

// `subject_flag` lists schemes or workloads.
Command suite_command(std::string name, std::string summary, bench::Suite (*make_suite)(),
                      std::string subject_flag, const std::shared_ptr<BenchOptions>& options) {
  bench::Sweep& lists = options->lists;
  return {std::move(name),
          std::move(summary),
          {
              {"--preset", "NAME", &options->preset,
               "quick, standard (the default), full, papers, sustained, or a file"},
              list_flag(std::move(subject_flag), &lists.subjects,
                        "What to measure, or all. Each list replaces the preset's"),
              list_flag("--operation", &lists.operations, "Operations to measure"),
              list_flag("--backend", &lists.backends, "Back ends; cpu and gpu are the best of their kind"),
              list_flag("--mode", &lists.modes,
                        "host (pinned memory), pageable (ordinary memory) or device (data stays on the GPU)"),
              list_flag("--keys", &lists.keys,
                        "distinct (a key for each record), shared (one for a batch) or resident (kept by the "
                        "back end)"),
              list_flag("--batch", &lists.batches, "Operations in one call"),
              list_flag("--streams", &lists.streams, "GPU streams for each thread"),
              list_flag("--threads", &lists.threads, "Host threads"),
              {"--seconds", "S", &options->seconds,
               "Time limit for sampling each point, or how long sustained holds"},
              {"--device", "GPUS", &options->devices, "A GPU's index, a list of them, or all (default 0)"},
              {"--label", "TEXT", &options->label, "Name this run in results and charts"},
              {"-o,--output", "FILE", &options->output, "Write the JSON here, not to standard output"},
              {"--json", "", &options->json, "Changes nothing: the results are always JSON"},
              {"--csv", "FILE", &options->csv, "Also write a flat table"},
              {"--html", "FILE", &options->html, "Also write a page of charts"},
              {"--force", "", &options->force, "Replace existing files"},
          },
          [options, make_suite] { run_bench(make_suite(), *options); }};
}

}  // namespace

Command bench_command() {
  const auto outer = std::make_shared<BenchOptions>();
  const auto inner = std::make_shared<BenchOptions>();
  Command primitives = suite_command(
      "primitives", "Measure the ring products, matrix products and transforms under lattice schemes",
      bench::primitive_suite, "--workload", inner);
  primitives.flags.insert(primitives.flags.begin() + 2,
                          list_flag("--size", &inner->lists.sizes, "Sizes, of workloads that have several"));
  primitives.run = [outer, run = primitives.run] {
    if (*outer != BenchOptions{})
      throw Error(ErrorKind::kUsage, "give the flags after 'primitives', not before it");
    run();
  };
  Command command = suite_command("bench", "Measure checked rates, and print them as JSON", bench::kem_suite,
                                  "--scheme", outer);
  command.subcommands.push_back(std::move(primitives));
  return command;
}

}  // namespace ctrugpu::app

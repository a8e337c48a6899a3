#include "app/bench/report/compare.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/bench/report/charts.hpp"
#include "app/bench/report/page.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/overwrite.hpp"
#include "app/os/output.hpp"
#include "app/text/encoding.hpp"
#include "app/text/phrases.hpp"
#include "base/names.hpp"

namespace ctrugpu::app {
namespace {

struct CompareOptions {
  std::vector<std::string> paths;
  bool with_stored = false;
  std::vector<std::string> references;
  std::optional<std::string> baseline;
  std::vector<std::string> subjects;
  std::vector<std::string> operations;
  std::optional<std::string> mode;
  bool json = false;
  bool brief = false;
  std::optional<std::string> csv;
  std::optional<double> min_ratio;
  std::optional<std::string> html;
  std::optional<std::string> svg;
  bool force = false;
};

void check_options(const CompareOptions& options) {
  if (options.paths.empty() && !options.with_stored)
    throw Error(ErrorKind::kUsage, "expected files of results from 'ctrugpu bench', or --with-stored");
  if (options.mode && options.mode != "device" && options.mode != "host")
    throw Error(ErrorKind::kUsage, fmt::format("--mode: expected device or host, found '{}'", *options.mode));
  if (options.min_ratio && *options.min_ratio <= 0) {
    throw Error(ErrorKind::kUsage,
                fmt::format("--fail-below: expected a ratio above 0, found {}", *options.min_ratio));
  }
}

bench::Selection selection_of(const CompareOptions& options) {
  bench::Selection selection;
  std::ranges::transform(options.subjects, std::back_inserter(selection.subjects), lower_case);
  std::ranges::transform(options.operations, std::back_inserter(selection.operations), lower_case);
  if (options.mode) selection.mode = bench::mode_named(*options.mode);
  return selection;
}

void run_compare(const CompareOptions& options) {
  check_options(options);
  const bench::Selection selection = selection_of(options);
  const bench::Figures figures = bench::load_figures(options.references);
  std::vector<bench::Run> runs = bench::read_runs(options.paths, options.with_stored);
  for (bench::Run& run : runs) run.report.figures = figures;
  if (options.baseline) bench::choose_baseline(runs, *options.baseline);
  bench::narrow(runs, selection);
  const bench::Ranking ranking = bench::rank(runs, selection);
  std::vector<std::string> failures;
  if (options.min_ratio) {
    if (std::ranges::all_of(std::span(runs).subspan(1), &bench::Run::stored))
      throw Error(ErrorKind::kUsage, "--fail-below needs a baseline and a run to compare with it");
    failures = bench::gate_failures(runs, *options.min_ratio);
  }

  std::vector<OutputRequest> requests;
  std::vector<std::string> texts;
  const auto add = [&](const std::string& path, std::string text) {
    requests.push_back({path});
    texts.push_back(std::move(text));
  };
  if (options.html) add(*options.html, bench::comparison_page(ranking));
  if (options.svg) add(*options.svg, bench::article_chart(ranking).svg);
  if (options.csv) add(*options.csv, bench::ranking_csv(ranking));
  if (options.json) {
    Json json = bench::comparison_json(runs, ranking, options.brief);
    if (options.min_ratio) json["failures"] = failures;
    add("-", format_json(json));
  } else if (options.html != "-" && options.svg != "-" && options.csv != "-") {
    add("-", bench::comparison_text(runs, ranking, options.brief));
  }
  std::vector<std::string> inputs = options.paths;
  inputs.insert(inputs.end(), options.references.begin(), options.references.end());
  OutputSet outputs(requests, inputs, overwrite_if(options.force));
  for (size_t i = 0; i < texts.size(); i++) outputs[i].write(bytes_of(texts[i]));
  outputs.commit();

  if (failures.empty()) return;
  throw Error(
      ErrorKind::kInternal,
      fmt::format("--fail-below {}: {}{}", *options.min_ratio, failures.front(),
                  failures.size() > 1 ? fmt::format("; --json lists {} more", failures.size() - 1) : ""));
}

}  // namespace

Command compare_command() {
  const auto options = std::make_shared<CompareOptions>();
  return {
      "compare",
      "Rank results of bench, as a table or a page of charts",
      {
          {"results", "FILE", &options->paths, "JSON from bench; the first is the baseline"},
          {"--with-stored", "", &options->with_stored, "Add the project's own results"},
          {"--references", "FILE", &options->references, "Add published figures from this file"},
          {"--baseline", "LABEL", &options->baseline, "Give ratios to this card, not to the first file's"},
          {"--scheme,--workload", "LIST", &options->subjects, "Rank by these alone, not by the score", false,
           true},
          {"--operation", "LIST", &options->operations, "Rank by these operations alone", false, true},
          {"--mode", "MODE", &options->mode, "Rank on device (device) or host to host (host)"},
          {"--json", "", &options->json, "Print JSON"},
          {"--brief", "", &options->brief, "Print only the ranking"},
          {"--csv", "FILE", &options->csv, "Write the ranking for a spreadsheet"},
          {"--fail-below", "RATIO", &options->min_ratio,
           "Exit with 1 if rates are missing, or clearly below this share of the baseline's"},
          {"--html", "FILE", &options->html, "Write a self-contained page of charts"},
          {"--svg", "FILE", &options->svg, "Write the ranking as one bar chart"},
          {"--force", "", &options->force, "Replace existing files"},
      },
      [options] { run_compare(*options); }};
}

}  // namespace ctrugpu::app

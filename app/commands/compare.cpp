#include "app/bench/report/compare.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/bench/report/page.hpp"
#include "app/bench/report/ranking.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/overwrite.hpp"
#include "app/os/output.hpp"
#include "app/text/encoding.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::app {
namespace {

struct CompareOptions {
  std::vector<std::string> paths;
  bool json = false;
  bool brief = false;
  std::optional<std::string> csv;
  std::optional<double> least_ratio;
  std::optional<std::string> html;
  std::optional<std::string> svg;
  bool force = false;
};

void check_gate(const CompareOptions& options) {
  if (!options.least_ratio) return;
  if (*options.least_ratio <= 0) {
    throw Error(ErrorKind::kUsage,
                fmt::format("--fail-below: expected a ratio above 0, found {}", *options.least_ratio));
  }
  if (options.paths.size() < 2)
    throw Error(ErrorKind::kUsage, "--fail-below needs a baseline and a run to compare with it");
}

void run_compare(const CompareOptions& options) {
  check_gate(options);
  const std::vector<bench::Run> runs = bench::read_runs(options.paths);
  std::vector<std::string> failures;
  if (options.least_ratio) failures = bench::gate_failures(runs, *options.least_ratio);

  std::vector<OutputRequest> requests;
  std::vector<std::string> texts;
  const auto add = [&](const std::string& path, std::string text) {
    requests.push_back({path});
    texts.push_back(std::move(text));
  };
  if (options.html) add(*options.html, bench::comparison_page(runs));
  if (options.svg) add(*options.svg, bench::headline_svg(runs));
  if (options.csv) add(*options.csv, bench::ranking_csv(bench::rank(runs)));
  if (options.json) {
    Json json = bench::comparison_json(runs, options.brief);
    if (options.least_ratio) json["failures"] = failures;
    add("-", format_json(json));
  } else if (options.html != "-" && options.svg != "-" && options.csv != "-") {
    add("-", bench::comparison_text(runs, options.brief));
  }
  OutputSet outputs(requests, options.paths, overwrite_if(options.force));
  for (size_t i = 0; i < texts.size(); i++) outputs[i].write(bytes_of(texts[i]));
  outputs.commit();

  if (failures.empty()) return;
  throw Error(
      ErrorKind::kInternal,
      fmt::format("--fail-below {}: {}{}", *options.least_ratio, failures.front(),
                  failures.size() > 1 ? fmt::format("; --json lists {} more", failures.size() - 1) : ""));
}

}  // namespace

Command compare_command() {
  const auto options = std::make_shared<CompareOptions>();
  return {"compare",
          "Rank results of bench, as a table or a page of charts",
          {
              {"results", "FILE", &options->paths, "JSON from bench; the first is the baseline", true},
              {"--json", "", &options->json, "Print JSON"},
              {"--brief", "", &options->brief, "Print only the ranking"},
              {"--csv", "FILE", &options->csv, "Write the ranking for a spreadsheet"},
              {"--fail-below", "RATIO", &options->least_ratio,
               "Exit with 1 if a rate is missing, or below this share of the baseline's"},
              {"--html", "FILE", &options->html, "Write a self-contained page of charts"},
              {"--svg", "FILE", &options->svg, "Write the headline chart alone"},
              {"--force", "", &options->force, "Replace existing files"},
          },
          [options] { run_compare(*options); }};
}

}  // namespace ctrugpu::app

#include "app/bench/report/compare.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "app/bench/report/cautions.hpp"
#include "app/bench/results/best.hpp"
#include "app/text/grid.hpp"
#include "app/text/json_fields.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

constexpr size_t kRunsBesideBaseline = 2;  // in 80 columns

auto row_of(std::vector<Row>& rows, const Point& point) {
  return std::ranges::find(rows, point.sweep(), [](const Row& each) { return each.point.sweep(); });
}

// Avoids comparing one thread with many. If a run measured this CPU sweep on one thread only, the row takes
// every run's one-thread result, provided that they all have one.
void match_threads(std::span<const Run> runs, Row& row) {
  if (is_gpu(row.point.backend)) return;
  std::vector<Row::Cell> on_one = row.cells;
  bool needed = false;
  for (size_t i = 0; i < runs.size(); i++) {
    if (row.cells[i].result == nullptr) continue;
    const Point& own = row.cells[i].result->point;
    const auto best_on = [&](bool one_thread) {
      return best_of(runs[i].report, [&](const Point& point) {
        return point.sweep() == own.sweep() && (point.threads == 1) == one_thread;
      });
    };
    on_one[i].result = best_on(true);
    if (on_one[i].result == nullptr) return;
    needed = needed || best_on(false) == nullptr;
  }
  if (needed) row.cells = on_one;
}

// Machines may differ in their best back end for a place, such as avx2 and avx512. If neither ran the
// other's, the later run's moves into the baseline's row.
void pair_best_backends(std::span<const Run> runs, std::vector<Row>& rows) {
  for (const Result* baseline : best_results(runs[0].report)) {
    Row& row = *row_of(rows, baseline->point);
    for (size_t i = 1; i < runs.size(); i++) {
      const Result* best = best_of(runs[i].report, same_task_in(row.point, place_of(row.point)));
      if (row.cells[i].result != nullptr || best == nullptr) continue;
      Row& own = *row_of(rows, best->point);
      if (own.cells[0].result == nullptr) std::swap(own.cells[i], row.cells[i]);
    }
  }
  std::erase_if(rows, [](const Row& row) { return std::ranges::none_of(row.cells, &Row::Cell::result); });
}

std::string run_lines(const Run& run, size_t index) {
  const Report& report = run.report;
  std::string text = wrapped(fmt::format("{}: {} ({}, preset {}{})", letter_of(index), name_of(run), run.path,
                                         report.preset.name, report.preset.modified ? ", modified" : ""),
                             kTerminalColumns);
  for (const std::string& caveat : caveats(report)) text += wrapped("   " + caveat, kTerminalColumns);
  return text;
}

// The baseline beside runs `first` up to `end`.
std::string side_by_side(const std::vector<Row>& rows, size_t first, size_t end) {
  std::vector<std::string> headings = {"", "", letter_of(0)};
  for (size_t i = first; i < end; i++) {
    headings.insert(headings.end(), {letter_of(i), fmt::format("{}/{}", letter_of(i), letter_of(0)), ""});
  }
  Grid grid(headings, 2);
  std::string heading;
  std::set<std::string> stand_ins;
  for (const Row& row : rows) {
    if (heading != heading_of(row.point)) grid.start_section(heading = heading_of(row.point));
    const auto rate = [&](const Row::Cell& cell) -> std::string {
      if (cell.result == nullptr) return "-";
      if (cell.result->point.backend == row.point.backend) return short_number(cell.result->rate);
      stand_ins.emplace(name_of(cell.result->point.backend));
      return "*" + short_number(cell.result->rate);
    };
    std::vector<std::string> cells = {row.point.title(), row.point.operation, rate(row.cells[0])};
    for (const Row::Cell& cell : std::span(row.cells).subspan(first, end - first)) {
      const bool shorten = end - first > 1 && cell.verdict == Verdict::kTooClose;
      const std::string verdict(shorten ? "too close" : caption_of(cell.verdict));
      cells.insert(cells.end(),
                   {rate(cell), cell.ratio ? times(*cell.ratio) : "", cell.ratio ? verdict : ""});
    }
    grid.add_row(cells);
  }
  if (stand_ins.empty()) return grid.text();
  return fmt::format("{}\n*: on that run's best back end, {}.\n", grid.text(), fmt::join(stand_ins, " or "));
}

Json run_json(const Run& run) {
  const Report& report = run.report;
  return {{"file", run.path},          {"name", name_of(run)},       {"preset", report.preset.name},
          {"partial", report.partial}, {"caveats", caveats(report)}, {"scores", scores_json(report)}};
}

Json cell_json(const Row::Cell& cell) {
  if (cell.result == nullptr) return nullptr;
  const Point& point = cell.result->point;
  Json json = {{"backend", name_of(point.backend)}, {"batch", point.batch}, {"streams", point.streams}};
  json["threads"] = point.threads;
  json["ops_per_second"] = cell.result->rate;
  if (cell.ratio) json["ratio"] = rounded(*cell.ratio);
  if (cell.ratio) json["verdict"] = caption_of(cell.verdict);
  return json;
}

}  // namespace

std::vector<Row> line_up(std::span<const Run> runs) {
  std::vector<Row> rows;
  for (size_t i = 0; i < runs.size(); i++) {
    for (const Result* winner : winners(runs[i].report)) {
      auto row = row_of(rows, winner->point);
      if (row == rows.end()) row = rows.insert(row, {winner->point, std::vector<Row::Cell>(runs.size())});
      row->cells[i].result = winner;
    }
  }
  pair_best_backends(runs, rows);
  for (Row& row : rows) {
    match_threads(runs, row);
    const Result* baseline = row.cells[0].result;
    for (Row::Cell& cell : std::span(row.cells).subspan(1)) {
      if (baseline == nullptr || cell.result == nullptr) continue;
      cell.ratio = cell.result->rate / baseline->rate;
      cell.verdict = judge(cell.result->timing.samples, baseline->timing.samples);
    }
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) {
    return std::tuple(place_of(row.point), -static_cast<int>(row.point.backend), row.point.mode,
                      row.point.keys);
  });
  return rows;
}

std::string comparison_text(std::span<const Run> runs, const Ranking& ranking, bool brief) {
  const Report& baseline = runs.front().report;
  const bool own_figures = std::ranges::any_of(*baseline.figures, &Figure::from_user);
  const std::string ending = (own_figures ? published_table(baseline).text() : "") + ranking_text(ranking);
  if (brief) return ending.substr(1);
  std::string text = "Operations a second, each at its run's best settings\n";
  for (size_t i = 0; i < runs.size(); i++) text += run_lines(runs[i], i);
  const std::vector<Row> rows = line_up(runs);
  for (size_t first = 1; first == 1 || first < runs.size(); first += kRunsBesideBaseline) {
    text += side_by_side(rows, first, std::min(first + kRunsBesideBaseline, runs.size()));
  }
  return text + ending;
}

Json comparison_json(std::span<const Run> runs, const Ranking& ranking, bool brief) {
  Json json;
  json["schema_version"] = kSchemaVersion;
  json["workload_version"] = runs.front().report.workload_version;
  json["runs"] = list_of(runs, run_json);
  if (!brief)
    json["rows"] = list_of(line_up(runs), [&](const Row& row) {
      Json entry = sweep_json(row.point, runs.front().report.field);
      entry["runs"] = list_of(row.cells, cell_json);
      return entry;
    });
  json["ranking"] = ranking_json(ranking);
  json["ranked_by"] = name_of(mode_of(ranking.place));
  json["cautions"] = ranking.cautions;
  return json;
}

}  // namespace ctrugpu::bench

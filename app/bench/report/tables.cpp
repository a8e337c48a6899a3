#include "app/bench/report/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "app/bench/results/references.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

constexpr size_t kMaxPointsInFull = 60;

// A figure for each of kOperations.
using Triple = std::array<std::optional<double>, kOperations.size()>;

template <class Find>
Triple triple_of(Find find) {
  Triple values;
  std::ranges::transform(kOperations, values.begin(), find);
  return values;
}

bool has_any(const Triple& values) {
  return values != Triple{};
}

std::optional<double> rate_of(const Result* result) {
  return result == nullptr ? std::nullopt : std::optional(result->rate);
}

// Adds a row with a name, three rates, and one cell with the three ratios of `above` to `below`.
void add_triple(Grid& grid, std::string name, const Triple& rates, const Triple& above, const Triple& below) {
  if (!has_any(rates)) return;
  std::vector<std::string> cells = {std::move(name)};
  for (const auto& rate : rates) cells.push_back(rate ? short_number(*rate) : "-");
  std::vector<std::string> ratios;
  for (size_t i = 0; i < above.size(); i++) {
    const std::optional<double> top = above[i];
    const std::optional<double> bottom = below[i];
    ratios.push_back(fmt::format("{:>5}", top && bottom ? times(*top / *bottom) : "-"));
  }
  if (has_any(above) && has_any(below)) cells.push_back(joined(ratios, " "));
  grid.add_row(std::move(cells));
}

Triple rates_by(const Report& report, const Route& route, std::string_view scheme) {
  return triple_of([&](Operation operation) { return rate_of(best_by(report, route, scheme, operation)); });
}

Point task_of(std::string_view scheme, Operation operation) {
  return {.subject = std::string(scheme), .size = "", .operation = std::string(name_of(operation))};
}

// Someone who chose a few points wants to see them all. Otherwise the JSON has the rest.
std::vector<const Result*> rows_to_show(const Report& report) {
  if (report.preset.built_in && !report.preset.modified) return best_results(report);
  if (report.results.size() > kMaxPointsInFull) return winners(report);
  std::vector<const Result*> rows;
  for (const Result& result : report.results) {
    if (result.verified()) rows.push_back(&result);
  }
  return rows;
}

// The ML-KEM to compare with other code: the default scheme's if the run has that category. Empty for none.
std::string kyber_of(const Report& report) {
  const std::string preferred = ml_kem_for(kDefaultScheme);
  std::string found;
  for (const Result& result : report.results) {
    if (found != preferred) found = ml_kem_for(result.point.subject);
  }
  return found;
}

// Adds libcrypto's rates for a scheme, on all cores and on one. Each hybrid gets a row of its own below them.
void add_libcrypto_rows(Table& table, const Report& report, std::string_view scheme) {
  for (const unsigned cores : std::set<unsigned, std::greater<>>{report.machine.host.cores, 1}) {
    const Triple theirs = triple_of([&](Operation operation) {
      return rate_of(libcrypto_result(report, task_of(scheme, operation), cores == 1));
    });
    const auto ours = [&](std::string_view name) {
      return triple_of([&](Operation operation) {
        const Filter task = same_task_in(task_of(name, operation), Place::kCpu);
        return rate_of(
            best_of(report, [&](const Point& each) { return task(each) && each.threads == cores; }));
      });
    };
    const std::string here = " here, " + counted(cores, "core");
    add_triple(table.grid, report.libcrypto.name + here, theirs, is_ml_kem(scheme) ? ours(scheme) : Triple{},
               theirs);
    if (is_ml_kem(scheme) || !has_any(theirs)) continue;
    for (const auto name : kHybrids)
      add_triple(table.grid, std::string(name) + here, ours(name), ours(name), theirs);
  }
}

// Adds the user's figures, and the best figure of each of the fastest few works.
void add_published_rows(Table& table, const Report& report, const std::string& kyber) {
  constexpr size_t kMaxWorks = 3;
  const Point on_device = {kyber, "", "encaps", Backend::kCudaCore, Mode::kDevice};
  std::vector<const Figure*> figures = published_for(report, on_device);
  std::ranges::stable_sort(figures, std::greater(),
                           [](const Figure* each) { return each->rates.at("encaps"); });
  const Triple ours = rates_by(report, kRoutes.front(), kyber);
  std::set<std::string> works;
  for (const Figure* figure : figures) {
    const Reference& reference = figure->reference;
    if (!figure->from_user && (works.size() == kMaxWorks || !works.insert(reference.name).second)) continue;
    const Triple theirs = triple_of([&](Operation operation) {
      const auto found = figure->rates.find(std::string(name_of(operation)));
      return found == figure->rates.end() ? std::nullopt : std::optional(found->second);
    });
    add_triple(table.grid, fmt::format("{}, {}, {}", reference.name, reference.kind, reference.hardware),
               theirs, ours, theirs);
  }
  if (has_any(ours) && !figures.empty())
    table.notes.emplace_back("Published rates are set against this GPU, with the data already there.");
}

Table primitives_beside_published(const Report& report) {
  std::map<std::string, std::vector<std::vector<std::string>>> sections;
  for (const auto& [result, reference, rate] : comparisons(report)) {
    const Point& point = result->point;
    sections[heading_of(point)].push_back({point.title(), point.operation, "", short_number(result->rate),
                                           short_number(rate), reference.hardware});
  }
  for (const Speedup& each : speedups(report)) {
    const Point& point = each.result->point;
    std::vector<std::string> ratios;
    for (const Figure* figure : each.published) ratios.push_back(times(figure->rates.at(point.operation)));
    sections[heading_of(point)].push_back({point.title(), point.operation,
                                           std::string(name_of(each.baseline->point.backend)),
                                           times(each.ratio()), joined(ratios),
                                           ratios.empty() ? "" : each.published.front()->reference.hardware});
  }
  Table table = {Grid({"workload", "", "over", "here", "published", "on"}, 3),
                 {"Rates, and speed-ups over another back end, beside those published for other code and "
                  "hardware. The JSON names the sources."}};
  for (const auto& [heading, rows] : sections) {
    table.grid.start_section(heading);
    for (const auto& row : rows) table.grid.add_row(row);
  }
  return table;
}

Table summary_table(const Report& report) {
  constexpr std::array<std::string_view, kRoutes.size()> kTitles = {
      "On the GPU, with the data already there",
      "On the GPU from the host's pinned memory, with keys kept on the GPU",
      "On the GPU from the host's pinned memory and back (host to host)",
      "On the GPU from ordinary memory and back", "On the CPU"};
  Table table = {Grid({"scheme", "keygen", "encaps", "decaps", "times Kyber here"}, 1),
                 {"Operations a second (k: thousand, M: million), each with its own key.",
                  "Kyber: ctrugpu's ml-kem of the same security category, called in the same way."}};
  // The fastest come last, where they stay on the screen.
  for (size_t i = kRoutes.size(); i-- > 0;) {
    table.grid.start_section(std::string(kTitles[i]));
    for (const SchemeEntry& scheme : all_schemes()) {
      const Triple rates = rates_by(report, kRoutes[i], scheme.name);
      const Triple kyber =
          is_ml_kem(scheme.name) ? Triple{} : rates_by(report, kRoutes[i], ml_kem_for(scheme.name));
      add_triple(table.grid, std::string(scheme.name), rates, rates, kyber);
    }
  }
  return table;
}

Table point_table(const Report& report) {
  const bool of_schemes = report.field == "scheme";
  Table table = {Grid({report.field, "", "batch", "threads", "streams", "ops/s", "spread", "limit",
                       of_schemes ? "Kyber" : "CPU"},
                      2),
                 {"Batch: operations in one call. Spread: how much the rate varied."}};
  std::vector<const Result*> rows = rows_to_show(report);
  std::ranges::stable_sort(rows, {}, [](const Result* row) {
    const Point& point = row->point;
    return std::tuple(-static_cast<int>(place_of(point)), point.backend, point.mode,
                      -static_cast<int>(point.keys));
  });
  std::string heading;
  for (const Result* row : rows) {
    const Point& point = row->point;
    if (heading != heading_of(point)) table.grid.start_section(heading = heading_of(point));
    std::string limit;
    if (row->bound) {
      const std::string& ceiling = row->bound->ceiling;
      limit = fmt::format("{:.0f}% {}", 100 * row->rate / row->bound->rate,
                          ceiling == "keccak"   ? "hash"
                          : ceiling == "tensor" ? "mma"
                                                : ceiling);
      table.add_note(
          "Limit: share of the rate that hashing, the link or the mma.sync instruction alone would allow; "
          "the card's tensor peak may be higher.");
    }
    const Result* other = of_schemes ? ml_kem_result(report, point) : baselines_of(report, *row).cpu;
    if (other != nullptr) {
      table.add_note(of_schemes ? "Kyber: times the best ml-kem of the same security category, in this run."
                                : "CPU: times its best on all cores.");
    }
    table.grid.add_row({point.title(), point.operation, std::to_string(point.batch),
                        std::to_string(point.threads),
                        point.streams == 0 ? "" : std::to_string(point.streams), short_number(row->rate),
                        fmt::format("{:.1f}%", 100 * spread(row->timing.samples)), limit,
                        other == nullptr ? "" : times(row->rate / other->rate)});
  }
  return table;
}

}  // namespace

void Table::add_note(const std::string& note, bool applies) {
  if (applies && std::ranges::count(notes, note) == 0) notes.push_back(note);
}

std::string Table::text() const {
  std::string all = grid.text();
  if (all.empty()) return all;
  std::string line;
  for (const std::string& note : notes) {
    if (line.size() + 2 + note.size() > kTerminalColumns)
      all += wrapped(std::exchange(line, ""), kTerminalColumns);
    line += (line.empty() ? "" : "  ") + note;
  }
  return all + wrapped(line, kTerminalColumns);
}

Table rate_table(const Report& report) {
  const bool whole_preset = !report.scores.empty() || (report.field == "scheme" && report.sustained);
  Table summary = summary_table(report);
  return whole_preset && !summary.text().empty() ? summary : point_table(report);
}

Table kyber_table(const Report& report) {
  Table table = {Grid({"code", "keygen", "encaps", "decaps", "ctrugpu is"}, 1)};
  const std::string kyber = kyber_of(report);
  if (kyber.empty()) return table;
  table.grid.start_section(fmt::format("Kyber ({}) from other code", kyber));
  add_libcrypto_rows(table, report, kyber);
  add_published_rows(table, report, kyber);
  table.grid.start_section("The hybrids, beside OpenSSL's X25519MLKEM768");
  add_libcrypto_rows(table, report, kHybrids.back());
  const auto& [name, why_none, results] = report.libcrypto;
  table.add_note("OpenSSL has its keys parsed beforehand, and as many cores as ctrugpu.", !results.empty());
  table.add_note(fmt::format("{} was not measured: {}.", name, why_none), results.empty() && !name.empty());
  return table;
}

Table published_table(const Report& report) {
  if (report.field != "scheme") return primitives_beside_published(report);
  Table table = {Grid({"scheme", "", "their hardware", "ours on", "theirs", "ours", "ratio"}, 4),
                 {"Operations a second, as published and on this machine.", "A dash: not measured here.",
                  "Ours on: the GPU without copies (device), with them (host), or one CPU core.",
                  "Both device and host are given where a source leaves it open."}};
  std::string work;
  for (const Reproduction& each : reproductions(report)) {
    if (report.preset.name != "papers" && !each.figure->from_user) continue;
    const Reference& reference = each.figure->reference;
    const double rate = each.figure->rates.at(each.operation);
    if (const std::string title = "Published: " + reference.name; title != work)
      table.grid.start_section(work = title);
    const auto ours = rate_of(each.result);
    table.grid.add_row({reference.subject, each.operation, reference.hardware, each.conditions,
                        short_number(rate), ours ? short_number(*ours) : "-",
                        ours ? times(*ours / rate) : "-"});
  }
  return table;
}

Table score_table(const Report& report) {
  Table table = {Grid({"where", "score", "95% interval", ""}, 1),
                 {"A score is the geometric mean of nine rates: three operations of three schemes."}};
  table.grid.start_section("Scores, in operations a second; higher is better");
  for (const Score& score : report.scores) {
    const auto [low, high] = score.interval.value_or(Interval{});
    table.grid.add_row({std::string(caption_of(score.place)), short_number(score.value),
                        short_number(low) + " to " + short_number(high),
                        score.unreliable ? "unreliable" : ""});
  }
  return table;
}

Table sustained_table(const Report& report) {
  Table table = {Grid({"", "first", "last", "last over first"}, 1)};
  const std::optional<Ends> ends = report.sustained ? ends_of(*report.sustained) : std::nullopt;
  if (!report.sustained || !ends) return table;
  const std::vector<Round>& rounds = report.sustained->rounds;
  table.grid.start_section(fmt::format("Held for {} ({}): the first and last {}",
                                       short_seconds(rounds.back().end), caption_of(report.sustained->place),
                                       short_seconds(ends->seconds)));
  table.grid.add_row({"operations a second", short_number(ends->first), short_number(ends->last),
                      fmt::format("{:.1f}%", 100 * ends->last / ends->first)});
  for (const Sensor& sensor : kSensors) {
    const auto read = ends_of(*report.sustained, sensor.reading);
    if (!read) continue;
    table.grid.add_row(
        {std::string(sensor.unit), fmt::format("{:.0f}", read->first), fmt::format("{:.0f}", read->last)});
  }
  table.notes.emplace_back("The rate is the geometric mean of the operations, which run in rotation.");
  return table;
}

std::vector<std::string> crossover_lines(const Report& report) {
  std::map<std::string, std::vector<std::string>> by_subject;
  for (const Crossover& crossover : crossovers(report)) {
    if (crossover.point.keys != Keys::kDistinct) continue;
    by_subject[crossover.point.title()].push_back(fmt::format(
        "{} {}", crossover.point.operation, crossover.batch ? with_commas(*crossover.batch) : "never"));
  }
  std::vector<std::string> lines;
  for (const auto& [subject, batches] : by_subject) {
    lines.push_back(fmt::format("For {}, the GPU overtakes the CPU at this many operations a call: {}.",
                                subject, joined(batches, "; ")));
  }
  return lines;
}

}  // namespace ctrugpu::bench

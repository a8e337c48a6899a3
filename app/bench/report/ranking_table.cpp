// A ranking as tables, JSON and CSV.
#include <fmt/format.h>

#include <algorithm>

#include "app/bench/measure/fields.hpp"
#include "app/bench/report/cautions.hpp"
#include "app/bench/report/ranking.hpp"
#include "app/bench/results/csv.hpp"
#include "app/bench/results/score.hpp"

namespace ctrugpu::bench {
namespace {

constexpr std::array kRankedPlaces = {Place::kGpuDevice, Place::kGpuHost};

std::optional<double> value_of(const std::optional<Estimate>& figure) {
  return figure ? std::optional(figure->value) : std::nullopt;
}

std::optional<unsigned> watt_limit(const RankedCard& card) {
  const std::vector<Card>& gpus = card.typical->report.machine.cards;
  return gpus.empty() ? std::nullopt : gpus.front().watt_limit;
}

Table figure_table(const Ranking& ranking) {
  Table table = {Grid({"", "card", "device", "range", "times", "host", "range", "times"}, 2),
                 {fmt::format("Times: over {}.", ranking.baseline().label)}};
  table.grid.start_section(fmt::format("Ranking by {}, {}, in operations a second", ranking.measure,
                                       ranking.place == Place::kGpuDevice ? "on device" : "host to host"));
  table.add_note(fmt::format("The geometric mean of {} rates.", ranking.tasks.size()),
                 ranking.basis == Ranking::Basis::kSharedRates && ranking.tasks.size() > 1);
  for (const RankedCard& card : ranking.cards) {
    const bool several = card.counted.size() > 1;
    std::vector<std::string> cells = {
        card.position ? std::to_string(*card.position) : "-",
        card.name() + (several ? fmt::format(" ({})", card.counted.size()) : "")};
    for (const Place place : kRankedPlaces) {
      const std::optional<Estimate> figure = card.figure(place);
      const auto [value, range, unreliable] = figure.value_or(Estimate{});
      const std::optional<double> ratio = ranking.times_baseline(card, place);
      cells.push_back(figure ? (unreliable ? "? " : "") + short_number(value) : "");
      cells.push_back(several && range ? fmt::format("-{:.0f}/+{:.0f}%", 100 * (1 - range->low / value),
                                                     100 * (range->high / value - 1))
                                       : "");
      cells.push_back(ratio ? times(*ratio) : "");
      table.add_note("?: unreliable, since its rates swung widely.", unreliable);
    }
    table.grid.add_row(std::move(cells));
    table.add_note("(n): the median of n runs, with their range.", several);
    table.add_note("CPU: it has no GPU figure.", card.on_cpu);
    table.add_note("A run on several GPUs has no figure on device.",
                   card.typical->report.machine.cards.size() > 1);
  }
  return table;
}

Table power_and_link_table(const Ranking& ranking) {
  Table table = {Grid({"card", "W", "limit", "ops/J", "up", "down", "both", "", "held"}, 1)};
  table.grid.start_section("Power and link");
  const auto link = [](std::optional<double> bytes) { return bytes ? gigabytes(*bytes) : ""; };
  for (const RankedCard& card : ranking.cards) {
    if (!card.watts && !card.link.upload_bytes && !card.last_over_first) continue;
    table.grid.add_row({card.label, card.watts ? fmt::format("{:.0f}", card.watts->value) : "",
                        watt_limit(card) ? std::to_string(*watt_limit(card)) : "",
                        card.ops_per_joule ? short_number(card.ops_per_joule->value) : "",
                        link(card.link.upload_bytes), link(card.link.download_bytes),
                        link(card.link.two_way_bytes), card.weak_link ? "!" : "",
                        card.last_over_first ? fmt::format("{:.0f}%", 100 * *card.last_over_first) : ""});
    table.add_note(
        fmt::format("W, ops/J: watts and operations a joule of {} on device.", ranking.power_measure),
        card.watts.has_value());
    table.add_note("Up, down, both at once: the link's measured GB/s.", card.link.upload_bytes.has_value());
    table.add_note("!: a slow link.", card.weak_link);
    table.add_note("Held: the end of a sustained run over its start.", card.last_over_first.has_value());
  }
  return table;
}

void card_columns(Fields& io, const Ranking& ranking, const RankedCard& card) {
  const auto column = [&io](std::string key, const auto& value) {
    std::ranges::replace(key, '-', '_');
    io.output(key.c_str(), value, kColumn);
  };
  const Report& report = card.typical->report;
  const Machine& machine = report.machine;
  column("rank", card.position);
  column("label", card.label);
  column("runs", card.counted.size());
  column("gpu", name_of_gpus(machine));
  column("cpu", name_of_cpu(machine));
  column("processor", std::string(card.on_cpu || machine.cards.empty() ? "cpu" : "gpu"));
  column("scored", ranking.basis == Ranking::Basis::kScore && !card.counted.empty());
  for (const Place place : kRankedPlaces) {
    const std::string prefix(name_of(mode_of(place)));
    const auto [value, range, unreliable] = card.figure(place).value_or(Estimate{});
    column(prefix + "_score", value_of(card.figure(place)));
    column(prefix + "_low", range ? std::optional(range->low) : std::nullopt);
    column(prefix + "_high", range ? std::optional(range->high) : std::nullopt);
    column(prefix + "_unreliable", range ? std::optional(unreliable) : std::nullopt);
    column(prefix + "_times_baseline", ranking.times_baseline(card, place));
  }
  column("watts", value_of(card.watts));
  column("ops_per_joule", value_of(card.ops_per_joule));
  column("upload_bytes_per_second", card.link.upload_bytes);
  column("download_bytes_per_second", card.link.download_bytes);
  column("link_below_rating", card.link.upload_bytes ? std::optional(card.weak_link) : std::nullopt);
  column("last_over_first", card.last_over_first);
  column("two_way_bytes_per_second", card.link.two_way_bytes);
  column("driver", machine.driver);
  column("power_limit_watts", watt_limit(card));
  column("version", machine.version);
  column("preset", report.preset.name);
  if (report.field != "scheme") return;
  for (const Place place : kRankedPlaces) {
    for (const Point& task : scored_tasks(kem_suite())) {
      column(fmt::format("{}_{}_{}", name_of(mode_of(place)), task.subject, task.operation),
             value_of(card.rate(task, card.own_place(place))));
    }
  }
}

}  // namespace

std::vector<Table> ranking_tables(const Ranking& ranking) {
  return {figure_table(ranking), power_and_link_table(ranking)};
}

std::string ranking_text(const Ranking& ranking) {
  std::string text;
  for (const Table& table : ranking_tables(ranking)) text += table.text();
  for (const std::string& caution : ranking.cautions)
    text += wrapped("Caution: " + caution, kTerminalColumns);
  return text;
}

Json ranking_json(const Ranking& ranking) {
  return list_of(ranking.cards, [&](const RankedCard& card) {
    return Fields::write([&](Fields& io) { card_columns(io, ranking, card); }, true);
  });
}

std::string ranking_csv(const Ranking& ranking) {
  const Json rows = ranking_json(ranking);
  return csv_of(rows.front(), rows);
}

}  // namespace ctrugpu::bench

#include "app/bench/report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "app/bench/results/references.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

constexpr int kArticleWidth = 720;
constexpr size_t kMaxTasks = 40;
constexpr size_t kMaxRateCharts = 24;
constexpr size_t kMaxBatchTasks = 3;

// One point for each task that the charts show. The scored schemes and distinct keys are preferred.
std::vector<Point> featured_tasks(const Ranking& ranking) {
  std::vector<Point> tasks;
  for (const RankedCard& card : ranking.cards) {
    for (const Result* winner : winners(card.typical->report)) {
      const auto same = [&](const Point& point) {
        return point.task() == winner->point.task() && point.keys == winner->point.keys;
      };
      if (std::ranges::none_of(tasks, same)) tasks.push_back(winner->point);
    }
  }
  const auto prefer = [&tasks](const Filter& wanted, const Filter& sign) {
    if (std::ranges::any_of(tasks, sign)) std::erase_if(tasks, std::not_fn(wanted));
  };
  const Filter distinct = [](const Point& point) { return point.keys == Keys::kDistinct; };
  const Filter scored = [names = kem_suite().scored](const Point& point) {
    return std::ranges::count(names, point.subject) != 0;
  };
  prefer(distinct, distinct);
  prefer(scored, [&](const Point& point) { return scored(point) && !is_ml_kem(point.subject); });
  tasks.resize(std::min(tasks.size(), kMaxTasks));
  return tasks;
}

Bar card_bar(const Ranking& ranking, const RankedCard& card, const Estimate& figure,
             const std::optional<Estimate>& baseline) {
  const bool compared = ranking.cards.size() > 1;
  Bar bar = {card.name(), figure, short_number(figure.value)};
  if (compared && baseline) bar.text += ", " + times(figure.value / baseline->value);
  if (figure.unreliable) bar.name += " (unreliable)";
  if (compared && card.is_baseline) bar = {bar.name + " (baseline)", figure, bar.text, Colour::kGreen, true};
  return bar;
}

// Adds the published figures that have all of `tasks`, each as the geometric mean over them.
void add_published_bars(std::vector<Bar>& bars, const Ranking& ranking, const std::vector<Point>& tasks,
                        Place place) {
  const Report& report = ranking.baseline().typical->report;
  // Where a source does not say whether it includes copies, it is taken not to.
  const bool on_own_memory = place == Place::kGpuDevice || place == Place::kCpu;
  std::map<const Figure*, std::vector<double>> rates;
  for (const Point& task : tasks) {
    const Result* ours = best_of(report, same_task_in(task, place));
    if (ours == nullptr || ranking.baseline().counted.empty()) return;
    for (const Figure* figure : published_for(report, ours->point))
      rates[figure].push_back(figure->rates.at(task.operation));
  }
  for (const auto& [figure, values] : rates) {
    const Reference& reference = figure->reference;
    if (values.size() != tasks.size() || (!figure->mode && !on_own_memory)) continue;
    const std::string name = fmt::format("{} on {} ({} {})", reference.name, reference.hardware,
                                         reference.kind, reference.subject);
    bars.push_back({name, {geometric_mean(values)}, short_number(geometric_mean(values)), Colour::kGrey});
  }
}

std::vector<Bar> ranked_bars(const Ranking& ranking, Place place) {
  std::vector<Bar> bars;
  for (const RankedCard& card : ranking.cards) {
    if (!card.figure(place)) continue;
    bars.push_back(card_bar(ranking, card, *card.figure(place), ranking.baseline().figure(place)));
    if (card.counted.size() > 1) bars.back().name += fmt::format(", {} runs", card.counted.size());
    if (card.weak_link && place == Place::kGpuHost) bars.back().name += ", slow link";
  }
  return bars;
}

// A saved chart must stand on its own, so one of host-to-host figures carries the caution about links.
Frame frame_for(const Ranking& ranking, Place place, const std::string& title, std::string_view detail) {
  const std::string_view name = caption_of(place).substr(place == Place::kCpu ? 0 : std::strlen("GPU, "));
  Frame frame = {fmt::format("{}, {}", title, name), fmt::format("Operations a second{}", detail)};
  if (!ranking.link_caution.empty() && (place == Place::kGpuHost || place == Place::kGpuPageable))
    frame.notes = {"Caution: " + ranking.link_caution};
  return frame;
}

Frame ranked_frame(const Ranking& ranking, Place place) {
  return frame_for(ranking, place, "ctrugpu " + ranking.measure, "; longer is better");
}

// The bars of some tasks by one route, for every card.
std::vector<Bar> rate_bars(const Ranking& ranking, std::vector<Point> tasks, const Route& route) {
  std::vector<Bar> bars;
  const bool few = ranking.cards.size() <= kFewCards;
  const auto rate = [&](const RankedCard& card, const Point& task) {
    return card.rate(task, few ? route.place : card.own_place(route.place));
  };
  for (Point& task : tasks) {
    if (route.keys == Keys::kResident) task.keys = route.keys;
    const std::optional<Estimate> baseline = rate(ranking.baseline(), task);
    for (const RankedCard& card : ranking.cards) {
      const std::optional<Estimate> own = rate(card, task);
      if (!own) continue;
      Bar& bar = bars.emplace_back(card_bar(ranking, card, *own, baseline));
      if (!few) continue;
      bar.name = task.title() + ": " + bar.name;
      bar.colour = is_ml_kem(task.subject) ? Colour::kOrange : Colour::kBlue;
    }
    add_published_bars(bars, ranking, {task}, route.place);
  }
  return bars;
}

// A few cards get a line for each place, and many get one line each.
Plot batch_plot(const Ranking& ranking, const Point& task, bool latency) {
  Plot plot = {.x_caption = "batch size", .y_in_seconds = latency};
  const bool few = ranking.cards.size() <= kFewCards;
  for (const RankedCard& card : ranking.cards) {
    const Place single = card.device && !latency ? Place::kGpuDevice : card.own_place(Place::kGpuHost);
    for (const Place place : kPlaces) {
      if (few ? latency && place == Place::kGpuDevice : place != single) continue;
      Series series = {fmt::format("{}: {}", card.label, caption_of(place))};
      for (const auto& [batch, result] : best_by_batch(card.typical->report, same_task_in(task, place))) {
        const double value = latency ? result->timing.latency_median : result->rate;
        if (value > 0) series.points[static_cast<double>(batch)] = value;
      }
      if (series.points.size() > 1) plot.series.push_back(std::move(series));
    }
  }
  return plot;
}

}  // namespace

Chart article_chart(const Ranking& ranking) {
  std::vector<Bar> bars = ranked_bars(ranking, ranking.place);
  if (bars.empty())
    throw Error(ErrorKind::kBadInput, "these files have no results that can be ranked and drawn");
  add_published_bars(bars, ranking, ranking.tasks, ranking.place);
  Frame frame = ranked_frame(ranking, ranking.place);
  frame.width = kArticleWidth;
  const Report& report = ranking.baseline().typical->report;
  const size_t rates = ranking.tasks.size();
  for (const std::string& caution : ranking.cautions) {
    if (caution != ranking.link_caution) frame.notes.push_back("Caution: " + caution);
  }
  frame.notes.push_back(
      fmt::format("{}Whiskers: the range of several runs, or one run's 95% interval. ctrugpu {}, preset {}.",
                  rates > 1 ? fmt::format("The geometric mean of {} rates. ", rates) : "",
                  report.machine.version, report.preset.name));
  return bar_chart(frame, bars);
}

std::vector<Chart> ranking_charts(const Ranking& ranking) {
  std::vector<Chart> charts;
  for (const Place place : {Place::kGpuDevice, Place::kGpuHost}) {
    const std::vector<Bar> bars = ranked_bars(ranking, place);
    if (!bars.empty()) charts.push_back(bar_chart(ranked_frame(ranking, place), bars));
  }
  std::vector<Bar> bars;
  for (const RankedCard& card : ranking.cards) {
    if (!card.ops_per_joule || !card.watts) continue;
    bars.push_back(card_bar(ranking, card, *card.ops_per_joule, std::nullopt));
    bars.back().text += fmt::format(" at {:.0f} W", card.watts->value);
  }
  if (!bars.empty())
    charts.push_back(
        bar_chart({"Efficiency, on device", "Operations a joule of " + ranking.power_measure}, bars));
  return charts;
}

std::vector<Chart> rate_charts(const Ranking& ranking) {
  const bool few = ranking.cards.size() <= kFewCards;
  std::vector<std::pair<std::string, std::vector<Point>>> groups;  // the title and tasks of each chart
  for (const Point& task : featured_tasks(ranking)) {
    const std::string title = few ? task.operation : task.title() + " " + task.operation;
    auto group = std::ranges::find_if(groups, [&](const auto& each) { return each.first == title; });
    if (group == groups.end()) group = groups.insert(group, {title, {}});
    group->second.push_back(task);
  }
  std::vector<Chart> charts;
  for (const Route& route : kRoutes) {
    if (!few && (route.keys == Keys::kResident || route.place > Place::kGpuHost)) continue;
    for (const auto& [title, tasks] : groups) {
      const bool resident = route.keys == Keys::kResident;
      if (charts.size() == kMaxRateCharts || (resident && tasks.front().keys != Keys::kDistinct)) continue;
      const std::vector<Bar> bars = rate_bars(ranking, tasks, route);
      if (bars.empty()) continue;
      const std::string keys = fmt::format(", {}", caption_of(resident ? route.keys : tasks.front().keys));
      charts.push_back(bar_chart(frame_for(ranking, route.place, title, keys), bars));
    }
  }
  return charts;
}

std::vector<Chart> batch_charts(const Ranking& ranking) {
  std::vector<Point> tasks = featured_tasks(ranking);
  std::erase_if(tasks, [&](const Point& task) { return batch_plot(ranking, task, false).series.empty(); });
  tasks.resize(std::min(tasks.size(), kMaxBatchTasks));
  std::vector<Chart> charts;
  for (const bool latency : {false, true}) {
    for (const Point& task : tasks) {
      const Plot plot = batch_plot(ranking, task, latency);
      if (plot.series.empty()) continue;
      charts.push_back(line_chart({task.title() + " " + task.operation,
                                   latency ? "Time for one call; lower is better" : "Operations a second"},
                                  plot));
    }
  }
  return charts;
}

std::vector<Chart> sustained_charts(const Ranking& ranking) {
  std::vector<Sensor> sensors = {{"Rate", "operations a second", nullptr}};
  sensors.insert(sensors.end(), kSensors.begin(), kSensors.end());
  std::vector<Chart> charts;
  for (const auto& [name, unit, reading] : sensors) {
    Plot plot = {.x_caption = "seconds", .logarithmic = false};
    for (const RankedCard& card : ranking.cards) {
      const auto run =
          std::ranges::find_if(card.runs, [](const Run* each) { return each->report.sustained.has_value(); });
      if (run == card.runs.end()) continue;
      Series series = {card.name()};
      for (const Round& round : (*run)->report.sustained->rounds) {
        const double value = reading == nullptr ? round.rate : (round.readings.*reading).value_or(0);
        if (value > 0) series.points[round.end] = value;
      }
      if (!series.points.empty()) plot.series.push_back(std::move(series));
    }
    if (!plot.series.empty())
      charts.push_back(line_chart({fmt::format("{} over time", name), fmt::format("In {}", unit)}, plot));
  }
  return charts;
}

}  // namespace ctrugpu::bench

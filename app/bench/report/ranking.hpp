// Which card is faster, by how much, and whether to trust it.
#pragma once

#include "app/bench/report/selection.hpp"
#include "app/bench/report/tables.hpp"

namespace ctrugpu::bench {

// With several runs, each figure is their median, and its interval is their range.
struct RankedCard : RunGroup {
  std::vector<const Run*> counted = {};  // the runs behind its figures
  const Run* typical = nullptr;          // the counted run with the median figure, or else the first run
  std::optional<size_t> position = {};   // from 1; none if it lacks the figure that ranks
  bool is_baseline = false;
  bool on_cpu = false;  // it has no GPU figure, so `host` is the CPU's
  std::optional<Estimate> device = {};
  std::optional<Estimate> host = {};
  std::optional<Estimate> watts = {};
  std::optional<Estimate> ops_per_joule = {};
  Ceilings link = {};
  bool weak_link = false;
  std::optional<double> last_over_first = {};  // of a sustained run

  [[nodiscard]] std::optional<Estimate> figure(Place place) const {
    return place == Place::kGpuDevice ? device : host;
  }
  // A card without a GPU appears among the host-to-host figures.
  [[nodiscard]] Place own_place(Place place) const {
    return on_cpu && place == Place::kGpuHost ? Place::kCpu : place;
  }
  // Its best rate at one task.
  [[nodiscard]] std::optional<Estimate> rate(const Point& task, Place place) const;
  [[nodiscard]] std::string name() const { return label + (on_cpu ? ", CPU" : ""); }
};

struct Ranking {
  // kHeld is the rate at the end of a sustained run. kSharedRates is the geometric mean of the best rates
  // that all runs have, which ranks a selection, and runs without scores.
  enum class Basis : u8 { kScore, kHeld, kSharedRates };

  Basis basis = Basis::kScore;
  Place place = Place::kGpuDevice;    // whose figure decides the order: kGpuDevice or kGpuHost
  std::string measure;                // "score", or for instance "ml-kem-768 encaps"
  std::string power_measure;          // the work that watts and ops_per_joule are for
  std::vector<Point> tasks;           // those in the mean that decides the order; none for kHeld
  std::vector<RankedCard> cards;      // best first
  std::vector<std::string> cautions;  // one sentence for each kind, however many cards it concerns
  std::string link_caution;           // the one of those, if any, that concerns only host-to-host figures

  [[nodiscard]] const RankedCard& baseline() const {
    return *std::ranges::find_if(cards, &RankedCard::is_baseline);
  }
  [[nodiscard]] std::optional<double> times_baseline(const RankedCard& card, Place where) const;
};

// Points into `runs`, whose first is the baseline. They must have been narrowed to the selection.
Ranking rank(std::span<const Run> runs, const Selection& selection = {});

// In ranking_table.cpp.
std::vector<Table> ranking_tables(const Ranking& ranking);
std::string ranking_text(const Ranking& ranking);
// A list of flat objects, with null for what a card lacks.
Json ranking_json(const Ranking& ranking);
std::string ranking_csv(const Ranking& ranking);

}  // namespace ctrugpu::bench

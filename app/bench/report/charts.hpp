// The charts of a ranking. Each has every card that measured what it shows, and an empty one is left out.
#pragma once

#include "app/bench/report/ranking.hpp"
#include "app/bench/report/svg.hpp"

namespace ctrugpu::bench {

// With up to this many cards, one chart has room for several schemes or places of each.
inline constexpr size_t kFewCards = 2;

// The ranking as one wide chart, with its method and cautions. Throws a bad-input Error if no card is ranked.
Chart article_chart(const Ranking& ranking);

// At most 3: on device, host to host, and operations a joule.
std::vector<Chart> ranking_charts(const Ranking& ranking);
// At most 24: the rates of the main schemes, beside published ones.
std::vector<Chart> rate_charts(const Ranking& ranking);
// At most 6: rate and latency against batch size.
std::vector<Chart> batch_charts(const Ranking& ranking);
// At most 4: rate, power, clock and temperature over time.
std::vector<Chart> sustained_charts(const Ranking& ranking);

}  // namespace ctrugpu::bench

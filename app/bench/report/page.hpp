#pragma once

#include "app/bench/report/ranking.hpp"

namespace ctrugpu::bench {

// One HTML file that runs no script and loads nothing.
std::string comparison_page(const Ranking& ranking);

}  // namespace ctrugpu::bench

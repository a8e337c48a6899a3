// The most that a card can do of each kind of work, and the bound that this puts on a point.
#pragma once

#include "app/bench/measure/sampler.hpp"
#include "app/bench/measure/workload.hpp"

namespace ctrugpu::bench {

// Each is a rate per second, and is absent if the card cannot do it or the run was interrupted.
struct Ceilings {
  std::optional<double> permutations;      // Keccak-f[1600]
  std::optional<double> mma_instructions;  // m16n8k32 on int8
  // An integrated GPU has no link, and so none of these.
  std::optional<double> upload_bytes = {};
  std::optional<double> download_bytes = {};
  std::optional<double> two_way_bytes = {};  // the sum of both directions at once; see derive_figures()
};

inline constexpr double kOperationsInMma = 2.0 * 16 * 8 * 32;

Ceilings measure_ceilings(Workspace& workspace, const Sampler& sampler);

// None if nothing is known to limit the point.
std::optional<Bound> bound_of(const Cost& cost, const Ceilings& ceilings, std::optional<double> link_rate);

}  // namespace ctrugpu::bench

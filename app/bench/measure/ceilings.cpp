#include "app/bench/measure/ceilings.hpp"

#include "app/bench/measure/ceiling_kernels.hpp"
#include "app/bench/measure/statistics.hpp"

namespace ctrugpu::bench {
namespace {

constexpr size_t kLinkProbeBytes = size_t{32} << 20;

}  // namespace

Ceilings measure_ceilings(Workspace& workspace, const Sampler& sampler) {
  const auto rate = [&](const std::function<void()>& call, double work) -> std::optional<double> {
    const auto timing = sampler.time(call, work);
    return timing ? std::optional(median(timing->samples)) : std::nullopt;
  };
  Ceilings ceilings;
  const Buffer host = workspace.device().allocate(gpu::Memory::kPinned, kLinkProbeBytes);
  const Buffer device = workspace.device().allocate(gpu::Memory::kDevice, kLinkProbeBytes);
#ifdef CTRUGPU_HAVE_KERNELS
  const auto load_rate = [&](u64 (*enqueue)(kernels::Launcher&, u8*)) {
    const auto call = [&] {
      const u64 work = enqueue(workspace.stream(), device.data());
      workspace.stream().wait();
      return work;
    };
    return rate(call, static_cast<double>(call()));
  };
  ceilings.permutations = load_rate(kernels::enqueue_keccak_load);
  if (!why_unavailable(Backend::kTensorCore, workspace.devices().front())) {
    ceilings.mma_instructions = load_rate(kernels::enqueue_mma_load);
  }
#endif
  if (workspace.device().info().shares_host_memory) return ceilings;
  workspace.fill(device.bytes(), 0);
  ceilings.download_bytes =
      rate([&] { workspace.copy(host.data(), device.data(), host.size()); }, kLinkProbeBytes);
  ceilings.upload_bytes =
      rate([&] { workspace.copy(device.data(), host.data(), host.size()); }, kLinkProbeBytes);
  return ceilings;
}

std::optional<Bound> bound_of(const Cost& cost, const Ceilings& ceilings, std::optional<double> link_rate) {
  std::optional<Bound> lowest;
  const auto consider = [&](const char* name, std::optional<double> ceiling, double work) {
    if (!ceiling || work == 0) return;
    if (!lowest || *ceiling / work < lowest->rate) lowest = {name, *ceiling / work};
  };
  consider("keccak", ceilings.permutations, cost.permutations);
  consider("tensor", ceilings.mma_instructions, cost.mma_instructions);
  consider("link", link_rate, 1);
  return lowest;
}

}  // namespace ctrugpu::bench

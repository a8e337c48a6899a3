// The list of schemes, and what implements each.
#pragma once

#include <span>

#include "engine/backend.hpp"
#include "gpu/tuning.hpp"
#include "kernels/kernel.hpp"
#include "portable/portable.hpp"

namespace ctrugpu {

// SHAKE128 over everything that `cases` seeded rounds give. docs/testing.md has the recipe.
struct KnownDigest {
  size_t cases;
  std::string_view hex;
  std::string_view of_first_cases;  // the start of the same for two rounds
};

struct SchemeEntry : Scheme {
  KnownDigest digest;
  const portable::KeyTools* key_tools;
  // By back end. Null where the scheme has no such back end, or this build leaves it out.
  std::array<const CpuKem*, kBackends.size()> cpu;
  std::array<const kernels::Program*, kBackends.size()> gpu;

  const kernels::KeyProgram* key_program = nullptr;    // wherever there is a GPU back end
  std::array<gpu::Tuning, kBackends.size()> tuning{};  // by back end

  [[nodiscard]] const CpuKem* cpu_kem(Backend backend) const { return cpu[static_cast<size_t>(backend)]; }
  [[nodiscard]] const kernels::Program* program(Backend backend) const {
    return gpu[static_cast<size_t>(backend)];
  }
  [[nodiscard]] bool has(Backend backend) const {
    return cpu_kem(backend) != nullptr || program(backend) != nullptr;
  }
};

inline constexpr std::string_view kDefaultScheme = "ctru-prime-761";

std::span<const SchemeEntry> all_schemes();

}  // namespace ctrugpu

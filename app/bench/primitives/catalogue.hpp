// Every primitive, with its back ends.
#pragma once

#include <functional>

#include "app/bench/primitives/samples.hpp"
#include "engine/backend.hpp"

namespace ctrugpu::primitives {

struct Primitive {
  std::string workload;
  std::string size;  // empty if the workload has only one
  std::string operation;
  size_t key_bytes;  // 0 if it reads no key
  size_t input_bytes;
  size_t output_bytes;
  std::function<Samples(Wanted)> samples;
  // By back end, and null where there is none.
  std::array<CpuFunction, kBackends.size()> cpu = {};
  std::array<const GpuProgram*, kBackends.size()> gpu = {};

  [[nodiscard]] CpuFunction function(Backend backend) const { return cpu[static_cast<size_t>(backend)]; }
  [[nodiscard]] const GpuProgram* program(Backend backend) const { return gpu[static_cast<size_t>(backend)]; }
  [[nodiscard]] bool has(Backend backend) const {
    return function(backend) != nullptr || program(backend) != nullptr;
  }
};

// The primitives of one workload are adjacent, and have the same back ends.
std::span<const Primitive> all_primitives();

}  // namespace ctrugpu::primitives

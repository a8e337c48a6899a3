#include "app/bench/workloads/link_probe.hpp"

namespace ctrugpu::bench {
namespace {

constexpr auto kNothing = [](auto&... /*arguments*/) {};

kernels::Program without_kernels(kernels::Program program) {
  program.scratch_bytes = [](Operation /*operation*/, size_t /*count*/) { return size_t{0}; };
  program.enqueue = kNothing;
  return program;
}

SchemeEntry with_program(SchemeEntry scheme, const kernels::Program& program) {
  static constexpr kernels::KeyProgram kNoKeyKernels = {kNothing, kNothing, nullptr, {}};
  scheme.gpu.fill(&program);
  scheme.key_program = &kNoKeyKernels;
  return scheme;
}

}  // namespace

LinkProbe::LinkProbe(const SchemeEntry& scheme, Backend backend, const EngineSettings& settings)
    : program_(without_kernels(*scheme.program(backend))),
      scheme_(with_program(scheme, program_)),
      engine_(scheme_, backend, settings) {}

}  // namespace ctrugpu::bench

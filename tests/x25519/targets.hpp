// Which vector targets can run here.
#pragma once

#include "simd/cpu_features.hpp"
#include "tests/support/catch.hpp"
#include "tests/x25519/probes.hpp"

namespace ctrugpu::test {

#ifdef CTRUGPU_HAVE_VECTORS
template <simd::Target kTarget>
void check_if_available(void (*check)(const CurveProbe&)) {
  if (const auto reason = simd::why_cpu_cannot_run(kTarget)) return skip(*reason);
  check(CurveProbeFor<kTarget>::kProbe);
}
#endif

}  // namespace ctrugpu::test

#include "app/age/x25519.hpp"

#include <algorithm>

#include "engine/choice.hpp"
#include "portable/x25519.hpp"
#include "simd/curve.hpp"

namespace ctrugpu::age {
namespace {

void multiply_portably(size_t count, InputColumn scalars, InputColumn points, OutputColumn results) {
  for (size_t i = 0; i < count; i++) {
    if (points.data == nullptr) {
      portable::x25519_multiply_base(scalars[i], results[i]);
    } else {
      portable::x25519_multiply(scalars[i], points[i], results[i]);
    }
  }
}

simd::CurveMultiply multiply_on([[maybe_unused]] Backend backend) {
#ifdef CTRUGPU_HAVE_VECTORS
  using simd::Target;
  if (entry_of(backend).vectors == Target::kAvx2) return simd::CurveFor<Target::kAvx2>::kMultiply;
  if (entry_of(backend).vectors == Target::kAvx512) return simd::CurveFor<Target::kAvx512>::kMultiply;
#endif
  return multiply_portably;
}

}  // namespace

WipedBytes x25519(Bytes scalars, Bytes points, std::string_view cpu_backend) {
  // The default scheme has every back end, so this fails only for one that cannot run here.
  const simd::CurveMultiply multiply = multiply_on(choose_backend(cpu_backend, find_scheme(kDefaultScheme)));
  WipedBytes results(std::max(scalars.size(), points.size()));
  const auto column = [&](Bytes keys) {
    return InputColumn{keys.data(), kKeyBytes, keys.size() == results.size() ? kKeyBytes : 0};
  };
  multiply(results.size() / kKeyBytes, column(scalars), column(points), rows_in(results.data(), kKeyBytes));
  wipe_stack();
  return results;
}

}  // namespace ctrugpu::age

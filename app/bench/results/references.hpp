// Sets a run's best rates beside ML-KEM's in the same run, and beside the figures of other code.
#pragma once

#include "app/bench/results/report.hpp"

namespace ctrugpu::bench {

struct Comparison {
  const Result* result;
  Reference reference;
  double rate;  // the reference's
};

inline bool is_ml_kem(std::string_view subject) {
  return subject.starts_with("ml-kem");
}

inline constexpr std::array<std::string_view, 2> kHybrids = {"x-wing", "x25519-ml-kem-768"};

// The ML-KEM parameter set of a scheme's security category, which may be the scheme itself. Empty for a
// workload.
std::string ml_kem_for(std::string_view subject);
// What libcrypto runs beside a scheme: that ML-KEM, or for a hybrid the TLS group, since it has no X-Wing.
std::string libcrypto_scheme_for(std::string_view subject);

// libcrypto's result for that scheme at the point's operation, on one thread or on all. Null if not measured.
const Result* libcrypto_result(const Report& report, const Point& point, bool one_thread);

// Our best result for that ML-KEM with the point's place, operation and keys. Null for ML-KEM itself, and if
// not measured.
const Result* ml_kem_result(const Report& report, const Point& point);

// The published rates of the point's own scheme or workload that are comparable with it. With `over`, the
// published speed-ups over that back end.
std::vector<const Figure*> published_for(const Report& report, const Point& point,
                                         std::optional<Backend> over = {});

// A published rate of a scheme, and this run's under the same conditions.
struct Reproduction {
  const Figure* figure;
  std::string operation;
  std::string conditions;  // of our result
  const Result* result;    // null if this run did not measure those conditions
};

// A figure whose source does not say whether it includes the copies appears twice: on device, and host to
// host.
std::vector<Reproduction> reproductions(const Report& report);

// Comparisons within the run come first.
std::vector<Comparison> comparisons(const Report& report);

struct Speedup {
  const Result* result;
  const Result* baseline;
  std::vector<const Figure*> published;

  [[nodiscard]] double ratio() const { return result->rate / baseline->rate; }
};

// tensor-core over cuda-core, amx over avx512, avx512 over avx2, and any other pair with a published ratio.
// Both sides use the lowest thread count that the faster one was measured with. Empty for a run of schemes.
std::vector<Speedup> speedups(const Report& report);

}  // namespace ctrugpu::bench

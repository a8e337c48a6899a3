// One configuration to measure, and what came of it.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/backend.hpp"

namespace ctrugpu::bench {

// Goes up whenever what a figure includes changes. Runs of different versions are never compared.
inline constexpr int kWorkloadVersion = 1;
inline constexpr int kSchemaVersion = 1;

enum class Mode : u8 { kDevice, kHost, kPageable };
enum class Keys : u8 { kDistinct, kShared, kResident };

constexpr std::string_view name_of(Mode mode) {
  return std::array{"device", "host", "pageable"}[static_cast<size_t>(mode)];
}
constexpr std::string_view name_of(Keys keys) {
  return std::array{"distinct", "shared", "resident"}[static_cast<size_t>(keys)];
}
using ctrugpu::name_of;

constexpr std::string_view caption_of(Keys keys) {
  return std::array{"distinct keys", "one key a batch", "resident keys"}[static_cast<size_t>(keys)];
}

// Each throws a usage Error for any other name.
Mode mode_named(std::string_view name);
Keys keys_named(std::string_view name);

struct Point {
  std::string subject;  // a scheme or a workload
  std::string size;     // for a workload that comes in several, such as "1024"
  std::string operation;
  Backend backend = Backend::kPortable;
  Mode mode = Mode::kHost;
  Keys keys = Keys::kDistinct;
  size_t batch = 1;
  unsigned streams = 0;  // for each thread; 0 on the CPU
  unsigned threads = 1;
  // Whether the library chooses these two. If so, a result holds the numbers that it chose.
  bool default_streams = false;
  bool default_threads = false;

  bool operator==(const Point&) const = default;

  [[nodiscard]] auto task() const { return std::tie(subject, size, operation); }
  // Points of one sweep differ only in batch, streams and threads.
  [[nodiscard]] auto sweep() const { return std::tie(subject, size, operation, backend, mode, keys); }
  // "ctru-prime-761", or "cyclic 1024".
  [[nodiscard]] std::string title() const { return size.empty() ? subject : subject + " " + size; }
};

// Where the work runs and its data lies. Only rates of the same place are compared.
enum class Place : u8 { kGpuDevice, kGpuHost, kGpuPageable, kCpu };

inline constexpr std::array kPlaces = {Place::kGpuDevice, Place::kGpuHost, Place::kGpuPageable, Place::kCpu};

inline Place place_of(const Point& point) {
  return is_gpu(point.backend) ? kPlaces[static_cast<size_t>(point.mode)] : Place::kCpu;
}

constexpr Mode mode_of(Place place) {
  return place == Place::kCpu ? Mode::kHost : static_cast<Mode>(place);
}

constexpr std::string_view caption_of(Place place) {
  constexpr std::array<std::string_view, kPlaces.size()> kCaptions = {"GPU, on device", "GPU, host to host",
                                                                      "GPU, ordinary memory", "CPU"};
  return kCaptions[static_cast<size_t>(place)];
}

struct Timing {
  std::vector<double> samples;  // operations a second, each over one or more whole calls
  bool settled = false;         // false if the time ran out first
  u64 calls = 0;
  double latency_median = 0;  // seconds a call
  double latency_p99 = 0;
};

// What NVML reported during a measurement. Short measurements have only the throttling.
struct Readings {
  std::vector<size_t> throttled_samples;
  std::vector<std::string> throttle_reasons;
  std::optional<double> core_mhz;
  std::optional<double> memory_mhz;
  std::optional<double> celsius;
  std::optional<double> watts;
};

// The lowest rate that one of the card's ceilings allows.
struct Bound {
  std::string ceiling;  // keccak, tensor or link
  double rate = 0;
};

struct Result {
  Point point;
  std::string mismatch;  // how the outputs differed; if they did, there are no figures
  Timing timing;
  double rate = 0;                   // the samples' median
  std::optional<double> sweep_rate;  // the first rate of a sweep's winner, which is measured twice
  std::optional<double> link_rate;
  std::optional<Bound> bound;
  Readings readings;

  [[nodiscard]] bool verified() const { return mismatch.empty(); }
};

struct Skip {
  // Which fields of the point the reason depends on. Each scope includes those before it.
  enum class Scope : u8 { kBackend, kSubject, kSweep, kPoint };

  Point point;
  Scope scope;
  std::string reason;
};

// "ctru-768 encaps, avx2, host, distinct keys, batch 64, 2 threads"
std::string describe(const Point& point);

// "GPU, on device: tensor-core, distinct keys"
std::string heading_of(const Point& point);

}  // namespace ctrugpu::bench

// What to measure and for how long: a preset, and the flags that override it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/text/json.hpp"
#include "base/types.hpp"

namespace ctrugpu::bench {

inline constexpr std::string_view kDefaultPreset = "standard";
inline constexpr u64 kMaxBatch = u64{1} << 40;  // far beyond any memory, yet its bytes fit a size_t

// Every combination of these lists. An empty one stands for the default in its comment.
struct Sweep {
  std::vector<std::string> subjects;    // all
  std::vector<std::string> sizes;       // all
  std::vector<std::string> operations;  // all
  std::vector<std::string> backends;    // cpu and gpu
  std::vector<std::string> modes;       // host
  std::vector<std::string> keys;        // distinct
  std::vector<u64> batches;             // has no default
  std::vector<u64> streams;             // the library's choice
  std::vector<u64> threads;             // the library's choice
  std::string origin;                   // "FILE: sweep 2", for messages; empty unless a file gave it

  bool operator==(const Sweep&) const = default;
};

struct Preset {
  std::string name;
  bool built_in = false;
  bool modified = false;              // by flags
  bool lists_every_workload = false;  // so --workload selects sweeps, and each keeps its own batch sizes
  double seconds = 0;                 // the time limit of a point
  // A point on the CPU is skipped if one call would take longer. 0 for no limit.
  double longest_call_seconds = 0;
  double score_seconds = 0;  // how long each rate that goes into a score is sampled
  // How long the winners of `power_subjects` on the device are sampled, so that NVML can follow their power.
  double power_seconds = 0;
  std::vector<std::string> power_subjects;
  double sustain_seconds = 0;  // how long the best points are then run in rotation
  std::vector<Sweep> sweeps;
  Sweep flags;  // the lists that were typed. A back end among them is an error if unavailable
};

// Runs `check`, and puts "WHERE: " before the message of an Error, unless that is empty.
void with_error_prefix(std::string_view where, const std::function<void()>& check);

// A built-in preset by name, or else a file. Keeps the sweeps whose subjects are listed under `field`.
Preset load_preset(const std::string& name_or_path, std::string_view field);

// Each list in `flags` replaces that list in every sweep. To keep batch sizes suitable, a back end goes only
// to the sweeps of its own kind (CPU or GPU) if there are any, and a workload stays in its own sweeps of a
// built-in preset. In a sustained preset, `seconds` replaces sustain_seconds.
void override_preset(Preset& preset, Sweep flags, std::optional<double> seconds);

// In the form that load_preset() reads.
Json preset_json(Preset preset, const std::string& field);

}  // namespace ctrugpu::bench

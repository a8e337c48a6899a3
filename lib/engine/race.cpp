#include "engine/race.hpp"

#include <algorithm>

namespace ctrugpu {
namespace {

// The slower side runs again after this many times its own time, in case it has become the quicker.
constexpr double kPatience = 50;
constexpr size_t kCallsAfterForfeit = 16;

}  // namespace

double Race::Side::median() const {
  return std::clamp(times[0], std::min(times[1], times[2]), std::max(times[1], times[2]));
}

void Race::enter(double records, double min_cpu_seconds) {
  records_ = records;
  min_cpu_time_ = min_cpu_seconds / records;
}

bool Race::picks_gpu() const {
  if (barred_calls_ != 0) return false;
  if (!gpu_.known() || gpu_.median() < min_cpu_time_) return true;
  if (!cpu_.known()) return false;
  const bool gpu_leads = gpu_.median() < cpu_.median();
  const Side& slower = gpu_leads ? cpu_ : gpu_;
  // One odd time does not move a median, so a side that has just won a call gets the next too.
  const bool just_won =
      slower.waited == 0 && slower.times[(slower.runs - 1) % 3] < (gpu_leads ? gpu_ : cpu_).median();
  return gpu_leads != (just_won || slower.waited > kPatience * slower.median());
}

void Race::record(bool gpu, double seconds) {
  const double time = seconds / records_;
  Side& side = gpu ? gpu_ : cpu_;
  side.times[side.runs++ % side.times.size()] = time;
  side.waited = 0;
  (gpu ? cpu_ : gpu_).waited += time;
  if (barred_calls_ != 0) barred_calls_--;
}

void Race::forfeit() {
  barred_calls_ = kCallsAfterForfeit;
}

}  // namespace ctrugpu

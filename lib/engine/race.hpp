// Finds whether the CPU or the GPU is quicker for one kind of call, by timing the calls themselves.
#pragma once

#include <array>

#include "base/types.hpp"

namespace ctrugpu {

class Race {
 public:
  // Describes the next call. The CPU is not tried while the GPU beats `min_cpu_seconds`.
  void enter(double records, double min_cpu_seconds);
  // Each side gets a few calls, and after that the quicker side gets nearly all.
  [[nodiscard]] bool picks_gpu() const;
  void record(bool gpu, double seconds);
  // A GPU that could not run the call sits out the next few.
  void forfeit();

 private:
  // Times are in seconds a record.
  struct Side {
    std::array<double, 3> times{};  // of its latest calls
    size_t runs = 0;
    double waited = 0;  // the other side's time since this one last ran

    [[nodiscard]] bool known() const { return runs >= times.size(); }
    [[nodiscard]] double median() const;
  };

  Side cpu_;
  Side gpu_;
  size_t barred_calls_ = 0;
  double records_ = 1;
  double min_cpu_time_ = 0;
};

}  // namespace ctrugpu

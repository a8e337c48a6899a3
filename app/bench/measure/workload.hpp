// What the harness measures. A new workload implements these two classes and joins a suite.
#pragma once

#include <memory>

#include "app/bench/measure/point.hpp"
#include "app/bench/measure/workspace.hpp"
#include "base/error.hpp"

namespace ctrugpu::bench {

// Outputs differ from the reference's.
class Mismatch : public Error {
 public:
  explicit Mismatch(const std::string& message) : Error(ErrorKind::kInternal, message) {}
};

// One point, ready to run. The harness warms up, poisons, times run() many times, and verifies.
class Trial {
 public:
  virtual ~Trial() = default;
  // One whole call of `batch` operations, finished when this returns.
  virtual void run() = 0;
  // For a GPU that is fed from the host: the copies of run() with no kernel. It may spoil the outputs.
  virtual void run_copies_only() = 0;
  // Overwrites the outputs that verify() will read.
  virtual void poison() = 0;
  // Checks the outputs of the last run(). Throws Mismatch.
  virtual void verify() = 0;
  // Puts in the threads and streams that the last run() chose, where the point left them open.
  virtual void fill_defaults(Point& /*point*/) const {}
  // Estimates how long it takes to make the inputs, if no earlier point has left them.
  [[nodiscard]] virtual double input_seconds() const { return 0; }
};

// The work in one operation on a GPU, which the card's ceilings turn into a bound. Zero for none.
struct Cost {
  double permutations = 0;
  double mma_instructions = 0;
};

class Workload {
 public:
  struct Task {
    std::string size;  // empty if there is only one
    std::string operation;
    bool has_shared_keys = true;
    bool has_resident_keys = false;
  };

  virtual ~Workload() = default;
  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual std::vector<Task> tasks() const = 0;
  [[nodiscard]] virtual bool has(Backend backend) const = 0;
  // The size in bytes of each buffer that a point needs.
  [[nodiscard]] virtual std::vector<size_t> buffer_sizes(const Point& point) const = 0;
  // `buffers` have those sizes, and lie in memory_of(point). Throws OutOfMemory or Mismatch.
  [[nodiscard]] virtual std::unique_ptr<Trial> prepare(const Point& point,
                                                       std::span<const MutableBytes> buffers,
                                                       Workspace& workspace) const = 0;

  // For GPU back ends.
  [[nodiscard]] virtual Cost cost(const Point& /*point*/) const { return {}; }
  [[nodiscard]] virtual std::span<const kernels::Kernel* const> kernels(const Point& /*point*/) const {
    return {};
  }
};

// The workloads of one command.
struct Suite {
  // What presets, flags and results call a subject: "scheme" or "workload".
  std::string_view field;
  std::vector<std::unique_ptr<Workload>> workloads;
  // A score is the geometric mean over every task of these. Empty for a suite with no score.
  std::vector<std::string> scored;
  // The proper spelling of a name, for a suite that accepts others. May throw a usage Error.
  std::string (*spell)(std::string_view name) = nullptr;
};

// Key generation, encapsulation and decapsulation of every scheme.
Suite kem_suite();

// The arithmetic workloads of docs/primitives.md.
Suite primitive_suite();

}  // namespace ctrugpu::bench

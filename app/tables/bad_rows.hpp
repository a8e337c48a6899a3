// Collects a job's bad rows, so that one run can name them all.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "base/types.hpp"

namespace ctrugpu::tables {

// Any thread may use it.
class BadRows {
 public:
  static constexpr size_t kMaxNamed = 100;

  explicit BadRows(bool keep_going = false) : keep_going_(keep_going) {}

  [[nodiscard]] bool keeps_going() const { return keep_going_; }
  void add(std::string message);
  // For a fault that even --keep-going cannot work around.
  void forbid_output(std::string reason);

  // Whether good rows should still be written.
  [[nodiscard]] bool allows_output() const;
  // Call it before committing the outputs. Throws bad input if there are bad rows and the outputs must not
  // appear, which is also so if no row was good.
  void require_output_allowed(u64 good_rows) const;

  // Runs a job that adds to this object, and then names the bad rows on standard error. If there are any, it
  // throws bad input even though the job has succeeded.
  void report_after(const std::function<void()>& job) const;

 private:
  [[noreturn]] void throw_summary(std::string_view outcome) const;

  bool keep_going_;
  mutable std::mutex mutex_;  // guards all below
  std::vector<std::string> named_;
  u64 count_ = 0;
  std::string why_forbidden_;
};

}  // namespace ctrugpu::tables

#include "app/tables/bad_rows.hpp"

#include <fmt/format.h>

#include "app/os/failures.hpp"
#include "app/os/terminal.hpp"
#include "app/text/phrases.hpp"
#include "base/error.hpp"

namespace ctrugpu::tables {

void BadRows::add(std::string message) {
  const std::scoped_lock lock(mutex_);
  if (count_++ < kMaxNamed) named_.push_back(std::move(message));
}

void BadRows::forbid_output(std::string reason) {
  const std::scoped_lock lock(mutex_);
  why_forbidden_ = std::move(reason);
}

bool BadRows::allows_output() const {
  const std::scoped_lock lock(mutex_);
  return count_ == 0 || (keep_going_ && why_forbidden_.empty());
}

void BadRows::require_output_allowed(u64 good_rows) const {
  const std::scoped_lock lock(mutex_);
  if (count_ == 0) return;
  if (good_rows == 0) throw_summary("no row is good, so no file was written");
  if (!keep_going_) throw_summary("no file was written; --keep-going does the good rows");
  if (!why_forbidden_.empty()) throw_summary("no file was written, since " + why_forbidden_);
}

void BadRows::report_after(const std::function<void()>& job) const {
  std::exception_ptr failure;
  attempt(failure, job);
  const std::scoped_lock lock(mutex_);
  for (const std::string& message : named_) report(message);
  if (failure) std::rethrow_exception(failure);
  if (count_ != 0) throw_summary("the good rows are done");
}

void BadRows::throw_summary(std::string_view outcome) const {
  throw Error(
      ErrorKind::kBadInput,
      fmt::format("{}{}; {}", counted(count_, "bad row"),
                  count_ > kMaxNamed ? fmt::format(", of which the first {} are named", kMaxNamed) : "",
                  outcome));
}

}  // namespace ctrugpu::tables

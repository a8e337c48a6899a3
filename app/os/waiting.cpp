#include "app/os/waiting.hpp"

#include <fcntl.h>
#include <poll.h>

#include <mutex>

namespace ctrugpu {
namespace {

// Nothing signals that a FIFO has gained a reader, so opening it is retried at this interval.
constexpr int kRetryMilliseconds = 10;
constexpr int kIdleMilliseconds = 250;

std::mutex failure_mutex;
std::exception_ptr first_failure;  // NOLINT(bugprone-throw-keyword-missing)

void throw_if_given_up() {
  const std::scoped_lock lock(failure_mutex);
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace

void give_up_waiting(const std::exception_ptr& failure) {
  const std::scoped_lock lock(failure_mutex);
  if (!first_failure) first_failure = failure;
}

void wait_for_data(const Descriptor& from) {
  while (!has_data_within(from, kIdleMilliseconds)) throw_if_given_up();
}

bool has_data_within(const Descriptor& from, int milliseconds) {
  pollfd request = {from.get(), POLLIN, 0};
  const int ready = poll(&request, 1, milliseconds);
  return ready > 0 || (ready < 0 && errno != EINTR);  // the read will report any other error
}

Descriptor wait_for_reader(const std::string& path) {
  while (true) {
    Descriptor fifo = open_stream(path);
    if (fifo.is_open() || errno != ENXIO) return fifo;
    throw_if_given_up();
    poll(nullptr, 0, kRetryMilliseconds);
  }
}

Descriptor open_stream(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
}

}  // namespace ctrugpu

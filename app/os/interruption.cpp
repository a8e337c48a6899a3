#include "app/os/interruption.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <string_view>

#include "base/types.hpp"

namespace ctrugpu {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};
// Tools such as timeout signal both a process and its group, which is still one request.
constexpr i64 kSameRequestMilliseconds = 1000;

std::array<struct sigaction, kStopSignals.size()> earlier_actions;
std::atomic<int> noted_signal = 0;
std::atomic<i64> noted_at = 0;

void restore_actions() {
  for (size_t i = 0; i < kStopSignals.size(); i++) sigaction(kStopSignals[i], &earlier_actions[i], nullptr);
}

void note_signal(int number) {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const i64 now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  i64 first = 0;
  noted_signal = number;
  if (noted_at.compare_exchange_strong(first, now)) {
    constexpr std::string_view kNotice = "\nStopping after this call; interrupt again to drop the results.\n";
    const int saved = errno;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kNotice.data(), kNotice.size());
    errno = saved;
  } else if (number != SIGHUP && now - first >= kSameRequestMilliseconds) {
    Interruption::pass_on();
  }
}

}  // namespace

Interruption::Interruption() {
  struct sigaction action = {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kStopSignals.size(); i++) {
    sigaction(kStopSignals[i], nullptr, &earlier_actions[i]);
    if (earlier_actions[i].sa_handler != SIG_IGN) sigaction(kStopSignals[i], &action, nullptr);
  }
}

Interruption::~Interruption() {
  restore_actions();
}

bool Interruption::happened() {
  return noted_signal != 0;
}

void Interruption::pass_on() {
  if (!happened()) return;
  restore_actions();
  std::raise(noted_signal);
}

}  // namespace ctrugpu

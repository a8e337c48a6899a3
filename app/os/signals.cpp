#include "app/os/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <vector>

namespace ctrugpu {
namespace {

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
constexpr int kSignalExitBase = 128;  // as shells report a signal

// A handler may run on any thread, so one atomic word orders it against pauses. Besides these values it holds
// the number of a signal that arrived during a pause.
constexpr int kRunning = 0;
constexpr int kPaused = -1;
constexpr int kEnding = -2;
std::atomic<int> signal_state = kRunning;
static_assert(std::atomic<int>::is_always_lock_free);

std::mutex pause_mutex;
std::vector<const char*> paths_to_remove;
void (*other_clean_up)() = nullptr;

[[noreturn]] void end_by(int number) {
  for (const char* path : paths_to_remove) unlink(path);
  if (other_clean_up != nullptr) other_clean_up();
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  _exit(kSignalExitBase + number);  // the first process of a container is not ended by its own signal
}

void on_signal(int number) {
  int state = signal_state.load();
  while (state == kRunning || state == kPaused) {
    if (!signal_state.compare_exchange_weak(state, state == kRunning ? kEnding : number)) continue;
    if (state == kRunning) end_by(number);
    return;
  }
}

}  // namespace

void take_over_signals() {
  for (const int number : kEndingSignals) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

SignalPause::SignalPause() : lock_(pause_mutex) {
  int state = kRunning;
  if (signal_state.compare_exchange_strong(state, kPaused)) return;
  while (true) pause();  // another thread is ending the process
}

SignalPause::~SignalPause() {
  int state = kPaused;
  if (!signal_state.compare_exchange_strong(state, kRunning)) end_by(state);
}

void remove_on_signal(const std::string& path, const SignalPause& /*during*/) {
  paths_to_remove.push_back(path.c_str());
}

void keep_on_signal(const std::string& path, const SignalPause& /*during*/) {
  std::erase(paths_to_remove, path.c_str());
}

void call_on_signal(void (*clean_up)(), const SignalPause& /*during*/) {
  other_clean_up = clean_up;
}

}  // namespace ctrugpu

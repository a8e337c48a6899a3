// Keeps a signal from leaving temporary files behind, or from splitting steps that belong together.
#pragma once

#include <mutex>
#include <string>

namespace ctrugpu {

// From now on, a signal that asks the process to end first removes the files listed below. A closed pipe or a
// file size limit makes the write fail instead of raising one. A signal that was ignored stays ignored.
void take_over_signals();

// While one exists on any thread, those signals are held back. Pauses do not nest.
class SignalPause {
 public:
  SignalPause();
  SignalPause(const SignalPause&) = delete;
  SignalPause& operator=(const SignalPause&) = delete;
  ~SignalPause();

 private:
  std::scoped_lock<std::mutex> lock_;
};

// The list changes only during a pause. It points into `path`, which must not change while it is listed.
void remove_on_signal(const std::string& path, const SignalPause& during);
void keep_on_signal(const std::string& path, const SignalPause& during);
// Sets a function, safe in a signal handler, that is also called before the process ends. Null removes it.
void call_on_signal(void (*clean_up)(), const SignalPause& during);

}  // namespace ctrugpu

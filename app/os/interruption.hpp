// Lets a command finish its output after Ctrl-C.
#pragma once

namespace ctrugpu {

// While one exists, SIGINT and SIGTERM are only noted. A second one, at least a second later, acts as usual.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  [[nodiscard]] static bool happened();
  // Ends the process by the signal that was noted, if any, so that a calling shell stops too.
  static void pass_on();
};

}  // namespace ctrugpu

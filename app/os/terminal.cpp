#include "app/os/terminal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "app/os/descriptor.hpp"
#include "app/os/signals.hpp"
#include "app/os/waiting.hpp"

namespace ctrugpu {
namespace {

// A line longer than BUFSIZ is cut short.
void show_line(int descriptor, std::initializer_list<std::string_view> parts,
               std::string_view ending) noexcept {
  constexpr size_t kMaxEscapeBytes = 4;
  std::array<char, BUFSIZ> line{};
  char* end = line.data();
  for (std::string_view rest : parts) {
    while (!rest.empty() && end + kMaxEscapeBytes + ending.size() < &line.back()) {
      const size_t size = showable_bytes(rest);
      end = size != 0 ? std::copy_n(rest.data(), size, end)
                      : fmt::format_to(end, "\\x{:02x}", static_cast<u8>(rest.front()));
      rest.remove_prefix(std::max<size_t>(size, 1));
    }
  }
  end = std::ranges::copy(ending, end).out;
  [[maybe_unused]] const ssize_t written = write(descriptor, line.data(), end - line.data());
}

// Turns a terminal's echo off for as long as it exists, except while the process is stopped. Its signal
// handlers need static state, so there is only one at a time.
class HiddenTyping {
 public:
  explicit HiddenTyping(const Descriptor& terminal) {
    tcdrain(terminal.get());  // a background job stops here, and so does not save the shell's own modes
    if (tcgetattr(terminal.get(), &usual_modes) != 0) throw io_error("the terminal", "read");
    descriptor = terminal.get();
    hidden_modes = usual_modes;
    hidden_modes.c_lflag = (usual_modes.c_lflag & ~ECHO) | ECHONL | ICANON;
    hidden_modes.c_iflag |= ICRNL;
    must_hide = true;
    take_over_signals();
    call_on_signal(restore, SignalPause());
    earlier_on_continue_ = std::signal(SIGCONT, [](int /*number*/) { must_hide = true; });
    earlier_on_stop_ = std::signal(SIGTSTP, on_stop);
    if (earlier_on_stop_ == SIG_IGN) std::signal(SIGTSTP, SIG_IGN);
  }
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping() {
    tcsetattr(descriptor, TCSANOW, &usual_modes);
    std::signal(SIGTSTP, earlier_on_stop_);
    std::signal(SIGCONT, earlier_on_continue_);
    call_on_signal(nullptr, SignalPause());
  }

  // Turns the echo off at the start and after each stop, and says whether it did.
  static bool hide_if_needed() {
    if (!must_hide) return false;
    if (tcsetattr(descriptor, TCSANOW, &hidden_modes) != 0)
      throw io_error("the terminal", "turn off its echo");
    must_hide = false;
    return true;
  }

 private:
  // Also discards a half-typed passphrase, which the shell would show. The shell may have taken the terminal
  // back already; then modes that it has set are left alone, and SIGTTOU must not stop the process.
  static void restore() {
    const auto earlier = std::signal(SIGTTOU, SIG_IGN);
    termios now = {};
    if (tcgetattr(descriptor, &now) == 0 && now.c_lflag == hidden_modes.c_lflag)
      tcsetattr(descriptor, TCSAFLUSH, &usual_modes);
    std::signal(SIGTTOU, earlier);
  }

  static void on_stop(int number) {
    const int saved = errno;
    restore();
    std::signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(number);  // returns when the process resumes
    std::signal(number, on_stop);
    must_hide = true;
    errno = saved;
  }

  static inline int descriptor = -1;
  static inline termios usual_modes = {};
  static inline termios hidden_modes = {};
  static inline std::atomic<bool> must_hide = false;
  void (*earlier_on_stop_)(int) = nullptr;
  void (*earlier_on_continue_)(int) = nullptr;
};

}  // namespace

size_t showable_bytes(std::string_view text) {
  // The smallest code point of each length. A longer encoding of a smaller one is invalid.
  constexpr std::array<u32, 5> kMinCode = {0, 0, 0x80, 0x800, 0x10000};
  // C0, C1, line separators with the overrides of direction, isolates, surrogates, and what XML forbids.
  constexpr std::array<std::pair<u32, u32>, 7> kRefused = {{{0, 0x1f},
                                                            {0x7f, 0x9f},
                                                            {0x2028, 0x202e},
                                                            {0x2066, 0x2069},
                                                            {0xd800, 0xdfff},
                                                            {0xfffe, 0xffff},
                                                            {0x110000, ~0U}}};
  const auto first = static_cast<u8>(text.front());
  const size_t ones = std::countl_one(first);
  const size_t size = std::max<size_t>(ones, 1);
  if (ones == 1 || size >= kMinCode.size() || size > text.size()) return 0;
  u32 code = first & 0x7fU >> ones;
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const auto holds = [code](const auto& range) { return code >= range.first && code <= range.second; };
  return code < kMinCode[size] || std::ranges::any_of(kRefused, holds) ? 0 : size;
}

void report(std::string_view message, std::string_view detail) noexcept {
  show_line(STDERR_FILENO, {"ctrugpu: ", message, detail}, "\n");
}

std::optional<Buffer> ask_in_secret(std::string_view prompt) {
  constexpr size_t kMaxLineBytes = 4096;  // Linux's limit for a terminal
  // A signal that another thread takes does not end this thread's wait, so it looks again at this interval.
  constexpr int kPollMilliseconds = 50;
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  if (!terminal.is_open() && (errno == EMFILE || errno == ENFILE)) throw io_error("the terminal", "open");
  if (!terminal.is_open()) return std::nullopt;
  const HiddenTyping hidden(terminal);
  Secret<std::array<u8, kMaxLineBytes>> line;
  ssize_t size = -1;
  while (size < 0) {
    if (HiddenTyping::hide_if_needed()) show_line(terminal.get(), {prompt}, "");
    if (!has_data_within(terminal, kPollMilliseconds)) continue;
    size = read(terminal.get(), line.data(), line.size());
    if (size < 0 && errno != EAGAIN && errno != EINTR) throw io_error("the terminal", "read");
  }
  if (size == 0 || line[size - 1] != '\n')
    throw Error(ErrorKind::kUsage, "nothing was entered at the terminal");
  Buffer answer(size - 1);
  std::copy_n(line.begin(), answer.size(), answer.data());
  return answer;
}

}  // namespace ctrugpu

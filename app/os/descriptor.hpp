// File descriptors and the errors of system calls, which inputs and outputs share.
#pragma once

#include <cerrno>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace ctrugpu {

// The path that stands for standard input or output.
inline constexpr std::string_view kStandardStream = "-";

// A system call failed.
class IoError : public Error {
 public:
  IoError(const std::string& message, int code) : Error(ErrorKind::kInputOutput, message), code_(code) {}
  // Whether the disk or the descriptors ran out, so that a smaller job might succeed.
  [[nodiscard]] bool is_shortage() const {
    return code_ == ENOSPC || code_ == EDQUOT || code_ == EMFILE || code_ == ENFILE;
  }

 private:
  int code_;
};

// "NAME: cannot ACTION: the system's reason", to be thrown.
IoError io_error(std::string_view name, std::string_view action, int code = errno);

// How many more files the process can open now, counting no further than `enough`.
size_t spare_descriptors(size_t enough);

// The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for. "-" stands for `standard`.
std::optional<int> descriptor_named(std::string_view path, int standard);
bool is_standard_input(std::string_view path);
// Whether an input's path stands for any descriptor that the process was given.
bool is_inherited_input(std::string_view path);

// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  Descriptor() = default;
  // If the program was started with a standard stream closed, a file can get its number, and messages would
  // then go into that file. So 0, 1 and 2 are moved to a higher number.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  static Descriptor copy_of(int number);

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  // False, with errno set, if the system reports a failure.
  bool close() noexcept;
  // Reports failure as close() does. A file system that cannot sync at all counts as a success.
  [[nodiscard]] bool sync() const;
  // Whether to repeat a read or write that has just failed. If it would have blocked, this first waits for
  // poll's `events`.
  [[nodiscard]] bool should_retry(short events) const;
  // Gives a pipe the largest buffer allowed. If the system refuses, the pipe is only slower.
  void enlarge_pipe() const;

 private:
  int number_ = -1;
};

}  // namespace ctrugpu

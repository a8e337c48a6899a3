#include "app/os/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <charconv>
#include <system_error>

namespace ctrugpu {
namespace {

int duplicate_above_standard(int number) {
  return fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

}  // namespace

IoError io_error(std::string_view name, std::string_view action, int code) {
  return {fmt::format("{}: cannot {}: {}", name, action, std::generic_category().message(code)), code};
}

size_t spare_descriptors(size_t enough) {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  size_t spare = 0;
  for (int number = STDERR_FILENO + 1; std::cmp_less(number, limit.rlim_cur) && spare < enough; number++)
    spare += fcntl(number, F_GETFD) < 0 ? 1 : 0;
  return spare;
}

std::optional<int> descriptor_named(std::string_view path, int standard) {
  if (path == kStandardStream) return standard;
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const char* end = path.data() + path.size();
    const auto parsed = std::from_chars(path.data() + folder.size(), end, number);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return number;
  }
  return std::nullopt;
}

bool is_standard_input(std::string_view path) {
  return descriptor_named(path, STDIN_FILENO) == STDIN_FILENO;
}

bool is_inherited_input(std::string_view path) {
  return descriptor_named(path, STDIN_FILENO).has_value();
}

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0 || number > STDERR_FILENO) return;
  number_ = duplicate_above_standard(number);
  ::close(number);
}

Descriptor Descriptor::copy_of(int number) {
  return Descriptor(duplicate_above_standard(number));
}

bool Descriptor::close() noexcept {
  return !is_open() || ::close(std::exchange(number_, -1)) == 0;
}

bool Descriptor::sync() const {
  return fsync(number_) == 0 || errno == EINVAL || errno == ENOTSUP;
}

void Descriptor::enlarge_pipe() const {
  constexpr int kPipeBytes = 1 << 20;  // the most that Linux allows by default
  fcntl(number_, F_SETPIPE_SZ, kPipeBytes);
}

bool Descriptor::should_retry(short events) const {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd request = {number_, events, 0};
  return poll(&request, 1, -1) >= 0 || errno == EINTR;
}

}  // namespace ctrugpu

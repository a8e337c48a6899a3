// Preloaded into the executable by the tests, to stand in for failing disks and lesser file systems.
// CTRUGPU_TEST_FAULTS lists the faults. Those that concern one file pick the one named "sk".
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

// Defines the C library's function `name`, whatever its headers have made of that name.
#define REPLACE(result, name, ...)                                                                      \
  extern "C" __attribute__((visibility("default"))) result replaced_##name(__VA_ARGS__) __asm__(#name); \
  result replaced_##name(__VA_ARGS__)
#define REAL(name) reinterpret_cast<decltype(&replaced_##name)>(dlsym(RTLD_NEXT, #name))

namespace {

// Gives the text that follows the fault's name, or null if it is not listed.
const char* after(const char* fault) {
  const char* faults = std::getenv("CTRUGPU_TEST_FAULTS");
  const char* found = faults != nullptr ? std::strstr(faults, fault) : nullptr;
  return found != nullptr ? found + std::strlen(fault) : nullptr;
}

bool has(const char* fault) {
  return after(fault) != nullptr;
}

// Counts a call that changes a name. "kill-at-step=N" kills the process before the Nth.
void take_step() {
  static std::atomic<int> steps = 0;
  if (const char* last = after("kill-at-step="); last != nullptr && std::to_string(++steps) == last)
    std::raise(SIGKILL);
}

int fail(int code) {
  errno = code;
  return -1;
}

bool cannot_take_name(std::string_view path) {
  return has("rename-fails") && path.ends_with("/sk");
}

std::string as_stored(std::string path) {
  for (size_t i = path.rfind('/') + 1; has("no-case") && i < path.size(); i++)
    path[i] = static_cast<char>(std::tolower(path[i]));
  return path;
}

mode_t mode_of(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_mode : 0;
}

bool is_output(int descriptor) {
  return S_ISREG(mode_of(descriptor)) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR;
}

bool is_secret_output(int descriptor) {
  return is_output(descriptor) && mode_of(descriptor) == (S_IFREG | 0600);
}

// On a small disk, the outputs that are open may hold 100,000 bytes in all.
bool fits_small_disk(std::span<const iovec> pieces) {
  constexpr int kMaxDescriptors = 256;
  size_t bytes = 0;
  for (const iovec& piece : pieces) bytes += piece.iov_len;
  for (int descriptor = 0; descriptor < kMaxDescriptors; descriptor++) {
    struct stat status = {};
    if (is_output(descriptor) && fstat(descriptor, &status) == 0) bytes += status.st_size;
  }
  return bytes <= 100'000;
}

}  // namespace

REPLACE(int, open, const char* path, int flags, mode_t mode) {
  if (has("plain-file-system") && (flags & O_TMPFILE) == O_TMPFILE) return fail(EOPNOTSUPP);
  return REAL(open)(as_stored(path).c_str(), flags, has("no-modes") ? ACCESSPERMS : mode);
}

REPLACE(int, access, const char* path, int mode) {
  return REAL(access)(as_stored(path).c_str(), mode);
}

REPLACE(int, unlink, const char* path) {
  take_step();
  return REAL(unlink)(as_stored(path).c_str());
}

REPLACE(int, fchown, int descriptor, uid_t owner, gid_t group) {
  return has("foreign-group") ? fail(EPERM) : REAL(fchown)(descriptor, owner, group);
}

REPLACE(int, fsetxattr, int descriptor, const char* name, const void* value, size_t size, int flags) {
  return has("attributes-fail") ? fail(EPERM) : REAL(fsetxattr)(descriptor, name, value, size, flags);
}

REPLACE(ssize_t, writev, int descriptor, const iovec* pieces, int count) {
  if (has("small-disk") && !fits_small_disk({pieces, static_cast<size_t>(count)})) return fail(ENOSPC);
  if (!has("short-writes")) return REAL(writev)(descriptor, pieces, count);
  thread_local bool interrupted = false;
  interrupted = !interrupted;
  if (interrupted) return fail(EINTR);
  constexpr size_t kMaxBytes = 700;
  return write(descriptor, pieces->iov_base, std::min(pieces->iov_len, kMaxBytes));
}

REPLACE(int, fsync, int descriptor) {
  if (has("stop-in-sync") && S_ISREG(mode_of(descriptor))) std::raise(SIGSTOP);
  if (has("stop-in-folder-flush") && S_ISDIR(mode_of(descriptor))) std::raise(SIGSTOP);
  if (has("file-sync-fails") && is_secret_output(descriptor)) return fail(EIO);
  if (has("folder-sync-fails") && S_ISDIR(mode_of(descriptor))) return fail(EIO);
  return REAL(fsync)(descriptor);
}

REPLACE(int, close, int descriptor) {
  const bool fails = has("close-fails") && is_secret_output(descriptor);
  const int result = REAL(close)(descriptor);
  return fails ? fail(EDQUOT) : result;
}

REPLACE(int, renameat2, int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  if (has("signal-in-commit") && std::string_view(to).ends_with("/sk")) std::raise(SIGINT);
  static std::atomic<int> exchanges = 0;
  if (std::string_view(to).ends_with("/sk") && flags == RENAME_EXCHANGE) {
    const int count = ++exchanges;
    if ((count == 1 && has("stop-in-commit")) || (count == 2 && has("stop-in-undo"))) std::raise(SIGSTOP);
  }
  take_step();
  if (has("plain-file-system") || has("no-exchange")) return fail(EINVAL);
  return cannot_take_name(to) ? fail(EIO) : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

REPLACE(int, link, const char* from, const char* to) {
  take_step();
  if (has("no-hard-links")) return fail(EPERM);
  return cannot_take_name(to) ? fail(EIO) : REAL(link)(from, to);
}

REPLACE(int, rename, const char* from, const char* to) {
  take_step();
  static std::atomic<bool> failed = false;  // only once, so that the old file can be put back
  return cannot_take_name(to) && !failed.exchange(true) ? fail(EIO) : REAL(rename)(from, to);
}

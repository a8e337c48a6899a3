#include "app/os/names.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "app/os/file_status.hpp"
#include "app/os/temporary.hpp"
#include "base/names.hpp"

namespace ctrugpu {

std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

std::string base_of(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string real_path(const std::string& name) {
  constexpr int kMaxLinks = 40;
  std::array<char, PATH_MAX> text{};
  std::string path = name;
  for (int links = 0; links < kMaxLinks; links++) {
    const size_t base = path.rfind('/') + 1;  // 0 if there is no slash
    const std::string folder = base == 0 ? "./" : path.substr(0, base);
    const ssize_t length = readlink(path.c_str(), text.data(), text.size());
    if (length <= 0) {
      if (base == path.size()) throw io_error(name, "create", ENOENT);
      if (realpath(folder.c_str(), text.data()) == nullptr) throw io_error(name, "create");
      return fmt::format("{}/{}", text.data(), path.substr(base));
    }
    path = (text[0] == '/' ? "" : folder) + std::string(text.data(), length);
  }
  throw io_error(name, "create", ELOOP);
}

void sync_folder(const std::string& folder, std::string_view name) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened.is_open() && errno == EACCES) return;  // a folder may be writable without being readable
  if (!opened.is_open() || !opened.sync()) throw io_error(name, "sync its folder");
}

std::string folded(const std::string& whole) {
  const std::string path =
      whole.substr(0, whole.find_last_not_of(". ") + 1);  // FAT drops a final dot or space
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t usual = uselocale(kUnicode);
  std::wstring wide(path.size(), 0);
  const size_t size = std::mbstowcs(wide.data(), path.c_str(), wide.size());
  std::string key = size > wide.size() ? lower_case(path) : "";
  for (size_t i = 0; size <= wide.size() && i < size; i++)
    key += fmt::format("{:x} ", std::towupper(wide[i]));
  uselocale(usual);
  return key;
}

// Only the file system knows its rules, so this creates a file under one name and looks for it under the
// other, both with a prefix. Comparing inode numbers would not do, since some drivers give each name its own.
bool same_name(const std::string& a, const std::string& b) {
  const std::string prefix = temporary_path_in("");
  const std::string probe = folder_of(a) + prefix + base_of(a);
  const SignalPause pause;
  if (!Descriptor(open(probe.c_str(), O_CREAT | O_EXCL | O_RDONLY | O_CLOEXEC, S_IRUSR | S_IWUSR))
           .is_open()) {
    return errno == ENAMETOOLONG && folded(a) == folded(b);
  }
  const bool found = access((folder_of(b) + prefix + base_of(b)).c_str(), F_OK) == 0;
  unlink(probe.c_str());
  return found;
}

NameLock::NameLock(const std::string& path) {
  acquire(path);
  remove_on_signal(lock_path_, SignalPause());
}

NameLock::NameLock(const std::string& path, const SignalPause& /*during*/) : within_pause_(true) {
  acquire(path);
}

// The lock is on a file of its own, because one on the folder would deadlock under `flock FOLDER ctrugpu`.
void NameLock::acquire(const std::string& path) {
  lock_path_ = fmt::format("{}{}{:x}.tmp", folder_of(path), kPrefix, std::hash<std::string>()(base_of(path)));
  constexpr int kFlags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  while (true) {
    file_ = Descriptor(open(lock_path_.c_str(), O_RDWR | O_CREAT | kFlags, DEFFILEMODE));
    if (!file_.is_open()) file_ = Descriptor(open(lock_path_.c_str(), O_RDONLY | kFlags));  // another user's
    if (flock(file_.get(), LOCK_EX) != 0) return;
    // Each holder removes the file, so after a wait the name may lead to a new one, which must be locked.
    const std::optional<FileStatus> held = status_of(file_.get());
    const std::optional<FileStatus> named = status_of(lock_path_);
    if (!held || (named && named->id.second == held->id.second)) return;
  }
}

NameLock::~NameLock() {
  std::optional<SignalPause> pause;
  if (!within_pause_) keep_on_signal(lock_path_, pause.emplace());
  unlink(lock_path_.c_str());
}

}  // namespace ctrugpu

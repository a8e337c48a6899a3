#include "app/os/temporary.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <limits>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "app/os/names.hpp"
#include "app/os/terminal.hpp"
#include "base/random.hpp"

namespace ctrugpu {
namespace {

constexpr std::string_view kPrefix = ".ctrugpu-";
constexpr std::string_view kSuffix = ".tmp";
// A script may run a command for each file of a large folder, so one command must not read all of it.
constexpr size_t kMaxQuickSweepNames = 4096;
// A live command closes its files, and so unmarks them, shortly before it renames and removes them.
constexpr std::chrono::seconds kGracePeriod{1};
constexpr std::chrono::milliseconds kPollInterval{5};

// The device's number is left out, since it can change when the machine restarts.
std::string label_of(const FileStatus& file) {
  return fmt::format("-{:x}_{:x}_{:x}_", file.id.second, file.size, static_cast<u64>(file.written_at));
}

// The lock covers one byte far past the end, since on SMB it would keep others from the bytes that it covers.
struct flock in_use_lock(short type) {  // NOLINT(google-runtime-int): the system's type
  struct flock lock = {};
  lock.l_type = type;
  lock.l_start = std::numeric_limits<off_t>::max() / 2;
  lock.l_len = 1;
  return lock;
}

bool is_in_use(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct flock lock = in_use_lock(F_WRLCK);
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::vector<std::string> temporary_paths_in(const std::string& folder, size_t max_names) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  std::vector<std::string> paths;
  for (size_t seen = 0; listing && seen < max_names; seen++) {
    const dirent* entry = readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): no other thread has it
    if (entry == nullptr) break;
    if (is_temporary_name(entry->d_name)) paths.push_back(folder + entry->d_name);
  }
  return paths;
}

// Gives none if the file belongs to a live command. If it was renamed a moment ago, this waits to see whether
// it goes. The deadline bounds that wait where a file server's clock is ahead.
std::optional<FileStatus> status_if_left(const std::string& path,
                                         std::chrono::steady_clock::time_point deadline) {
  while (true) {
    const std::optional<FileStatus> status = link_status_of(path);
    if (!status || !status->is_regular() || is_in_use(path)) return std::nullopt;
    const auto settled = std::chrono::system_clock::now().time_since_epoch() - kGracePeriod;
    if (std::chrono::nanoseconds(status->changed_at) < settled || std::chrono::steady_clock::now() > deadline)
      return status;
    std::this_thread::sleep_for(kPollInterval);
  }
}

std::string several(const std::vector<std::string>& paths) {
  return paths.size() == 1 ? paths.front() : fmt::format("{} and {} more", paths.front(), paths.size() - 1);
}

}  // namespace

std::string temporary_path_in(const std::string& folder, std::span<const FileStatus> disposable) {
  std::array<u8, sizeof(u64)> random{};
  fill_random(random);
  std::string path = fmt::format("{}{}{:02x}", folder, kPrefix, fmt::join(random, ""));
  for (const FileStatus& file : disposable) path += label_of(file);
  return path.append(kSuffix);
}

bool is_temporary_name(std::string_view name) {
  return name.starts_with(kPrefix) && name.ends_with(kSuffix) && !name.starts_with(NameLock::kPrefix);
}

void mark_in_use(const Descriptor& file) {
  struct flock lock = in_use_lock(F_RDLCK);
  fcntl(file.get(), F_OFD_SETLK, &lock);  // without locks, another command warns needlessly
}

void clear_leftovers(const std::string& folder, Sweep sweep) {
  static std::mutex mutex;
  static std::set<std::string> swept;
  const std::scoped_lock lock(mutex);
  if (!swept.insert(folder).second) return;
  const bool quick = sweep == Sweep::kQuick;
  const std::vector<std::string> paths = temporary_paths_in(folder, quick ? kMaxQuickSweepNames : ~size_t{0});
  const auto deadline = std::chrono::steady_clock::now() + kGracePeriod;
  std::vector<std::string> removed;
  std::vector<std::string> kept;
  for (const std::string& path : paths) {
    const std::optional<FileStatus> status = status_if_left(path, deadline);
    if (!status || (quick && status->owner != geteuid())) continue;
    const bool disposable = base_of(path).find(label_of(*status)) != std::string::npos;
    // The file that replaced it must be on the disk first.
    if (disposable && removed.empty()) sync_folder(folder, path);
    (disposable && (unlink(path.c_str()) == 0 || errno == ENOENT) ? removed : kept).push_back(path);
  }
  if (!removed.empty()) report("removed the copies that a killed command left: ", several(removed));
  if (!kept.empty()) {
    report(
        "warning: a killed command left hidden files, which may hold old or new outputs; look at them, and "
        "then remove them: ",
        several(kept));
  }
}

}  // namespace ctrugpu

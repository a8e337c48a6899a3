// File names: splitting and resolving paths, comparing names, and locking one.
#pragma once

#include <string>

#include "app/os/descriptor.hpp"
#include "app/os/signals.hpp"

namespace ctrugpu {

// The folder includes its last slash.
std::string folder_of(const std::string& path);
std::string base_of(const std::string& path);

// The absolute path with every symbolic link followed, even to a file that does not exist yet.
std::string real_path(const std::string& name);

// Writes the folder's entries to the disk. `name` is that of a file there, for messages.
void sync_folder(const std::string& folder, std::string_view name);

// The name without regard to case. Names that a file system may treat as one give the same result.
std::string folded(const std::string& whole);

// Whether the file system takes both for one name, as exFAT does with a.key and A.KEY. Neither need exist.
bool same_name(const std::string& a, const std::string& b);

// A lock on a path, for which other ctrugpu processes wait. Where the file system has no locks, it does
// nothing.
class NameLock {
 public:
  static constexpr std::string_view kPrefix = ".ctrugpu-lock-";

  // A signal ends the wait for the lock.
  explicit NameLock(const std::string& path);
  // For a lock that is taken and released within one pause.
  NameLock(const std::string& path, const SignalPause& during);
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;
  ~NameLock();

 private:
  void acquire(const std::string& path);

  std::string lock_path_;
  Descriptor file_;
  bool within_pause_ = false;
};

}  // namespace ctrugpu

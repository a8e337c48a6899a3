#include "app/os/scratch_file.hpp"

#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "app/os/access.hpp"

namespace ctrugpu {
namespace {

std::string temporary_folder() {
  std::error_code failure;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(failure);
  if (failure) throw io_error("the folder for scratch files, which TMPDIR names", "open", failure.value());
  return folder;
}

StagedFile::Target scratch_target_near(const std::string& folder) {
  std::filesystem::path existing = std::filesystem::absolute(folder);
  while (!status_of(existing) && existing.has_relative_path()) existing = existing.parent_path();
  return {.path = existing / "scratch",
          .name = "a scratch file in " + existing.string(),
          .original = std::nullopt};
}

}  // namespace

ScratchFile::ScratchFile() : ScratchFile(temporary_folder()) {}

ScratchFile::ScratchFile(const std::string& folder) : file_(scratch_target_near(folder), kOwnerOnlyMode) {
  take_over_signals();
}

void ScratchFile::append(Bytes bytes) {
  while (!bytes.empty()) {
    if (gathered_ == buffer_.size()) flush();
    const size_t size = std::min(bytes.size(), buffer_.size() - gathered_);
    std::memcpy(buffer_.data() + gathered_, bytes.data(), size);
    gathered_ += size;
    bytes = bytes.subspan(size);
  }
}

void ScratchFile::flush() {
  for (Bytes rest = buffer_.bytes().first(std::exchange(gathered_, 0)); !rest.empty();) {
    const ssize_t size = write(file_.descriptor().get(), rest.data(), rest.size());
    if (size < 0 && file_.descriptor().should_retry(POLLOUT)) continue;
    if (size <= 0) throw io_error(file_.name(), "write", size == 0 ? ENOSPC : errno);
    written_ += size;
    rest = rest.subspan(size);
  }
}

void ScratchFile::read_at(u64 offset, MutableBytes out) {
  if (offset + out.size() > written_) flush();
  const ssize_t size = pread(file_.descriptor().get(), out.data(), out.size(), static_cast<off_t>(offset));
  if (std::cmp_not_equal(size, out.size())) throw io_error(file_.name(), "read", size < 0 ? errno : EIO);
}

}  // namespace ctrugpu

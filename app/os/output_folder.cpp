#include "app/os/output_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "app/os/file_status.hpp"
#include "app/os/names.hpp"

namespace ctrugpu {
namespace {

namespace fs = std::filesystem;

// The parent is synced too, or a power cut could lose the new folder with every file in it.
void make_folder(const std::string& path) {
  if (mkdir(path.c_str(), ACCESSPERMS) == 0) return sync_folder(path + "/..", path);
  if (errno != EEXIST) throw io_error(path, "create");
}

bool is_other_than(FileStatus::Type type, const std::string& path) {
  const std::optional<FileStatus> status = link_status_of(path);
  return status && status->type != type;
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path, bool parents)
    : path_(path.ends_with('/') ? path : path + "/"), parents_(parents) {
  fs::path reached;
  for (const fs::path& part : fs::path(path)) make_folder(reached /= part);
  if (access(path_.c_str(), X_OK) != 0) throw io_error(path, "open");
}

std::string OutputFolder::claim(const std::string& name, const std::string& input) {
  const auto refusal = [&](const std::string& problem) {
    return Error(ErrorKind::kUsage, fmt::format("{}: {}", input, problem));
  };
  const std::string base = base_of(name);
  if (base.empty() || base == "." || base == "..")
    throw refusal("that leaves no name for its output; rename it");
  const fs::path folders = parents_ ? fs::path(folder_of(name)).relative_path() : fs::path();
  if (std::ranges::count(folders, "..") != 0)
    throw refusal(fmt::format("its .. could lead out of {}; name it from a folder above it", path_));
  std::string path = path_;
  for (const fs::path& part : folders) {
    if (part.empty() || part == ".") continue;
    make_folder(path += part);
    if (is_other_than(FileStatus::Type::kFolder, path))
      throw refusal(fmt::format("{} is in the way: it is a link, or no folder", path));
    path += '/';
  }
  path += base;
  if (is_other_than(FileStatus::Type::kRegular, path))
    throw refusal(fmt::format("{} is in the way: it is a link, or no regular file", path));
  const size_t key = std::hash<std::string>()(folded(path));
  for (auto [other, end] = claimed_.equal_range(key); other != end; ++other) {
    if (other->second != path && !same_name(other->second, path)) continue;
    throw refusal(fmt::format("{} is already another input's output{}", other->second,
                              parents_ ? "" : "; --parents keeps their folders"));
  }
  claimed_.emplace(key, path);
  return path;
}

}  // namespace ctrugpu

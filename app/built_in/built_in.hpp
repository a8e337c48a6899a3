// What the build puts into the executable.
#pragma once

#include <span>
#include <string_view>

namespace ctrugpu {

struct BuiltInFile {
  std::string_view path;  // in the source tree
  std::string_view text;
};

// The files that CMakeLists.txt lists.
std::span<const BuiltInFile> built_in_files();

// The text of one of them, by its name without the folder. Empty for any other name.
std::string_view built_in_file(std::string_view name);

std::string_view build_version();

// With "-dirty" after it if tracked files had changed, and "unknown" outside a checkout.
std::string_view build_commit();

}  // namespace ctrugpu

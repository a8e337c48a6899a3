// Lists of files' names, as `find -print0` writes them.
#pragma once

#include <vector>

#include "app/os/input.hpp"

namespace ctrugpu {

inline constexpr size_t kMaxListedNames = 10'000'000;

// The list may be empty. Errors never quote the input, which could be a key that was given by mistake.
std::vector<std::string> read_name_list(Input& input);

}  // namespace ctrugpu

// Lists of files' names, as `find -print0` writes them.
#pragma once

#include <vector>

#include "app/os/input.hpp"

namespace ctrugpu {

inline constexpr size_t kMaxListedNames = 10'000'000;

// There may be none. Its errors repeat nothing of the input, which could be a key that was named by mistake.
std::vector<std::string> read_name_list(Input& input);

}  // namespace ctrugpu

#include "app/text/name_list.hpp"

#include <fmt/format.h>

#include <climits>

namespace ctrugpu {

std::vector<std::string> read_name_list(Input& input) {
  std::vector<std::string> names;
  while (!input.at_end()) {
    const std::string_view text = text_of(input.peek(PATH_MAX));
    const size_t size = text.find('\0');
    if (size == 0 || size == std::string_view::npos) {
      throw input.bad_input(
          fmt::format("name {}: expected 1 to {} bytes and then a NUL, as from 'find -print0'; for a list of "
                      "lines, use tr "
                      "'\\n' '\\0'",
                      names.size() + 1, PATH_MAX - 1));
    }
    if (names.size() == kMaxListedNames)
      throw input.bad_input(fmt::format("expected at most {} names, found more", kMaxListedNames));
    names.emplace_back(text.substr(0, size));
    input.skip(size + 1);
  }
  return names;
}

}  // namespace ctrugpu

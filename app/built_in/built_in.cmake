# Writes OUTPUT, the definitions for built_in.hpp, from FILES, VERSION and the checkout at SOURCE. It runs in
# every build and leaves an unchanged OUTPUT alone.

set(commit "")
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(commit STREQUAL "")
  set(commit unknown)
endif()

set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${SOURCE}/${path} text)
  string(APPEND entries "    {\"${path}\", R\"built_in(${text})built_in\"sv},\n")
endforeach()

file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "app/built_in/built_in.hpp"

namespace ctrugpu {
using namespace std::string_view_literals;
constexpr BuiltInFile kFiles[] = {
@entries@};
std::span<const BuiltInFile> built_in_files() { return kFiles; }
std::string_view built_in_file(std::string_view name) {
  for (const BuiltInFile& file : kFiles) {
    if (file.path.substr(file.path.rfind('/') + 1) == name) return file.text;
  }
  return {};
}
std::string_view build_version() { return "@VERSION@"; }
std::string_view build_commit() { return "@commit@"; }
}  // namespace ctrugpu
]])

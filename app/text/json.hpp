// JSON in and out, with errors that say where.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace ctrugpu {

using Json = nlohmann::ordered_json;

// Throws a bad-input Error. Limits on depth and counts keep time and memory in step with the text.
Json parse_json(std::string_view text);

// Gives `use` the JSON in a file, or on standard input for "-", in UTF-8 or UTF-16. The size is limited.
// The file's name is added to every Error, including those that `use` throws.
void read_json_file(const std::string& path, const std::function<void(const Json&)>& use);

// Indented, except that each element of an array takes one line. Ends with a line break.
std::string format_json(const Json& json);

}  // namespace ctrugpu

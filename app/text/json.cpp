#include "app/text/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "app/text/phrases.hpp"
#include "app/text/utf8.hpp"

namespace ctrugpu {
namespace {

constexpr size_t kMaxJsonBytes = size_t{64} << 20;
constexpr size_t kMaxJsonDepth = 16;
// The largest results that 'compare' accepts stay within these limits, which bound time and memory.
constexpr size_t kMaxValues = 2'000'000;
constexpr size_t kMaxItems = 100'000;
constexpr size_t kMaxFields = 256;  // The library compares each field's name with all those before it.
// The library keeps the text since the last string or number began, and copies it into its error message.
constexpr size_t kMaxTokenBytes = size_t{1} << 20;

void require_at_most(size_t count, size_t limit, std::string_view what) {
  if (count <= limit) return;
  throw Error(ErrorKind::kBadInput,
              fmt::format("expected at most {} {}, found more", with_commas(limit), what));
}

// Counts brackets and commas outside strings, and leaves syntax errors to the library. Its parser callback
// could count too, but makes the time quadratic in the length of a list of objects.
void check_limits(std::string_view text) {
  struct Container {
    bool is_object;
    size_t size = 1;
  };
  std::vector<Container> open;
  size_t values = 1;
  size_t token_start = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); i++) {
    require_at_most(i - token_start, kMaxTokenBytes, "bytes in or between strings and numbers");
    const char c = text[i];
    if (in_string) {
      if (c == '\\') i++;
      in_string = c != '"';
    } else if (c == '"' || (c >= '0' && c <= '9' && (i == 0 || text[i - 1] < '0' || text[i - 1] > '9'))) {
      token_start = i;
      in_string = c == '"';
    } else if (c == '[' || c == '{') {
      open.push_back({c == '{'});
      values++;
      if (open.size() > kMaxJsonDepth) throw Error(ErrorKind::kBadInput, "the JSON is nested too deeply");
    } else if (!open.empty() && (c == ']' || c == '}')) {
      open.pop_back();
    } else if (!open.empty() && c == ',') {
      auto& [is_object, size] = open.back();
      require_at_most(++size, is_object ? kMaxFields : kMaxItems,
                      is_object ? "fields in an object" : "items in a list");
      require_at_most(++values, kMaxValues, "values");
    }
  }
}

// Some tools write 1.0 for 1.
void restore_whole_numbers(Json& json) {  // NOLINT(misc-no-recursion)
  constexpr double kMaxExact = 0x1p53;
  if (json.is_structured()) {
    for (Json& item : json) restore_whole_numbers(item);
  } else if (json.is_number_float()) {
    const double value = json.get<double>();
    if (value >= 0 && value < kMaxExact && value == std::floor(value)) json = static_cast<u64>(value);
  }
}

// The library escapes only the controls that JSON forbids.
std::string on_one_line(const Json& json) {
  const auto dump = [](const Json& value, bool ascii) {
    return value.dump(-1, ' ', ascii, Json::error_handler_t::replace);
  };
  std::string text = dump(json, false);
  return printable(text) == text ? text : dump(json, true);
}

std::string indented(const Json& json, const std::string& indent) {  // NOLINT(misc-no-recursion)
  if (json.empty() || !json.is_structured() || (json.is_array() && !json.front().is_structured())) {
    return on_one_line(json);
  }
  std::vector<std::string> lines;
  const std::string inner = indent + "  ";
  for (const auto& [key, value] : json.items()) {
    lines.push_back(json.is_array()
                        ? inner + on_one_line(value)
                        : fmt::format("{}{}: {}", inner, on_one_line(key), indented(value, inner)));
  }
  return fmt::format("{}\n{}\n{}{}", json.is_array() ? '[' : '{', joined(lines, ",\n"), indent,
                     json.is_array() ? ']' : '}');
}

std::string read_text(const std::string& path) {
  Input input(path);
  Utf8Text source(input);
  std::string text;
  while (!source->at_end()) {
    const std::string_view block = text_of(source->available());
    if (text.size() + block.size() > kMaxJsonBytes) throw input.bad_input("expected at most 64 MiB of JSON");
    text += block;
    source->skip(block.size());
  }
  return text;
}

}  // namespace

Json parse_json(std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::kBadInput, "expected JSON, found an empty file");
  check_limits(text);
  // The library's own messages quote the input, which could be a key file that was given by mistake.
  try {
    Json json = Json::parse(text);
    restore_whole_numbers(json);
    return json;
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    throw Error(ErrorKind::kBadInput,
                fmt::format("line {}, column {}: expected JSON, found a syntax error; it has no comments, "
                            "trailing commas or NaN",
                            std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n')));
  } catch (const Json::out_of_range&) {
    throw Error(ErrorKind::kBadInput, "a number is too large");
  }
}

void read_json_file(const std::string& path, const std::function<void(const Json&)>& use) {
  const std::string text = read_text(path);
  try {
    use(parse_json(text));
  } catch (const Error& error) {
    throw Error(ErrorKind::kBadInput, path + ": " + error.what());
  }
}

std::string format_json(const Json& json) {
  return indented(json, "") + "\n";
}

}  // namespace ctrugpu

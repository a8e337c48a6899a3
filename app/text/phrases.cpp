#include "app/text/phrases.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <vector>

#include "app/os/terminal.hpp"

namespace ctrugpu {
namespace {

constexpr double kNextPrefix = 999.5;  // the least that rounds to four digits

std::string three_digits(double value) {
  return fmt::format("{:.{}f}", value, (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0));
}

std::string with_prefix(double value, std::span<const std::string_view> prefixes) {
  size_t prefix = 0;
  for (; value >= kNextPrefix && prefix + 1 < prefixes.size(); prefix++) value /= 1000;
  return three_digits(value) + std::string(prefixes[prefix]);
}

bool continues_character(char byte) {
  return (static_cast<u8>(byte) & 0xc0) == 0x80;
}

}  // namespace

std::string short_number(double value) {
  constexpr std::array<std::string_view, 5> kPrefixes = {"", " k", " M", " G", " T"};
  return with_prefix(value, kPrefixes);
}

double rounded(double value) {
  return std::strtod(fmt::format("{:.5e}", value).c_str(), nullptr);
}

std::string times(double ratio) {
  constexpr double kMinInFull = 0.095;
  constexpr double kMaxInFull = 1e9;
  if (ratio < kMinInFull || ratio > kMaxInFull) return fmt::format("{:.2g}x", ratio);
  return (ratio < kNextPrefix ? three_digits(ratio) : with_commas(std::llround(ratio))) + "x";
}

std::string with_commas(u64 value) {
  std::string digits = std::to_string(value);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string short_seconds(double seconds) {
  constexpr std::array<std::string_view, 3> kUnits = {" us", " ms", " s"};
  return with_prefix(seconds * 1e6, kUnits);
}

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t size = showable_bytes(text);
    safe += size == 0 ? " " : text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
    while (size == 0 && !text.empty() && continues_character(text.front())) text.remove_prefix(1);
  }
  return safe;
}

std::string clipped(std::string_view text, size_t width) {
  std::string safe = printable(text);
  size_t characters = 0;
  size_t last_start = 0;
  for (size_t i = 0; i < safe.size(); i++) {
    if (continues_character(safe[i])) continue;
    if (++characters > width) return safe.substr(0, last_start) + "~";
    last_start = i;
  }
  return safe;
}

std::string elided(std::string_view text, size_t width) {
  const std::string safe = printable(text);
  std::vector<size_t> starts;
  for (size_t i = 0; i < safe.size(); i++) {
    if (!continues_character(safe[i])) starts.push_back(i);
  }
  if (starts.size() <= width || width < 3) return clipped(safe, width);
  const size_t head = (width - 1) / 2;
  return safe.substr(0, starts[head]) + "~" + safe.substr(starts[starts.size() - (width - 1 - head)]);
}

std::string wrapped(std::string_view text, size_t width) {
  const std::string safe = printable(text);
  std::string lines;
  std::string_view indent;
  for (std::string_view rest = safe; !rest.empty(); indent = "  ") {
    size_t end = rest.size();
    if (const size_t room = width - indent.size(); end > room) {
      end = rest.rfind(' ', room);
      if (end == std::string_view::npos || end == 0) end = room;
      while (end > 1 && continues_character(rest[end])) end--;
    }
    lines.append(indent).append(rest.substr(0, end)).append("\n");
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', end), rest.size()));
  }
  return lines;
}

}  // namespace ctrugpu

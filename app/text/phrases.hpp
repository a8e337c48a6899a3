// Formats numbers, and makes text from files safe for a terminal.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/types.hpp"

namespace ctrugpu {

// Three significant digits and a prefix: "212 M", "8.70 k", "141".
std::string short_number(double value);

// To six significant digits, which is more than any measurement here resolves.
double rounded(double value);

// "17.4x", "0.62x", "9,310x".
std::string times(double ratio);

// "1,048,576".
std::string with_commas(u64 value);

// "12.5 us", "3.10 ms".
std::string short_seconds(double seconds);

// "1 thread", "2 threads".
std::string counted(u64 count, std::string_view noun);

std::string joined(std::span<const std::string> parts, std::string_view separator = ", ");

// Replaces each character that is unsafe for a terminal with a space.
std::string printable(std::string_view text);

// printable(), cut to at most `width` characters.
std::string clipped(std::string_view text, size_t width);

// The same, cut in the middle, since names often differ only at their ends.
std::string elided(std::string_view text, size_t width);

// Wraps at `width` bytes. Every line ends with a line feed, and all but the first are indented by two.
std::string wrapped(std::string_view text, size_t width);

}  // namespace ctrugpu

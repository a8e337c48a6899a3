#include "app/age/armor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/age/keys.hpp"
#include "app/text/encoding.hpp"
#include "app/text/file_type.hpp"

namespace ctrugpu::age {
namespace {

constexpr std::string_view kArmorEnd = "-----END AGE ENCRYPTED FILE-----";
constexpr size_t kLineBytes = 48;
constexpr size_t kColumns = base64_size(kLineBytes, Padding::kWith);
constexpr size_t kLinesAtOnce = 256;
constexpr size_t kMaxWhiteSpace = 1024;
constexpr std::string_view kNothingAround =
    "and age's format allows none; keep only the lines from BEGIN to END";

}  // namespace

ArmorReader::ArmorReader(Input& input) : input_(input), text_(input), decoded_(kLinesAtOnce * kLineBytes) {
  skip_white_space();
  if (take_line() == kArmorBegin) return;
  throw bad_line(fmt::format("there is text around the armour, before its start, {}", kNothingAround));
}

void ArmorReader::skip_white_space() {
  const std::string_view text = text_of(text_->peek(kMaxWhiteSpace));
  const std::string_view space = text.substr(0, text.find_first_not_of(" \t\r\n\v\f"));
  line_number_ += std::ranges::count(space, '\n');
  text_->skip(space.size());
}

// Of a line that is too long, returns just enough for the caller to see that it is.
std::string_view ArmorReader::take_line() {
  line_number_++;
  const std::string_view text = text_of(text_->peek(kColumns + 2));
  if (text.empty()) throw bad_line(fmt::format("truncated: expected {}, found the end", kArmorEnd));
  std::string_view line = text.substr(0, text.find('\n'));
  text_->skip(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.starts_with(' ') || line.ends_with(' '))
    throw bad_line("found a space at one end of the line, and age's format allows none; remove it");
  if (line.find('\r') != std::string_view::npos)
    throw bad_line("expected LF or CRLF to end a line, found CR alone");
  return line;
}

Bytes ArmorReader::next_piece() {
  size_t size = 0;
  while (!ended_ && size + kLineBytes <= decoded_.size()) {
    const std::string_view line = take_line();
    if (line == kArmorEnd) {
      ended_ = true;
      skip_white_space();
      if (!text_->at_end()) {
        line_number_++;
        throw bad_line(fmt::format("there is text around the armour, after its end, {}", kNothingAround));
      }
      break;
    }
    if (after_short_line_)
      throw bad_line(fmt::format("expected {} after a short line, found other text", kArmorEnd));
    const auto decoded = !line.empty() && line.size() <= kColumns
                             ? decode_base64(line, &decoded_[size], Padding::kWith)
                             : std::nullopt;
    if (!decoded)
      throw bad_line(fmt::format("expected up to {} digits of canonical base64, found other text", kColumns));
    size += *decoded;
    after_short_line_ = *decoded < kLineBytes;
  }
  return Bytes(decoded_).first(size);
}

Error ArmorReader::bad_line(std::string_view problem) const {
  return bad_input(fmt::format("armour line {}: {}", line_number_, problem));
}

std::unique_ptr<Source> armor_of(Input& input) {
  if (text_of(input.peek(kFormatName.size())) == kFormatName) return nullptr;
  if (input.at_end()) throw input.bad_input("expected an encrypted age file, found an empty one");
  const FileType type = recognise(input);
  if (type == FileType::kAgeArmor) return std::make_unique<ArmorReader>(input);
  if (type == FileType::kAgeBinary) throw input.bad_input(kConvertedToText);
  throw input.bad_input(expected_but_found("an encrypted age file", kind_of(type)));
}

}  // namespace ctrugpu::age

#include "app/age/header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/age/kind.hpp"
#include "app/text/encoding.hpp"

namespace ctrugpu::age {
namespace {

constexpr std::string_view kStanzaMark = "-> ";
constexpr std::string_view kMacMark = "---";
constexpr size_t kBodyLineBytes = 48;
constexpr size_t kBodyColumns = base64_size(kBodyLineBytes, Padding::kWithout);
constexpr size_t kMaxArguments = 256;

void append_base64_line(WipedBytes& text, Bytes bytes) {
  const size_t start = text.size();
  text.resize(start + base64_size(bytes.size(), Padding::kWithout) + 1, '\n');
  encode_base64(bytes, &text[start], Padding::kWithout);
}

// The parser accepts one spelling only, so these are the very bytes that it read.
WipedBytes authenticated_text(const Header& header) {
  WipedBytes text = joined({bytes_of(kVersionLine), bytes_of("\n")});
  for (const Stanza& stanza : header.stanzas) append(text, {stanza.text()});
  append(text, {bytes_of(kMacMark)});
  return text;
}

}  // namespace

Stanza::Stanza(std::string_view words, Bytes data) : line(joined({bytes_of(words)})), body(joined({data})) {}

std::vector<std::string_view> Stanza::arguments() const {
  const std::string_view all = text_of(line);
  std::vector<std::string_view> words;
  for (size_t start = 0; start <= all.size(); start += words.back().size() + 1) {
    words.push_back(all.substr(start, all.find(' ', start) - start));
  }
  return words;
}

void Stanza::require_wrapped_key(size_t argument_count, MutableBytes second) const {
  const std::vector<std::string_view> words = arguments();
  const auto require_count = [&](size_t expected, size_t found, std::string_view what) {
    if (found == expected) return;
    throw Error(ErrorKind::kBadInput,
                fmt::format("expected {} {} for {}, found {}", expected, what, words.front(), found));
  };
  require_count(argument_count, words.size(), "arguments");
  require_count(base64_size(second.size(), Padding::kWithout), words[1].size(), "base64 digits");
  require_count(kSealedKeyBytes, body.size(), "bytes of body");
  if (decode_base64(words[1], second.data(), Padding::kWithout)) return;
  throw Error(ErrorKind::kBadInput,
              fmt::format("expected canonical base64 after {}, found other text", words.front()));
}

WipedBytes Stanza::text() const {
  WipedBytes text = joined({bytes_of(kStanzaMark), line, bytes_of("\n")});
  for (size_t start = 0; start <= body.size(); start += kBodyLineBytes) {
    append_base64_line(text, Bytes(body).subspan(start, std::min(kBodyLineBytes, body.size() - start)));
  }
  return text;
}

WipedBytes StanzaReader::line() {
  lines_++;
  WipedBytes text;
  while (true) {
    u8 byte = 0;
    if (source_.read({&byte, 1}) == 0) throw bad_line("truncated: expected more, found the end");
    if (++bytes_ > max_bytes_)
      throw bad_line(fmt::format("expected at most {} bytes in all, found more", max_bytes_));
    if (byte == '\n') return text;
    if (byte == '\r') {
      throw bad_line(fmt::format("found a carriage return: {}", kConvertedToText));
    }
    if (byte < ' ' || byte > '~') throw bad_line("expected printable ASCII, found another byte");
    text.push_back(byte);
  }
}

Stanza StanzaReader::stanza(const WipedBytes& first_line) {
  if (!text_of(first_line).starts_with(kStanzaMark)) throw bad_line("expected a stanza, found other text");
  Stanza stanza(text_of(first_line).substr(kStanzaMark.size()));
  if (static_cast<size_t>(std::ranges::count(stanza.line, ' ')) >= kMaxArguments) {
    throw bad_line(fmt::format("expected at most {} arguments, found more", kMaxArguments));
  }
  if (std::ranges::count(stanza.arguments(), "") != 0)
    throw bad_line("expected an argument, found an empty one");
  for (size_t size = kBodyLineBytes; size == kBodyLineBytes;) {
    const WipedBytes digits = line();
    Secret<std::array<u8, kBodyLineBytes>> bytes;
    const auto decoded = digits.size() <= kBodyColumns
                             ? decode_base64(text_of(digits), bytes.data(), Padding::kWithout)
                             : std::nullopt;
    if (!decoded)
      throw bad_line(
          fmt::format("expected up to {} digits of canonical base64, found other text", kBodyColumns));
    size = *decoded;
    append(stanza.body, {Bytes(bytes).first(size)});
  }
  return stanza;
}

Error StanzaReader::bad_line(std::string_view problem) const {
  return source_.bad_input(fmt::format("{} line {}: {}", what_, lines_, problem));
}

Header Header::read(Source& source) {
  StanzaReader reader(source, "header", kMaxHeaderBytes);
  if (text_of(reader.line()) != kVersionLine) {
    throw reader.bad_line(fmt::format("expected {}, found another version or format", kVersionLine));
  }
  Header header;
  WipedBytes line = reader.line();
  do {
    if (header.stanzas.size() == kMaxStanzas) {
      throw reader.bad_line(fmt::format("expected at most {} stanzas, found more", kMaxStanzas));
    }
    header.stanzas.push_back(reader.stanza(line));
    line = reader.line();
  } while (!text_of(line).starts_with(kMacMark));

  const std::string_view rest = text_of(line).substr(kMacMark.size());
  if (rest.size() != 1 + base64_size(kKeyBytes, Padding::kWithout) || rest.front() != ' ' ||
      !decode_base64(rest.substr(1), header.mac.data(), Padding::kWithout)) {
    throw reader.bad_line("expected a MAC in canonical base64, found other text");
  }
  return header;
}

Key Header::mac_under(const FileKey& key) const {
  return hmac(hkdf(key, {}, bytes_of("header")), authenticated_text(*this));
}

WipedBytes Header::text() const {
  WipedBytes text = authenticated_text(*this);
  text.push_back(' ');
  append_base64_line(text, mac);
  return text;
}

}  // namespace ctrugpu::age

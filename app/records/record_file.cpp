#include "app/records/record_file.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/age/kind.hpp"
#include "app/records/asn1.hpp"
#include "app/records/bare.hpp"
#include "app/records/container.hpp"
#include "app/records/pkix.hpp"

namespace ctrugpu::files {
namespace {

std::optional<Description> bare_description(Format format, const Expected& expected) {
  const SchemeEntry* scheme = expected.scheme != nullptr ? expected.scheme : expected.scheme_if_bare;
  if (scheme == nullptr || !expected.kind) return std::nullopt;
  return Description{format, *expected.kind, scheme, KeyNaming::kNone, expected.compact_if_bare};
}

Description describe_bare(const Input& input, Format format, const Expected& expected) {
  if (const std::optional<Description> description = bare_description(format, expected)) return *description;
  const bool may_be_compact = expected.kind.value_or(Kind::kSecretKey) == Kind::kSecretKey &&
                              !expected.compact_if_bare && format == Format::kRaw &&
                              input.size().value_or(0) % sizeof(KeygenSeed) == 0;
  throw Error(
      ErrorKind::kUsage,
      fmt::format("{}: is not a ctru, PEM or DER file, so it does not say what it holds; if that is {} "
                  "records, add {}{}",
                  input.name(), name_of(format),
                  expected.kind                ? "--scheme"
                  : expected.scheme != nullptr ? "--kind"
                                               : "--scheme and --kind",
                  may_be_compact ? ", and --compact for secret keys that are 64-byte seeds" : ""));
}

// What only begins like DER is raw if it can be, and otherwise is reported as damaged DER.
bool is_taken_for_der(Input& input, const Expected& expected) {
  if (!opens_like_der(input.peek(Input::kMostLookAhead))) return false;
  if (is_der(input)) return true;
  const std::optional<Description> raw = bare_description(Format::kRaw, expected);
  if (!raw) return true;
  const size_t seen = input.peek(Input::kMostLookAhead).size();
  return input.size().value_or(seen < Input::kMostLookAhead ? seen : 0) % raw->record_bytes() != 0;
}

std::unique_ptr<RecordReader> open_text(Input& input, const Expected& expected) {
  const bool has_boundaries = resembles_pem(input);
  if (!has_boundaries && !resembles_unmarked_der(input))
    return read_hex(input, [&] { return describe_bare(input, Format::kHex, expected); });
  auto pem = std::make_unique<PemReader>(input);
  if (!has_boundaries) {
    pem->take_all_as_one_block();
  } else if (!pem->next_block()) {
    throw input.bad_input("expected -----BEGIN at the start of a line, found it within one");
  }
  if (pem->label().starts_with(kContainerLabelStart)) return read_pem_container(std::move(pem));
  return read_pkix(input, std::move(pem), expected);
}

std::unique_ptr<RecordReader> open_by_content(Input& input, const Expected& expected) {
  if (input.at_end()) throw input.bad_input("expected at least one record, found an empty file");
  // One seed in a thousand would pass for a short text.
  const bool holds_text = (expected.compact_if_bare ? sniff_long_text(input) : sniff_text(input)).has_value();
  if (const std::optional<age::Kind> age = age::kind_of(input)) {
    throw input.bad_input(fmt::format("expected KEM records, found {}", age::kind_and_use(*age)));
  }
  if (resembles_container(input)) return read_container(input);
  if (holds_text) return open_text(input, expected);
  if (is_taken_for_der(input, expected)) return read_pkix(input, nullptr, expected);
  // Text with colour codes, or with a C string's zero.
  if (holds_pem_boundary(input)) return open_text(input, expected);
  return read_raw(input, describe_bare(input, Format::kRaw, expected));
}

Format format_of(Kind kind, Format asked) {
  return kind == Kind::kSharedSecret && asked != Format::kHex ? Format::kRaw : asked;
}

}  // namespace

void RecordReader::read(Block& block, size_t capacity) {
  read_for_later_check(block, capacity);
  block.finish_checks();
}

void RecordReader::read_for_later_check(Block& block, size_t capacity) {
  block.reset(description_.record_bytes(), capacity, records_read_);
  fill(block, capacity);
  records_read_ += block.count;
  if (records_read_ > kMostRecords) {
    throw input_.bad_input(fmt::format("expected at most {} records, found more", kMostRecords));
  }
}

std::optional<u64> RecordReader::estimated_total() const {
  if (at_end()) return records_read_;
  if (!input_.size() || input_.position() == 0) return std::nullopt;
  const double files_worth = static_cast<double>(*input_.size()) / static_cast<double>(input_.position());
  return std::max<u64>(records_read_, std::llround(files_worth * static_cast<double>(records_read_)));
}

std::unique_ptr<RecordReader> open_records(Input& input, const Expected& expected) {
  auto reader = open_by_content(input, expected);
  const Description& found = reader->description();
  if (expected.kind && found.kind != *expected.kind) {
    throw input.bad_input(
        fmt::format("expected {}s, found {}s", noun_of(*expected.kind), noun_of(found.kind)));
  }
  if (expected.scheme != nullptr && found.scheme != expected.scheme) {
    throw input.bad_input(
        fmt::format("expected the scheme {}, found {}", expected.scheme->name, found.scheme->name));
  }
  return reader;
}

Description describe_output(Format format, Kind kind, const SchemeEntry& scheme, KeyNaming naming,
                            bool compact) {
  format = format_of(kind, format);
  if (compact && format == Format::kPkixExpanded)
    throw Error(ErrorKind::kUsage,
                "--compact asks for seeds, and --format pkix-expanded for none; use --format pkix");
  const Description description = {format, kind, &scheme, is_container(format) ? naming : KeyNaming::kNone,
                                   kind == Kind::kSecretKey && (compact || format == Format::kPkixSeed)};
  if (is_pkix(format)) require_pkix_form(description);
  return description;
}

OutputRequest request_output(const std::string& path, Format format, Kind kind) {
  OutputRequest request = {path, kind == Kind::kSecretKey || kind == Kind::kSharedSecret};
  format = format_of(kind, format);
  if (!is_text(format)) {
    request.instead_of_terminal =
        fmt::format("name a file, or use --format {}", kind == Kind::kSharedSecret ? "hex"
                                                       : format == Format::kDer    ? "pkix"
                                                                                   : "pem or hex");
  }
  return request;
}

std::unique_ptr<RecordWriter> write_records(Sink& sink, const Description& description) {
  if (is_container(description.format)) return write_container(sink, description);
  if (is_pkix(description.format)) return write_pkix(sink, description);
  return description.format == Format::kHex ? write_hex(sink) : write_raw(sink);
}

}  // namespace ctrugpu::files

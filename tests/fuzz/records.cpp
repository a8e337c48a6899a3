#include "tests/fuzz/records.hpp"

#include <cstring>

#include "app/records/crc32c.hpp"
#include "app/records/encrypted_key.hpp"
#include "app/records/formats.hpp"
#include "app/text/file_type.hpp"
#include "engine/choice.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/records/in_memory.hpp"

namespace ctrugpu::test {
namespace {

using files::Format;

std::unique_ptr<files::RecordReader> open_as(Format format, Input& input) {
  const files::Description bare = {format, files::Kind::kCiphertext, &find_scheme(kDefaultScheme)};
  if (format == Format::kCtru) return files::read_container(input);
  if (format == Format::kHex) return files::read_hex(input, [&] { return bare; });
  if (format == Format::kRaw)
    return files::open_records(input, {bare.kind, bare.scheme});  // so, recognition too
  if (format == Format::kDer) return files::read_pkix(input, nullptr, {});
  const bool has_boundaries = format == Format::kPem || recognise(input) == FileType::kPem;
  auto pem = std::make_unique<PemReader>(input, has_boundaries);
  if (has_boundaries && !pem->next_block()) throw input.bad_input("no block");
  return format == Format::kPem ? files::read_container(input, std::move(pem))
                                : files::read_pkix(input, std::move(pem), {});
}

void read_and_write_back(Format format, Bytes data) {
  Input input("fuzz", data);
  const auto reader = open_as(format, input);
  const files::Description& found = reader->description();
  const Format back = found.format == Format::kDer ? Format::kPkix : found.format;  // which holds many keys
  const std::vector<u8> written = transcribe(*reader, back);
  require(reader->records_read() > 0, "a file with no records was accepted");
  if (found.format == Format::kCtru || found.format == Format::kRaw) {
    require(std::ranges::equal(written, data), "a binary file has two encodings");
    return;
  }
  try {
    require(transcribe(written, {found.kind, found.scheme}, back) == written, "records changed");
  } catch (const Error& error) {
    require(false, error.what());
  }
}

void read_after_seeking(Bytes good_container) {
  const auto count = [&](u64 skipped) {
    Input input("fuzz", good_container);
    const auto reader = files::read_container(input);
    reader->skip(skipped);
    for (files::Block block; !reader->at_end();) reader->read(block, files::kFrameRecords);
    return reader->records_read();
  };
  require(count(1) == count(0), "seeking changed the count");
}

void decrypt_if_quick(Bytes der) {
  constexpr double kQuick = 4096;
  const std::optional<files::PkixObject> object = files::parse_der(der);
  if (!object || object->type != files::PkixObject::Type::kEncryptedKey) return;
  if (files::work_to_decrypt(der).value_or(kQuick) >= kQuick) return;
  const files::DecryptedKey result = files::decrypt_key(der, bytes_of("example"));
  require(!result.key || result.supported, "a key came of an unknown cipher");
}

// A fuzzer cannot guess checksums, so the fields behind them would never vary.
std::vector<u8> with_good_checksums(Bytes container) {
  constexpr size_t kRecordBytesAt = 12;
  constexpr size_t kHeaderCheckAt = 44;
  constexpr size_t kFrameCheckAt = 24;
  std::vector<u8> data(container.begin(), container.end());
  const auto word_at = [&](size_t at) {
    u32 word = 0;
    std::memcpy(&word, &data[at], sizeof word);
    return u64{word};
  };
  const auto store_check = [&](size_t at, Bytes covered) {
    const u32 check = files::crc32c(covered);
    std::memcpy(&data[at], &check, sizeof check);
  };
  if (data.size() < kHeaderCheckAt + sizeof(u32)) return data;
  store_check(kHeaderCheckAt, Bytes(data).first(kHeaderCheckAt));
  size_t last_check = kHeaderCheckAt;
  for (size_t frame = last_check + sizeof(u32); frame + kFrameCheckAt + sizeof(u32) <= data.size();) {
    const size_t records = frame + kFrameCheckAt + sizeof(u32);
    const size_t size = std::min<u64>(word_at(frame) * word_at(kRecordBytesAt), data.size() - records);
    store_check(frame + sizeof(u32), Bytes(data).subspan(records, size));
    std::array<u8, sizeof(u32) + kFrameCheckAt> covered{};
    std::memcpy(covered.data(), &data[last_check], sizeof(u32));
    std::memcpy(&covered[sizeof(u32)], &data[frame], kFrameCheckAt);
    last_check = frame + kFrameCheckAt;
    store_check(last_check, covered);
    frame = records + size;
  }
  return data;
}

}  // namespace

void fuzz_records(std::string_view format_name, Bytes data) {
  const Format format = files::parse_format(format_name);
  if (format == Format::kDer) decrypt_if_quick(data);
  if (format != Format::kCtru) return read_and_write_back(format, data);
  const std::vector<u8> container = with_good_checksums(data);
  read_and_write_back(format, container);
  read_after_seeking(container);
}

}  // namespace ctrugpu::test

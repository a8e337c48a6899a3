#include <fmt/format.h>

#include <cctype>
#include <cstring>

#include "app/records/crc32c.hpp"
#include "app/records/formats.hpp"
#include "app/records/keys.hpp"
#include "app/text/encoding.hpp"
#include "base/constant_time.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::files {
namespace {

// As in PNG, the first byte is not text, and the last three show whether line endings were converted.
constexpr std::array<u8, 8> kSignature = {0x89, 'C', 'T', 'R', 'U', '\r', '\n', 0x1a};
// Version 2 is written only for compact keys, so that earlier releases can still read every other kind.
constexpr u16 kFirstVersion = 1;
constexpr u16 kCompactVersion = 2;
constexpr u8 kCompactKind = 4;

// Both headers are as in the file: no padding, lowest byte first.
struct FileHeader {
  std::array<u8, 8> signature;
  u16 version;
  u8 kind;
  u8 naming;
  u32 record_bytes;
  std::array<char, 28> scheme;  // padded with zeros
  u32 check;                    // of all before it
};
static_assert(sizeof(FileHeader) == 48);

// A header with no records, and zeros up to its check, ends the file.
struct FrameHeader {
  u32 count;
  u32 records_check;
  Fingerprint fingerprint;
  u32 check;  // of the check before it and the fields above, so frames cannot be moved, dropped or repeated
};
static_assert(sizeof(FrameHeader) == 28);

template <class Header>
MutableBytes bytes_in(Header& header) {
  return {reinterpret_cast<u8*>(&header), sizeof header};
}

u32 check_of(FileHeader header) {
  return crc32c(bytes_in(header).first(offsetof(FileHeader, check)));
}

u32 check_of(const FrameHeader& header, u32 previous_check) {
  std::array<u8, sizeof previous_check + offsetof(FrameHeader, check)> covered{};
  std::memcpy(covered.data(), &previous_check, sizeof previous_check);
  std::memcpy(covered.data() + sizeof previous_check, &header, offsetof(FrameHeader, check));
  return crc32c(covered);
}

FileHeader header_for(const Description& description) {
  FileHeader header = {kSignature,
                       description.compact ? kCompactVersion : kFirstVersion,
                       description.compact ? kCompactKind : static_cast<u8>(description.kind),
                       static_cast<u8>(description.naming),
                       static_cast<u32>(description.record_bytes()),
                       {},
                       0};
  description.scheme->name.copy(header.scheme.data(), header.scheme.size());
  header.check = check_of(header);
  return header;
}

std::string container_label(const Description& description) {
  std::string label = std::string(kContainerLabelStart) + description.noun();
  for (char& c : label) c = static_cast<char>(std::toupper(c));
  return label;
}

const SchemeEntry& scheme_in(const FileHeader& header, const Source& source) {
  std::string name(header.scheme.begin(), header.scheme.end());
  name.erase(name.find_last_not_of('\0') + 1);
  const auto found = std::ranges::find(all_schemes(), name, &SchemeEntry::name);
  if (found != all_schemes().end()) return *found;
  std::ranges::replace_if(name, [](char c) { return std::isgraph(static_cast<unsigned char>(c)) == 0; }, '?');
  throw source.bad_input(
      fmt::format("expected a known scheme, found '{}'; a newer ctrugpu may read it", name));
}

Description parse_header(const FileHeader& header, Format format, const Source& source) {
  if (header.check != check_of(header))
    throw source.bad_input("damaged: the header does not match its checksum");
  const bool compact = header.version == kCompactVersion && header.kind == kCompactKind;
  if (header.version != kFirstVersion && !compact) {
    throw source.bad_input(fmt::format("expected container version {}, found {}; a newer ctrugpu may read it",
                                       header.kind == kCompactKind ? kCompactVersion : kFirstVersion,
                                       header.version));
  }
  const Description description = {format, compact ? Kind::kSecretKey : static_cast<Kind>(header.kind),
                                   &scheme_in(header, source), static_cast<KeyNaming>(header.naming),
                                   compact};
  const bool known = is_key(description.kind) ? description.naming == KeyNaming::kEachRecord
                                              : description.kind == Kind::kCiphertext &&
                                                    description.naming <= KeyNaming::kEachRecord;
  if (!known) {
    throw source.bad_input(fmt::format("expected keys or ciphertexts, found kind {} with key naming {}",
                                       header.kind, header.naming));
  }
  if (header.record_bytes != description.record_bytes()) {
    throw source.bad_input(fmt::format("expected {} bytes for a {} {}, found a header that claims {}",
                                       description.record_bytes(), description.scheme->name,
                                       description.noun(), header.record_bytes));
  }
  return description;
}

// Reads each frame's header early, so that at_end() is true as soon as the last record has been read.
class ContainerReader final : public RecordReader {
 public:
  ContainerReader(Input& input, std::unique_ptr<PemReader> pem)
      : RecordReader(input, {}), pem_(std::move(pem)), source_(pem_ ? static_cast<Source&>(*pem_) : input) {
    FileHeader header = {};
    const size_t size = source_.read(bytes_in(header));
    if (std::memcmp(&header, kSignature.data(), std::min(size, kSignature.size())) != 0) {
      throw source_.bad_input(
          "damaged: expected a ctru file's signature, found it altered; if the file has to pass through a "
          "text editor or PowerShell's >, write it with --format pem");
    }
    if (size < sizeof header) {
      throw source_.bad_input(
          fmt::format("truncated: expected a header of {} bytes, found {}", sizeof header, size));
    }
    description_ = parse_header(header, pem_ ? Format::kPem : Format::kCtru, source_);
    if (const std::string label = container_label(description_); pem_ && pem_->label() != label)
      throw input.bad_input(
          fmt::format("expected the label {} on this data, found {}", label, pem_->label()));
    next_.check = header.check;
    read_frame_header(0);
    if (description_.naming == KeyNaming::kOneKey) description_.only_key = next_.fingerprint;
  }

  [[nodiscard]] bool at_end() const override { return next_.count == 0; }

 private:
  // What a frame's header must say of its records.
  struct Digest {
    u32 checksum = 0;
    std::optional<Fingerprint> fingerprint;  // unless the records cannot show it
  };

  void fill(Block& block, size_t capacity) override {
    read_in_parallel(block, capacity);
    const size_t verified = block.frames();
    std::vector<FrameHeader> headers;
    while (!at_end() && block.count < capacity) {
      headers.push_back(next_);
      note_frame(block);
      read_frame(block, block.frames() - 1);
      read_frame_header(block.first + block.count);
    }
    block.checks_left = [this, verified, headers = std::move(headers)](const Block& read) {
      in_parallel(headers.size(), [&](size_t i) {
        verify(read, verified + i, headers[i], digest_of(read.frame(verified + i)));
      });
    };
  }

  void note_frame(Block& block) const {
    block.count += next_.count;
    if (description_.naming != KeyNaming::kNone) block.fingerprints.push_back(next_.fingerprint);
  }

  [[nodiscard]] size_t frame_bytes() const { return kFrameRecords * description_.record_bytes(); }
  [[nodiscard]] size_t stride() const { return frame_bytes() + sizeof(FrameHeader); }
  [[nodiscard]] u64 reachable_frames() const { return pem_ ? 0 : input_.reachable() / stride(); }

  // Every frame but the last is full, so threads can read frames from known offsets, and digest each while it
  // is in their cache. Whatever this leaves, or finds wrong, fill() reads in order.
  void read_in_parallel(Block& block, size_t capacity) {
    struct Read {
      std::optional<Digest> digest;
      FrameHeader following;
    };
    std::vector<Read> reads(std::min<u64>(capacity / kFrameRecords, reachable_frames()));
    in_parallel(reads.size(), [&](size_t frame) {
      const MutableBytes records = block.storage.bytes().subspan(frame * frame_bytes(), frame_bytes());
      if (input_.read_ahead(frame * stride(), records, bytes_in(reads[frame].following)))
        reads[frame].digest = digest_of(records);
    });
    for (const auto& [digest, following] : reads) {
      if (!digest || next_.count != kFrameRecords) return;
      note_frame(block);
      verify(block, block.frames() - 1, next_, *digest);
      input_.pass(stride());
      accept(following, block.first + block.count);
    }
  }

  // It follows the chain of headers, since a frame that was lost would renumber every record after it.
  u64 skip_frames(u64 limit) override {
    u64 skipped = 0;
    FrameHeader following = {};
    while (skipped < limit && next_.count == kFrameRecords && reachable_frames() != 0 &&
           input_.read_ahead(frame_bytes(), bytes_in(following))) {
      input_.pass(stride());
      accept(following, records_read() + ++skipped * kFrameRecords);
    }
    return skipped;
  }

  void read_frame(const Block& block, size_t frame) {
    const size_t size = source_.read(block.frame(frame));
    if (size == block.frame(frame).size()) return;
    throw source_.bad_input(fmt::format("record {}: truncated: expected {} bytes, found {}",
                                        block.first + frame * kFrameRecords + size / block.record_bytes + 1,
                                        block.record_bytes, size % block.record_bytes));
  }

  [[nodiscard]] Error fault_after(u64 records_before, std::string_view problem) const {
    const std::string place = records_before == 0 ? "the header" : fmt::format("record {}", records_before);
    return source_.bad_input(fmt::format("after {}: {}", place, problem));
  }

  void read_frame_header(u64 records_before) {
    FrameHeader header = {};
    if (source_.read(bytes_in(header)) != sizeof header) {
      throw fault_after(records_before,
                        "truncated: expected more records or the end mark, found the end of the data");
    }
    accept(header, records_before);
  }

  // Checks a frame header that the source has just passed, and makes it the next one.
  void accept(const FrameHeader& header, u64 records_before) {
    const auto fault = [&](std::string_view problem) { return fault_after(records_before, problem); };
    const u32 previous_check = std::exchange(next_, header).check;
    if (next_.check != check_of(next_, previous_check)) {
      throw fault(
          "damaged: a frame header does not match its checksum, or frames are missing or out of order");
    }
    if (next_.count > kFrameRecords || (at_end() && records_before == 0)) {
      throw fault(fmt::format("expected a frame of 1 to {} records, found {}", kFrameRecords, next_.count));
    }
    if (!at_end() && records_before % kFrameRecords != 0) {
      throw fault("expected the end mark after a short frame, found more records");
    }
    if (!at_end()) return;
    if (next_.records_check != 0 || next_.fingerprint != Fingerprint{}) {
      throw fault("expected zeros in the end mark, found other bytes");
    }
    u8 extra = 0;
    if (source_.read({&extra, 1}) != 0 || (pem_ && pem_->next_block())) {
      throw fault(
          "expected the end of the file, found more data; to join files, use 'ctrugpu convert A B -o C'");
    }
  }

  [[nodiscard]] Digest digest_of(Bytes records) const {
    Digest digest = {crc32c(records), std::nullopt};
    const size_t size = description_.record_bytes();
    if (description_.naming != KeyNaming::kEachRecord) digest.fingerprint = description_.only_key;
    if (description_.kind == Kind::kPublicKey)
      digest.fingerprint = fingerprint_of({records.data(), size, size}, records.size() / size);
    return digest;
  }

  void verify(const Block& block, size_t frame, const FrameHeader& header, const Digest& digest) const {
    const auto fault = [&](std::string_view problem) {
      return source_.bad_input(fmt::format("{}: damaged: {}", block.frame_name(frame), problem));
    };
    // The result is public, since the user is told whether the file is damaged.
    if (declassify(mask_if_nonzero(digest.checksum ^ header.records_check)) != 0) {
      throw fault("the data does not match its checksum");
    }
    const Fingerprint expected = digest.fingerprint.value_or(header.fingerprint);
    if (header.fingerprint != expected) {
      throw fault(
          fmt::format("expected the fingerprint {}, found {}", to_hex(expected), to_hex(header.fingerprint)));
    }
  }

  std::unique_ptr<PemReader> pem_;
  Source& source_;
  FrameHeader next_ = {};
};

class ContainerWriter final : public RecordWriter {
 public:
  ContainerWriter(Sink& sink, const Description& description)
      : pem_(description.format == Format::kPem ? std::make_unique<PemWriter>(sink) : nullptr),
        sink_(pem_ ? *pem_ : sink),
        names_keys_(description.naming != KeyNaming::kNone),
        header_(header_for(description)),
        last_check_(header_.check) {
    if (pem_) pem_->begin_block(container_label(description));
  }

  void prepare(Block& block) const override { block.checksums = checksums_of(block); }

  void write(const Block& block) override {
    const std::vector<u32> checksums = block.checksums.empty() ? checksums_of(block) : block.checksums;
    std::vector<FrameHeader> headers(block.frames());
    for (size_t frame = 0; frame < headers.size(); frame++) {
      headers[frame] = {static_cast<u32>(block.frame_count(frame)), checksums[frame],
                        names_keys_ ? block.fingerprints.at(frame) : Fingerprint{}, 0};
    }
    std::vector<Bytes> parts;
    if (block.first == 0) parts.emplace_back(bytes_in(header_));
    for (size_t frame = 0; frame < headers.size(); frame++) {
      parts.push_back(chained(headers[frame]));
      parts.emplace_back(block.frame(frame));
    }
    sink_.write_parts(parts);
  }

  void finish() override {
    FrameHeader end = {};
    sink_.write(chained(end));
    sink_.finish();
  }

 private:
  static std::vector<u32> checksums_of(const Block& block) {
    std::vector<u32> checksums(block.frames());
    in_parallel(checksums.size(), [&](size_t frame) { checksums[frame] = crc32c(block.frame(frame)); });
    return checksums;
  }

  Bytes chained(FrameHeader& header) {
    last_check_ = header.check = check_of(header, last_check_);
    return bytes_in(header);
  }

  std::unique_ptr<PemWriter> pem_;
  Sink& sink_;
  bool names_keys_;
  FileHeader header_;
  u32 last_check_;
};

}  // namespace

std::unique_ptr<RecordReader> read_container(Input& input, std::unique_ptr<PemReader> pem) {
  return std::make_unique<ContainerReader>(input, std::move(pem));
}

std::unique_ptr<RecordWriter> write_container(Sink& sink, const Description& description) {
  return std::make_unique<ContainerWriter>(sink, description);
}

}  // namespace ctrugpu::files

// Records in memory, and what a file says about them. docs/formats.md specifies the files.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "engine/schemes.hpp"
#include "scheme/ml_kem.hpp"
#include "scheme/request.hpp"

namespace ctrugpu::files {

inline constexpr u64 kMaxRecords = 1'000'000'000'000;
// Records are checksummed and fingerprinted in frames of this many. A file's last frame may be shorter.
inline constexpr size_t kFrameRecords = 256;

// The first three values are written in containers.
enum class Kind : u8 { kPublicKey = 1, kSecretKey, kCiphertext, kSharedSecret, kKeygenSeed, kEncapsSeed };

enum class Format : u8 { kCtru, kPem, kHex, kRaw, kCsv, kPkix, kPkixSeed, kPkixExpanded, kDer };

// What a frame's fingerprint names. The values are written in containers.
enum class KeyNaming : u8 {
  kNone,
  kOneKey,      // the one key of every ciphertext in the file
  kEachRecord,  // the keys of the frame's records, one each
};

// As on the command line: "public-key", "ctru". Parsing ignores case, and throws a usage Error.
std::string_view name_of(Kind kind);
std::string_view name_of(Format format);
Kind parse_kind(std::string_view name);
Format parse_format(std::string_view name);

// Ends a message about hex or raw secret keys that may really be compact ones.
inline constexpr std::string_view kSeedAdvice =
    "; if the file holds seeds, add --compact, or for convert --input-format raw-seed or hex-seed";

// For messages: "public key".
std::string noun_of(Kind kind);

constexpr bool is_key(Kind kind) {
  return kind == Kind::kPublicKey || kind == Kind::kSecretKey;
}
constexpr bool is_container(Format format) {
  return format == Format::kCtru || format == Format::kPem;
}
constexpr bool is_text(Format format) {
  return format != Format::kCtru && format != Format::kRaw && format != Format::kDer;
}
constexpr bool is_pkix(Format format) {
  return format >= Format::kPkix;
}

using Fingerprint = std::array<u8, 16>;

struct Description {
  Format format = Format::kCtru;
  Kind kind = Kind::kPublicKey;
  const SchemeEntry* scheme = nullptr;
  KeyNaming naming = KeyNaming::kNone;
  bool compact = false;       // each secret key is a seed in place of the scheme's usual secret key
  Fingerprint only_key = {};  // set by a reader, under KeyNaming::kOneKey

  // Whether each record is a key's seed. That is true of compact keys, and of every X-Wing secret key.
  [[nodiscard]] bool holds_seeds() const {
    return compact || (kind == Kind::kSecretKey && scheme->secret_key_is_seed());
  }
  [[nodiscard]] size_t record_bytes() const;
  // Whether each record is an expanded key, whose seed the format stores too if that is known.
  [[nodiscard]] bool keeps_seeds() const {
    return (format == Format::kPkix || format == Format::kDer) && kind == Kind::kSecretKey && !holds_seeds();
  }
  // "secret key", or "compact secret key".
  [[nodiscard]] std::string noun() const;
};

// What ML-KEM's standard forms hold beside an expanded key.
using KeygenSeed = Secret<std::array<u8, MlKem768::kKeySeedBytes>>;

// Consecutive records of a file. Every block but the file's last is a whole number of frames.
struct Block {
  Buffer storage;
  size_t record_bytes = 0;
  size_t count = 0;
  u64 first = 0;                                  // the index of record 0 in the file
  std::vector<Fingerprint> fingerprints;          // one a frame, or none if they are not known
  std::vector<std::optional<KeygenSeed>> seeds;   // one a secret key, or none; only standard forms hold them
  std::vector<std::string> ids;                   // one a record, or none; only tables and folders hold them
  std::vector<u32> checksums;                     // one a frame, from RecordWriter::prepare(), or none
  std::function<void(const Block&)> checks_left;  // from RecordReader::read_for_later_check()

  [[nodiscard]] OutputColumn column() const { return rows_in(storage.data(), record_bytes); }
  [[nodiscard]] MutableBytes records() const { return storage.bytes().first(count * record_bytes); }
  [[nodiscard]] MutableBytes record(size_t index) const {
    return storage.bytes().subspan(index * record_bytes, record_bytes);
  }
  [[nodiscard]] size_t frames() const { return ceil_div(count, kFrameRecords); }
  [[nodiscard]] size_t frame_count(size_t frame) const {
    return std::min(kFrameRecords, count - frame * kFrameRecords);
  }
  [[nodiscard]] MutableBytes frame(size_t index) const {
    return records().subspan(index * kFrameRecords * record_bytes, frame_count(index) * record_bytes);
  }
  // "record 3" or "records 257 to 512", counted from 1 in the file.
  [[nodiscard]] std::string frame_name(size_t index) const;

  // Empties the block, for records from `first_record` on. Adds ordinary memory if it has too little.
  void reset(size_t bytes_each, size_t capacity, u64 first_record);
  // A new block with the same count, position and ids, for records of another size.
  [[nodiscard]] Block alike(size_t bytes_each) const;
  // Unless the records have ids, numbers them from `before` + 1.
  void number_after(u64 before);
  // Takes the records of `from` as these keys' seeds.
  void keep_seeds(const Block& from);
  // Runs checks_left, which throws if these records are damaged.
  void finish_checks();
};

}  // namespace ctrugpu::files

// Some or all of the records of several files, read as if the files were one.
#pragma once

#include <functional>

#include "app/records/record_file.hpp"

namespace ctrugpu::files {

// Records are counted from 0, and `end` is not included.
struct Range {
  static constexpr u64 kToTheEnd = ~u64{0};

  u64 first = 0;
  u64 end = kToTheEnd;
};

// Parses "1-100,205,300-", which counts from 1 and must rise. Throws a usage Error.
std::vector<Range> parse_ranges(std::string_view text);

struct RecordFile {
  std::unique_ptr<Input> input;
  std::unique_ptr<RecordReader> reader;
};

// Whole frames of one file, and which of their records are wanted.
struct Excerpt {
  std::shared_ptr<RecordFile> file;
  Block block;
  std::vector<Range> wanted;  // within the block
  u64 first = 0;              // the index of the block's record 0 across all the files
  bool last = false;
};

class Selection {
 public:
  using Open = std::function<RecordFile(const std::string& path)>;

  // `first` is the file at the first path. The others are opened when they are reached, and must hold its
  // kind and scheme. `ranges` are as from parse_ranges().
  Selection(RecordFile first, std::vector<std::string> paths, std::vector<Range> ranges, Open open);

  // Seeks past the frames that it does not need, where it can.
  void read(Excerpt& excerpt, size_t capacity);

  [[nodiscard]] size_t file_count() const { return paths_.size(); }
  // Describes the first file.
  [[nodiscard]] const Description& description() const { return description_; }
  // None unless the selection is one whole file.
  [[nodiscard]] std::optional<u64> estimated_total() const;

  // Finds how the selected ciphertexts can name their keys, and the reason if they must lose their names.
  // It opens every file, so call it before read().
  struct Naming {
    KeyNaming naming = KeyNaming::kNone;
    std::string_view why_lost = {};
  };
  Naming survey_naming();

 private:
  [[nodiscard]] std::shared_ptr<RecordFile> open(size_t index) const;
  [[nodiscard]] bool can_reopen(size_t index) const;
  [[nodiscard]] std::optional<u64> count_in(size_t index) const;
  [[nodiscard]] bool keeps_frames_whole() const;

  std::vector<std::string> paths_;
  std::vector<Range> ranges_;
  Open open_;
  Description description_;
  std::vector<std::shared_ptr<RecordFile>> files_;  // null unless open
  size_t file_ = 0;
  size_t range_ = 0;
  u64 before_ = 0;  // records in the files before file_
};

// Packs wanted records into whole frames again. A frame that comes through whole keeps its fingerprint.
class Reframer {
 public:
  // Puts the wanted records in `out`, after any that the last call held back. Unless `last` is set, it holds
  // back an incomplete frame. `out` has fingerprints only if all its frames kept theirs.
  void pack(const Block& from, std::span<const Range> wanted, bool last, Block& out);

 private:
  Block held_;
  u64 packed_ = 0;
};

}  // namespace ctrugpu::files

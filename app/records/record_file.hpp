// Reading and writing records in any format.
#pragma once

#include <memory>

#include "app/age/passphrase.hpp"
#include "app/os/input.hpp"
#include "app/os/output.hpp"
#include "app/records/records.hpp"

namespace ctrugpu::tables {
struct TableOptions;
}

namespace ctrugpu::files {

// A file must hold at least one record. Every Error names the file.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  // Reads the next `capacity` records, a multiple of kFrameRecords, or all that are left.
  void read(Block& block, size_t capacity);
  // The same, but leaves slow checks to Block::finish_checks(), which another thread may call.
  void read_for_later_check(Block& block, size_t capacity);
  // Skips at most this many whole frames, if the file can seek. Their records count as read.
  void skip(u64 frames) { records_read_ += kFrameRecords * skip_frames(frames); }
  // True once the last record has been read and the file has ended as it should.
  [[nodiscard]] virtual bool at_end() const = 0;

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] u64 records_read() const { return records_read_; }
  // Extrapolates from the part of a regular file that has been read. None for a pipe until it ends.
  [[nodiscard]] virtual std::optional<u64> estimated_total() const;

 protected:
  RecordReader(Input& input, const Description& description) : input_(input), description_(description) {}
  // Fills an empty block, and sets its count.
  virtual void fill(Block& block, size_t capacity) = 0;
  // Returns the number of frames that it skipped.
  virtual u64 skip_frames(u64 /*limit*/) { return 0; }

  Input& input_;
  Description description_;

 private:
  u64 records_read_ = 0;
};

class RecordWriter {
 public:
  virtual ~RecordWriter() = default;
  // Lets another thread compute the checksums. Otherwise write() computes them.
  virtual void prepare(Block& /*block*/) const {}
  // A container needs the block's fingerprints, unless it names no keys.
  virtual void write(const Block& block) = 0;
  // Ends the file and finishes the sink.
  virtual void finish() = 0;
};

// What the caller knows of a file. A file that describes itself must agree. Others need a kind and a scheme.
struct Expected {
  std::optional<Kind> kind;
  const SchemeEntry* scheme = nullptr;
  const SchemeEntry* scheme_if_bare = nullptr;  // the default for `scheme` in hex and raw files
  bool compact_if_bare = false;
  age::Passphrase* passphrase = nullptr;         // for encrypted PKCS #8, which is otherwise refused
  std::optional<Format> format = std::nullopt;   // if absent, it is recognised from the content
  const tables::TableOptions* tables = nullptr;  // without them, tables and folders are not read
};

// The input must outlive the reader.
std::unique_ptr<RecordReader> open_records(Input& input, const Expected& expected);

// How records of that kind are written under --format and --compact. Throws a usage Error if they cannot be.
Description describe_output(Format format, Kind kind, const SchemeEntry& scheme, KeyNaming naming,
                            bool compact = false);
OutputRequest request_output(const std::string& path, Format format, Kind kind);

// Writes nothing before the first block. The sink must outlive the writer.
std::unique_ptr<RecordWriter> write_records(Sink& sink, const Description& description);

}  // namespace ctrugpu::files

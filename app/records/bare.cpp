#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include "app/records/formats.hpp"
#include "app/text/encoding.hpp"
#include "app/text/lines.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::files {
namespace {

// Dump tools and editors wrap hex at this many digits or fewer. A longer line must be one whole record.
constexpr size_t kMaxWrapWidth = 256;
// Lines of one width can differ by this many digits, after a leading 0x or a fold between separators.
constexpr size_t kWrapTolerance = 2;

std::string_view advice_on_compact(const Description& description, u64 bytes_found) {
  if (description.compact) return "; --compact, raw-seed and hex-seed are only for keys that are seeds";
  const bool fits = description.kind == Kind::kSecretKey && !description.holds_seeds() &&
                    bytes_found % description.scheme->key_seed_bytes == 0;
  return fits ? kSeedAdvice : "";
}

class RawReader final : public RecordReader {
 public:
  RawReader(Input& input, const Description& description) : RecordReader(input, description) {
    if (input.size()) require_whole_records(*input.size());  // at once, not after a long job
  }

  [[nodiscard]] bool at_end() const override { return ended_; }

 private:
  void fill(Block& block, size_t capacity) override {
    read_in_parallel(block, capacity);
    const MutableBytes rest =
        block.storage.bytes().first(capacity * block.record_bytes).subspan(block.records().size());
    block.count += input_.read(rest) / block.record_bytes;
    require_whole_records(input_.position());
    if (input_.position() == 0) throw input_.bad_input("expected at least one record, found an empty file");
    ended_ = input_.at_end();
  }

  void read_in_parallel(Block& block, size_t capacity) {
    block.count = std::min<u64>(capacity, input_.reachable() / block.record_bytes);
    std::atomic<bool> whole = true;
    in_parallel(block.frames(), [&](size_t frame) {
      if (!input_.read_ahead(frame * kFrameRecords * block.record_bytes, block.frame(frame))) whole = false;
    });
    if (!whole) block.count = 0;
    input_.pass(block.records().size());
  }

  u64 skip_frames(u64 limit) override {
    const u64 frame_bytes = kFrameRecords * description_.record_bytes();
    const u64 frames = std::min(limit, input_.reachable() / frame_bytes);
    input_.pass(frames * frame_bytes);
    return frames;
  }

  void require_whole_records(u64 bytes) const {
    const size_t size = description_.record_bytes();
    if (bytes % size == 0) return;
    throw input_.bad_input(fmt::format(
        "record {}: expected {} bytes for a raw {} {}, found {}; the file is truncated or holds something "
        "else{}",
        bytes / size + 1, size, description_.scheme->name, description_.noun(), bytes % size,
        advice_on_compact(description_, bytes)));
  }

  bool ended_ = false;
};

class HexReader final : public RecordReader {
 public:
  HexReader(Input& input, const std::function<Description()>& describe)
      : RecordReader(input, {}), lines_(input) {
    next_line();
    if (unused_.empty())
      throw input.bad_input("expected at least one record, found only blank lines or comments");
    wrap_width_ = line_width_;
    description_ = describe();
    digits_ = Buffer(2 * description_.record_bytes());
    // Lines that are about as wide as a record are rows, and a row that lacks a digit or two is cut short.
    if (wrap_width_ <= digits_.size() && wrap_width_ + kWrapTolerance >= digits_.size()) tolerance_ = 0;
  }

  [[nodiscard]] bool at_end() const override { return unused_.empty(); }

 private:
  void fill(Block& block, size_t capacity) override {
    for (; block.count < capacity && !at_end(); block.count++) {
      gather_digits(block.first + block.count);
      // next_line() has checked the digits.
      std::ignore = decode_hex(text_of(digits_.bytes()), block.record(block.count).data());
    }
  }

  // Rows that were cut short must not be joined into a record. So a record may continue on the next line only
  // if the whole file is wrapped at one width, which its first line sets.
  void gather_digits(u64 record) {
    const u64 first_line = lines_.line_number();
    const size_t first_width = line_width_;
    const auto wrong_size = [&](size_t found, std::string_view cause = "") {
      return input_.bad_input(
          fmt::format("line {}: record {}: expected {} hex digits for a {} {}, found {}{}{}", first_line,
                      record + 1, digits_.size(), description_.scheme->name, description_.noun(), found,
                      cause, advice_on_compact(description_, first_width / 2)));
    };
    for (size_t filled = 0; filled < digits_.size();) {
      if (at_end()) throw wrong_size(filled);
      const size_t size = std::min(unused_.size(), digits_.size() - filled);
      if (size < unused_.size() && line_width_ > kMaxWrapWidth)
        throw wrong_size(filled == 0 ? first_width : filled);
      const bool continues = filled + size < digits_.size();
      if (continues && line_width_ > kMaxWrapWidth)
        throw wrong_size(filled + size,
                         fmt::format("; it is cut short, or wrapped at over {}", kMaxWrapWidth));
      if (line_width_ > wrap_width_ + tolerance_ || (continues && line_width_ + tolerance_ < wrap_width_)) {
        throw lines_.bad_line(
            fmt::format("record {}: expected {} hex digits in a line, as in the first, found {}; a line is "
                        "cut short or wrapped unevenly",
                        record + 1, wrap_width_, line_width_));
      }
      std::memcpy(digits_.data() + filled, unused_.data(), size);
      filled += size;
      unused_.remove_prefix(size);
      if (unused_.empty()) next_line();
    }
  }

  // Leaves unused_ empty only at the end of the file.
  void next_line() {
    while (unused_.empty()) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) return;
      if (line->starts_with('#')) continue;
      unused_ = all_hex(*line) ? *line : without_separators(*line);
      line_width_ = unused_.size();
    }
  }

  std::string_view without_separators(std::string_view line) {
    if (line.size() > 1 && (line[1] | ' ') == 'x' && line[0] == '0') line.remove_prefix(2);
    size_t length = 0;
    for (const char c : line) {
      if (c != ' ' && c != '\t' && c != ':') cleaned_.data()[length++] = static_cast<u8>(c);
    }
    const std::string_view digits = text_of(cleaned_.bytes().first(length));
    if (!all_hex(digits))
      throw lines_.bad_line(
          "expected hex digits, DER in base64, or -----BEGIN with plain hyphens and spaces, found other "
          "text");
    return digits;
  }

  LineReader lines_;
  Buffer cleaned_{LineReader::kMaxLineLength};
  Buffer digits_;            // of one record
  std::string_view unused_;  // digits of the current line
  size_t line_width_ = 0;    // in digits
  size_t wrap_width_ = 0;
  size_t tolerance_ = kWrapTolerance;
};

class RawWriter final : public RecordWriter {
 public:
  explicit RawWriter(Sink& sink) : sink_(sink) {}
  void write(const Block& block) override { sink_.write(block.records()); }
  void finish() override { sink_.finish(); }

 private:
  Sink& sink_;
};

class HexWriter final : public RecordWriter {
 public:
  explicit HexWriter(Sink& sink) : text_(sink) {}

  void write(const Block& block) override {
    for (size_t i = 0; i < block.count; i++)
      encode_hex(block.record(i), text_.add_line(2 * block.record_bytes));
    text_.flush();
  }
  void finish() override { text_.finish(); }

 private:
  LineWriter text_;
};

}  // namespace

std::unique_ptr<RecordReader> read_raw(Input& input, const Description& description) {
  return std::make_unique<RawReader>(input, description);
}

std::unique_ptr<RecordReader> read_hex(Input& input, const std::function<Description()>& describe) {
  return std::make_unique<HexReader>(input, describe);
}

std::unique_ptr<RecordWriter> write_raw(Sink& sink) {
  return std::make_unique<RawWriter>(sink);
}

std::unique_ptr<RecordWriter> write_hex(Sink& sink) {
  return std::make_unique<HexWriter>(sink);
}

}  // namespace ctrugpu::files

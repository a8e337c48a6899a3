// PEM blocks (RFC 7468) as streams of bytes.
#pragma once

#include <array>

#include "app/text/encoding.hpp"
#include "app/text/lines.hpp"

namespace ctrugpu {

inline constexpr std::string_view kPemBegin = "-----BEGIN ";

// Reads base64 of any width. It skips text around the blocks, but refuses what is left of a damaged block.
class PemReader final : public BufferedSource {
 public:
  // Without boundary lines, all the text is one block with an empty label, and any line may end in padding.
  explicit PemReader(Input& input, bool has_boundaries = true);

  // read() stops at the end of a block. This then moves to the next one, or returns false if there is none.
  bool next_block();
  // It is short and printable, so a message may show it.
  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] const std::string& name() const override { return lines_.input().name(); }
  [[nodiscard]] const LineReader& lines() const { return lines_; }

 private:
  Bytes next_piece() override;
  Bytes decode_line(std::string_view line);

  LineReader lines_;
  std::string label_;
  Buffer digits_;
  size_t carried_ = 0;  // digits left over from the line before: fewer than 4
  Buffer decoded_;
  bool padded_ = false;
  bool in_block_;
};

// Writes 64 digits a line.
class PemWriter : public Sink {
 public:
  explicit PemWriter(Sink& sink) : text_(sink) {}

  void begin_block(std::string_view label);
  void write_parts(std::span<const Bytes> parts) override;
  void end_block();
  // Ends the block if one is open.
  void finish() override;

 private:
  static constexpr size_t kLineBytes = 48;
  static constexpr size_t kRunBytes = 64 * kLineBytes;  // one long run is encoded much faster than its lines

  void write_held();

  LineWriter text_;
  std::string label_;  // empty between blocks
  Secret<std::array<u8, kRunBytes>> held_;
  size_t held_size_ = 0;
  Secret<std::array<u8, base64_size(kRunBytes, Padding::kWith)>> digits_;
};

}  // namespace ctrugpu

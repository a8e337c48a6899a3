// age's ASCII armour: strict PEM, so that one file has one spelling.
#pragma once

#include <vector>

#include "app/text/pem.hpp"

namespace ctrugpu::age {

class ArmorWriter final : public PemWriter {
 public:
  explicit ArmorWriter(Sink& sink) : PemWriter(sink) { begin_block("AGE ENCRYPTED FILE"); }
};

// Beyond the exact form, it allows only CRLF, white space around the block and the encodings of Utf8Text.
class ArmorReader final : public BufferedSource {
 public:
  // Reads the opening line.
  explicit ArmorReader(Input& input);
  [[nodiscard]] const std::string& name() const override { return input_.name(); }

 private:
  void skip_white_space();
  std::string_view take_line();
  Bytes next_piece() override;
  [[nodiscard]] Error bad_line(std::string_view problem) const;

  Input& input_;
  Utf8Text text_;
  std::vector<u8> decoded_;
  u64 line_number_ = 0;
  bool after_short_line_ = false;
  bool ended_ = false;
};

// Returns null for an encrypted file without armour. Throws if the input is not an encrypted file.
std::unique_ptr<Source> armor_of(Input& input);

}  // namespace ctrugpu::age

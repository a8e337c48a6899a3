#include "app/text/utf8.hpp"

#include <array>
#include <locale>

namespace ctrugpu {
namespace {

// The standard library converts directly between two buffers of ours, so a secret leaves no copy that is not
// wiped. It branches on the length of each character in UTF-8, which is the same for every digit of a key.
class Utf16Decoder final : public BufferedSource {
 public:
  Utf16Decoder(Input& file, bool big_endian) : file_(file), low_byte_(big_endian ? 1 : 0) {}

  [[nodiscard]] const std::string& name() const override { return file_.name(); }

 private:
  static constexpr size_t kUnits = 1024;

  Bytes next_piece() override {
    if (file_.at_end()) return {};
    const Bytes bytes = file_.peek(2 * kUnits);
    const size_t count = bytes.size() / 2;
    if (count == 0) throw bad_input("truncated: the UTF-16 text ends in the middle of a character");
    for (size_t i = 0; i < count; i++)
      units_[i] = static_cast<char16_t>(bytes[2 * i + low_byte_] | bytes[2 * i + 1 - low_byte_] << 8);
    std::mbstate_t state = {};
    const char16_t* next_unit = nullptr;
    char8_t* text_end = nullptr;
    std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
        .out(state, units_.data(), units_.data() + count, next_unit, text_.data(),
             text_.data() + text_.size(), text_end);
    if (next_unit == units_.data()) {  // It stopped at half of a surrogate pair.
      *text_end++ = '?';
      next_unit++;
    }
    file_.skip(2 * (next_unit - units_.data()));
    return {reinterpret_cast<u8*>(text_.data()), reinterpret_cast<u8*>(text_end)};
  }

  Input& file_;
  size_t low_byte_;
  Secret<std::array<char16_t, kUnits>> units_;
  Secret<std::array<char8_t, 3 * kUnits>> text_;
};

}  // namespace

Utf8Text::Utf8Text(Input& file) : file_(file) {
  const std::string_view start = text_of(file.peek(3));
  if (start == "\xef\xbb\xbf") file.skip(3);
  const bool big_endian = start.starts_with("\xfe\xff");
  if (!big_endian && !start.starts_with("\xff\xfe")) return;
  file.skip(2);
  converted_.emplace(std::make_unique<Utf16Decoder>(file, big_endian));
}

}  // namespace ctrugpu

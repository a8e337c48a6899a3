// Reads a text file as UTF-8.
#pragma once

#include <optional>

#include "app/os/input.hpp"

namespace ctrugpu {

// A file that starts with a UTF-16 byte-order mark is converted, and any other is taken to be UTF-8 already.
// The mark is dropped in both cases. The file must outlive this object.
class Utf8Text {
 public:
  explicit Utf8Text(Input& file);

  Input* operator->() { return converted_ ? &*converted_ : &file_; }
  [[nodiscard]] bool is_converted() const { return converted_.has_value(); }

 private:
  Input& file_;
  std::optional<Input> converted_;
};

}  // namespace ctrugpu

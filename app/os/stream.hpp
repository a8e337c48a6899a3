// Where bytes come from and where they go: a file, or a layer of text over one.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace ctrugpu {

class Source {
 public:
  virtual ~Source() = default;
  // Fills `out` unless the data ends first, and gives the bytes read.
  virtual size_t read(MutableBytes out) = 0;
  // Its name in messages.
  [[nodiscard]] virtual const std::string& name() const = 0;

  // "NAME: problem", to be thrown.
  [[nodiscard]] Error bad_input(std::string_view problem) const {
    return {ErrorKind::kBadInput, name() + ": " + std::string(problem)};
  }
};

// A source that decodes its bytes a piece at a time into a buffer of its own.
class BufferedSource : public Source {
 public:
  size_t read(MutableBytes out) final {
    size_t filled = 0;
    while (filled < out.size()) {
      if (unread_.empty()) unread_ = next_piece();
      if (unread_.empty()) break;
      const size_t size = std::min(unread_.size(), out.size() - filled);
      std::copy_n(unread_.data(), size, &out[filled]);
      unread_ = unread_.subspan(size);
      filled += size;
    }
    return filled;
  }

 private:
  // Empty at the end of the data. The bytes must stay valid until the next call.
  virtual Bytes next_piece() = 0;

  Bytes unread_;
};

class Sink {
 public:
  virtual ~Sink() = default;
  // Writes the parts in order.
  virtual void write_parts(std::span<const Bytes> parts) = 0;
  // Must be called after the last write.
  virtual void finish() = 0;

  void write(Bytes bytes) { write_parts({&bytes, 1}); }
};

}  // namespace ctrugpu

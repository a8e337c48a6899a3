// Memory that is wiped when its owner lets go of it.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "base/types.hpp"

namespace ctrugpu {

// Zeroes host memory in a way that the optimiser may not remove.
void wipe(void* data, size_t size);

// The deepest that any CPU back end may go into the stack. It lets a call fit in a thread's stack of 128 KiB.
inline constexpr size_t kWipedStackBytes = size_t{88} << 10;

// A back end must leave this much of kWipedStackBytes unused, because a signal saves the registers up to 11
// KiB further down the stack.
inline constexpr size_t kSpareStackBytes = size_t{12} << 10;

// Zeroes the stack below the caller, where finished calls left their locals and spilled registers.
void wipe_stack(size_t size = kWipedStackBytes);

// A plain struct or std::array that starts as zeros and is wiped at the end of its scope.
template <class T>
struct Secret : T {
  static_assert(std::is_trivially_destructible_v<T>);
  Secret() : T{} {}
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret() { wipe(static_cast<T*>(this), sizeof(T)); }
};

// Owns a fixed block of ordinary, pinned or device memory, aligned to 64 bytes at least.
class Buffer {
 public:
  // Must wipe the block and then free it, without throwing.
  using Release = std::function<void(u8*)>;

  Buffer() = default;
  // Ordinary memory, not initialised. Throws OutOfMemory.
  explicit Buffer(size_t size);
  Buffer(u8* data, size_t size, Release release) : data_(data, std::move(release)), size_(size) {}

  [[nodiscard]] u8* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return data_ ? size_ : 0; }
  [[nodiscard]] MutableBytes bytes() const { return {data(), size()}; }

 private:
  std::unique_ptr<u8, Release> data_;
  size_t size_ = 0;
};

}  // namespace ctrugpu

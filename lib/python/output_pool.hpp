// Host memory for the arrays that calls return.
#pragma once

#include <cstddef>
#include <memory>

namespace ctrugpu::python {

// Allocates one kind of output, such as ciphertexts, for one KEM. Writing to new pages more than halves a
// GPU's rate, so the pool keeps the last large block that was released, and gives it to the next call.
//
// The GIL must be held to use a pool, and to release its memory.
class OutputPool : public std::enable_shared_from_this<OutputPool> {
 public:
  // If the output is secret, its memory is wiped as it is released, and so before the pool keeps it.
  explicit OutputPool(bool is_secret) : is_secret_(is_secret) {}

  // The memory is not initialised, and may outlive the pool. Throws std::bad_alloc.
  std::shared_ptr<void> allocate(size_t size);

 private:
  struct Unmap {
    size_t capacity;
    void operator()(void* data) const;
  };
  using Block = std::unique_ptr<void, Unmap>;

  Block take_block(size_t size);

  bool is_secret_;
  Block spare_{nullptr, Unmap{0}};
};

}  // namespace ctrugpu::python

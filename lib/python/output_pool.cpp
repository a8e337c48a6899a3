#include "python/output_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <new>

namespace ctrugpu::python {
namespace {

constexpr size_t kMinPooledBytes = size_t{1} << 20;
constexpr size_t kMinBytesPerThread = size_t{16} << 20;
constexpr size_t kMaxWipeThreads = 8;

// One thread takes longer to wipe a large array of secret keys than a GPU takes to fill it.
void wipe_in_parallel(void* data, size_t size) {
  const size_t threads = std::clamp(size / kMinBytesPerThread, size_t{1}, kMaxWipeThreads);
  const auto wipe_part = [=](size_t part) {
    const size_t start = size * part / threads;
    explicit_bzero(static_cast<char*>(data) + start, size * (part + 1) / threads - start);
  };
  std::array<std::future<void>, kMaxWipeThreads> others;  // their destructors wait
  for (size_t part = 1; part < threads; part++) {
    try {
      others[part] = std::async(std::launch::async, wipe_part, part);
    } catch (const std::exception&) {  // no thread could be started
      wipe_part(part);
    }
  }
  wipe_part(0);
}

}  // namespace

void OutputPool::Unmap::operator()(void* data) const {
  munmap(data, capacity);
}

OutputPool::Block OutputPool::take_block(size_t size) {
  const size_t capacity = spare_.get_deleter().capacity;
  if (spare_ && size <= capacity && capacity / 2 <= size) return std::move(spare_);
  spare_.reset();
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  madvise(data, size, MADV_HUGEPAGE);
  return {data, Unmap{size}};
}

std::shared_ptr<void> OutputPool::allocate(size_t size) {
  const size_t secret_bytes = is_secret_ ? size : 0;
  if (size < kMinPooledBytes) {
    return {::operator new(size), [secret_bytes](void* data) {
              explicit_bzero(data, secret_bytes);
              ::operator delete(data);
            }};
  }
  Block block = take_block(size);
  const auto release = [secret_bytes, unmap = block.get_deleter(), weak_pool = weak_from_this()](void* data) {
    Block released(data, unmap);
    wipe_in_parallel(data, secret_bytes);
    if (const auto pool = weak_pool.lock()) {
      madvise(data, unmap.capacity, MADV_FREE);  // lets the system take the pages if it runs short
      pool->spare_ = std::move(released);
    }
  };
  return {block.release(), release};
}

}  // namespace ctrugpu::python

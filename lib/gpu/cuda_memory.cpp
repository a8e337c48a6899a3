#include "gpu/cuda_memory.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "gpu/cuda_error.hpp"

namespace ctrugpu::gpu {
namespace {

constexpr size_t kPadding = 16;
constexpr size_t kMebibyte = size_t{1} << 20;

}  // namespace

Buffer CudaMemory::allocate(Memory memory, size_t size) {
  if (size > ~size_t{0} / 2)
    throw OutOfMemory(fmt::format("cannot allocate {} bytes; try a smaller job", size));
  context_.require_intact();
  const OnDevice on(context_.index());
  return memory == Memory::kDevice ? allocate_on_device(size) : allocate_pinned(size);
}

void CudaMemory::start() {
  int has_pools = 0;
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, context_.index()),
        "starting the device");
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, context_.index()};
  if (has_pools != 0) check(cudaMemPoolCreate(&pool_, &properties), "starting the device");
}

Buffer CudaMemory::allocate_on_device(size_t size) {
  std::call_once(started_, [this] { start(); });
  const size_t padded = round_up(size + 1, kPadding);
  const std::string doing = fmt::format("allocating {} MiB on the GPU", ceil_div(size, kMebibyte));
  void* data = nullptr;
  check(pool_ != nullptr ? cudaMallocFromPoolAsync(&data, padded, pool_, stream_) : cudaMalloc(&data, padded),
        doing);
  check(cudaStreamSynchronize(stream_), doing);
  return {static_cast<u8*>(data), size, [this, size](u8* block) {
            context_.release([&] {
              cudaMemsetAsync(block, 0, size, stream_);
              if (pool_ != nullptr) cudaFreeAsync(block, stream_);
              cudaStreamSynchronize(stream_);  // at which a pool gives back what is free
              if (pool_ == nullptr) cudaFree(block);
            });
          }};
}

Buffer CudaMemory::allocate_pinned(size_t size) {
  const bool keep = size <= kMaxKeptPinnedBytes;
  const size_t padded = keep ? std::bit_ceil(std::max(size, kPadding)) : round_up(size, kPadding);
  std::unique_lock lock(mutex_);
  const auto reused = kept_.extract(padded);
  lock.unlock();
  void* data = reused ? reused.mapped() : nullptr;
  if (data == nullptr) {
    check(cudaHostAlloc(&data, padded, cudaHostAllocPortable | cudaHostAllocMapped),
          fmt::format("pinning {} MiB", ceil_div(size, kMebibyte)));
  }
  return {static_cast<u8*>(data), size, [=, this](u8* block) {
            if (context_.is_gone()) return;
            wipe(block, size);  // even after a fault, when CUDA cannot free it
            if (!keep) return context_.release([&] { cudaFreeHost(block); });
            const std::scoped_lock guard(mutex_);
            kept_.emplace(padded, block);
          }};
}

}  // namespace ctrugpu::gpu

// A GPU made of host memory and fibers. It is a test tool, and never a back end of the product.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "gpu/device.hpp"

namespace ctrugpu::test {

// What stands for a cudaStream_t: the steps that have not run yet.
struct EmulatedQueue {
  std::deque<std::function<void()>> pending;
  size_t done = 0;
  bool held = false;       // launches wait too, as they would behind a long kernel
  bool capturing = false;  // into a graph

  void run_until(size_t steps);
  void run_all() { run_until(done + pending.size()); }
};

class EmulatedDevice final : public gpu::Device {
 public:
  explicit EmulatedDevice(gpu::DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const gpu::DeviceInfo& info() const override { return info_; }
  void require_intact() const override;
  [[nodiscard]] size_t reported_free_bytes() const override { return info_.memory_bytes - held_bytes; }
  // Takes kManaged too.
  [[nodiscard]] Buffer allocate(gpu::Memory memory, size_t size) const override;
  [[nodiscard]] std::unique_ptr<gpu::Stream> make_stream() const override;
  // Of an EmulatedQueue.
  [[nodiscard]] std::unique_ptr<gpu::Stream> borrow_stream(void* stream) const override;
  [[nodiscard]] std::unique_ptr<gpu::Fence> make_fence() const override;
  [[nodiscard]] gpu::KernelResources resources(const kernels::Kernel& kernel) const override;

  // Whether these bytes stand in any block of pinned memory, or unless `only_pinned`, of device memory.
  [[nodiscard]] bool contains(Bytes bytes, bool only_pinned = false) const;
  [[nodiscard]] gpu::Memory memory_at(const u8* address) const;

  mutable std::atomic<size_t> held_bytes = 0;  // of device memory
  mutable std::atomic<bool> is_full = false;   // every allocation fails, of pinned memory too
  mutable std::atomic<size_t> max_pinned_block = ~size_t{0};
  mutable std::atomic<size_t> unflushed_streams = 0;  // with a launch or copy since their last query or wait
  mutable std::atomic<size_t> waits_beside_unflushed = 0;  // for one stream, while another is among those
  // Each copy runs as soon as it may, and each kernel as late. By default it is the other way round.
  mutable std::atomic<bool> copies_overtake_kernels = false;
  mutable std::atomic<bool> was_reset = false;
  mutable std::atomic<size_t> allocations = 0;
  mutable std::atomic<size_t> launches = 0;
  mutable std::atomic<int> code_capability = 90;  // what the kernels claim to be compiled for
  mutable std::atomic<const char*> last_kernel = "";
  mutable std::atomic<size_t> failing_launch = 0;  // the launch of this number, counted from 1, throws

 private:
  struct Block {
    Bytes bytes;
    gpu::Memory memory;
  };

  gpu::DeviceInfo info_;
  mutable std::mutex mutex_;
  mutable std::vector<Block> blocks_;
};

// The survey of a program linked with `emulated_gpu`: device 0 has compute capability 9.0 and one
// multiprocessor, so that small batches fill warps; 1 is like it with two, and as under Windows has a
// watchdog, holds launches back and has no concurrent managed access; 2 has 7.5, its 64 KB of shared memory,
// and little else.
const EmulatedDevice& emulated_device(int index);

}  // namespace ctrugpu::test

#include "tests/emulator/device.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "base/error.hpp"
#include "tests/emulator/block.hpp"

namespace ctrugpu::test {
namespace {

struct EmulatedFence final : gpu::Fence {
  bool passed() override { return queue == nullptr || queue->done >= steps; }

  EmulatedQueue* queue = nullptr;
  size_t steps = 0;
};

// Puts off copies for as long as a real stream may, so that reading or reusing memory too early shows.
class EmulatedStream final : public gpu::Stream {
 public:
  EmulatedStream(const EmulatedDevice& device, EmulatedQueue* borrowed)
      : Stream(device.info()), device_(device), queue_(borrowed != nullptr ? *borrowed : own_) {}

  void launch(const kernels::Kernel& kernel, size_t blocks, const void* argument) override {
    if (!is_held()) queue_.run_all();
    if (++device_.launches == device_.failing_launch) throw Error(ErrorKind::kInternal, "an emulated fault");
    device_.last_kernel = kernel.name;
    hold_back();
    const auto* bytes = static_cast<const u8*>(argument);
    queue_.pending.emplace_back([&kernel, blocks, copy = std::vector(bytes, bytes + kernel.argument_bytes)] {
      emulate(kernel, blocks, copy.data());
    });
    if (!is_held()) queue_.run_all();
  }
  void fill(void* device_memory, u8 byte, size_t size) override {
    queue_.pending.emplace_back([=] { std::memset(device_memory, byte, size); });
  }
  void copy(void* to, const void* from, size_t size) override {
    hold_back();
    queue_.pending.emplace_back([=] { std::memcpy(to, from, size); });
    if (device_.copies_overtake_kernels) queue_.run_all();
  }
  bool is_idle() override {
    flush();
    return queue_.pending.empty();
  }
  void wait() override {
    flush();
    if (device_.unflushed_streams != 0) device_.waits_beside_unflushed++;
    queue_.run_all();
  }
  void sleep() override { wait(); }
  void set(gpu::Fence& fence) override {
    static_cast<EmulatedFence&>(fence).queue = &queue_;
    static_cast<EmulatedFence&>(fence).steps = queue_.done + queue_.pending.size();
  }
  void follow(gpu::Fence& fence) override {
    queue_.pending.emplace_back([then = static_cast<EmulatedFence&>(fence)] {
      if (then.queue != nullptr) then.queue->run_until(then.steps);
    });
  }
  size_t resident_blocks(const kernels::Kernel& kernel) override {
    const size_t fitting = device_.info().shared_bytes_per_block / kernel.shared_bytes;
    return multiprocessors() * std::clamp<size_t>(std::min<size_t>(8 / kernel.warps, fitting), 1, 4);
  }

 private:
  [[nodiscard]] bool is_held() const { return queue_.held || device_.copies_overtake_kernels; }

  void hold_back() {
    if (!std::exchange(unflushed_, true)) device_.unflushed_streams++;
  }
  void flush() {
    if (std::exchange(unflushed_, false)) device_.unflushed_streams--;
  }

  const EmulatedDevice& device_;
  EmulatedQueue own_;
  EmulatedQueue& queue_;
  bool unflushed_ = false;
};

}  // namespace

void EmulatedQueue::run_until(size_t steps) {
  while (done < steps) {
    const std::function<void()> step = std::move(pending.front());
    pending.pop_front();
    done++;
    step();
  }
}

void EmulatedDevice::require_intact() const {
  if (was_reset) throw Error(ErrorKind::kUnavailable, "the emulated GPU was reset");
}

std::unique_ptr<gpu::Stream> EmulatedDevice::make_stream() const {
  return std::make_unique<EmulatedStream>(*this, nullptr);
}

std::unique_ptr<gpu::Stream> EmulatedDevice::borrow_stream(void* stream) const {
  static EmulatedQueue default_queue;
  auto* queue = stream != nullptr ? static_cast<EmulatedQueue*>(stream) : &default_queue;
  if (queue->capturing) throw Error(ErrorKind::kUsage, "the emulated stream is being captured");
  return std::make_unique<EmulatedStream>(*this, queue);
}

std::unique_ptr<gpu::Fence> EmulatedDevice::make_fence() const {
  return std::make_unique<EmulatedFence>();
}

gpu::KernelResources EmulatedDevice::resources(const kernels::Kernel& kernel) const {
  return {.shared_bytes = kernel.shared_bytes, .compute_capability = code_capability};
}

bool EmulatedDevice::contains(Bytes bytes, bool only_pinned) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(blocks_, [&](const Block& block) {
    return (!only_pinned || block.memory == gpu::Memory::kPinned) &&
           memmem(block.bytes.data(), block.bytes.size(), bytes.data(), bytes.size()) != nullptr;
  });
}

gpu::Memory EmulatedDevice::memory_at(const u8* address) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(blocks_, [&](const Block& block) {
    return address >= block.bytes.data() && address < block.bytes.data() + block.bytes.size();
  });
  return found != blocks_.end() ? found->memory : gpu::Memory::kPageable;
}

Buffer EmulatedDevice::allocate(gpu::Memory memory, size_t size) const {
  const size_t counted = memory == gpu::Memory::kDevice ? size : 0;
  if (is_full || counted > free_bytes() || (memory == gpu::Memory::kPinned && size > max_pinned_block))
    throw OutOfMemory("the emulated GPU is full");
  const auto block = std::make_shared<Buffer>(round_up(size + 1, 16));
  std::ranges::fill(block->bytes(), 0x5a);
  held_bytes += counted;
  allocations++;
  const std::lock_guard lock(mutex_);
  blocks_.push_back({block->bytes(), memory});
  return {block->data(), size, [this, block, counted](const u8* data) {
            held_bytes -= counted;
            const std::lock_guard guard(mutex_);
            std::erase_if(blocks_, [data](const Block& each) { return each.bytes.data() == data; });
            *block = {};
          }};
}

}  // namespace ctrugpu::test

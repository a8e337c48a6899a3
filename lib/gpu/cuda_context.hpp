// The library works in each device's primary context, which it shares with the program around it.
#pragma once

#include <atomic>

#include "gpu/device.hpp"

namespace ctrugpu::gpu {

// Makes a device the thread's current one for a scope, and then puts back whatever was current, even nothing.
class OnDevice {
 public:
  explicit OnDevice(int index);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  void* before_ = nullptr;
};

// Watches for the end of the context that holds a device's streams, kernels and memory. After a fork or a
// reset they are gone, and even the pinned memory must not be touched.
class Context {
 public:
  explicit Context(int index) : index_(index) {}

  // Starts the context if this is its first use, and throws if it is gone.
  void require_intact() const;
  [[nodiscard]] bool is_gone() const;
  // For destructors. It calls free() with the device current, unless the context is gone or has had a fault.
  void release(const std::function<void()>& free) const noexcept;

  [[nodiscard]] int index() const { return index_; }

 private:
  int index_;
  mutable std::atomic<u64> id_ = 0;  // until its first use
};

// Call it before starting CUDA, so that a forked child knows to leave the GPU alone.
void watch_for_forks();

}  // namespace ctrugpu::gpu

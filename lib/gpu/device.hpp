// A GPU as the rest of the library sees it. CUDA implements this, and so does the tests' emulator.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "base/system.hpp"
#include "kernels/kernel.hpp"

namespace ctrugpu::gpu {

struct DeviceInfo {
  int index = 0;
  std::string name;
  int compute_capability = 0;  // 90 for 9.0
  int multiprocessors = 0;
  size_t memory_bytes = 0;
  size_t shared_bytes_per_block = 0;
  std::string pci_address;  // finds the card in NVML
  bool shares_host_memory = false;
  bool has_watchdog = false;  // a display's, which ends a kernel after two seconds or more
  // Windows' display driver model keeps launches on the host until a question about their stream flushes
  // them.
  bool holds_launches_back = false;
};

struct Survey {
  std::vector<DeviceInfo> devices;
  std::string problem;      // why there are no devices, and the remedy
  int driver_version = 0;   // the newest CUDA that the driver serves: 13000 for 13.0
  int runtime_version = 0;  // of the toolkit that compiled the kernels
};

// The first call starts CUDA, which can take a second.
const Survey& survey();

enum class Memory : u8 { kPageable, kPinned, kDevice, kManaged };

struct Location {
  Memory memory = Memory::kPageable;
  // The GPU that alone can reach it, or -1 if the CPU can. Besides device memory, that is managed memory on a
  // GPU without concurrent managed access, where the CPU would crash on it while any kernel runs.
  int gpu = -1;
};

// Where some bytes lie, whoever allocated them. It never starts CUDA, and works in a build without it. Throws
// if they start in device memory and end outside it, or if nothing of ours can reach them.
Location locate(Bytes bytes);

// A point in a stream's work. One that was never set counts as passed.
class Fence {
 public:
  virtual ~Fence() = default;
  [[nodiscard]] virtual bool passed() = 0;
};

// Runs what it is given in order, while the host goes on. A fault may surface at any later call.
class Stream : public kernels::Launcher {
 public:
  explicit Stream(const DeviceInfo& info) : device_multiprocessors_(info.multiprocessors) {}

  virtual void copy(void* to, const void* from, size_t size) = 0;
  [[nodiscard]] virtual bool is_idle() = 0;
  // Both wait for the work so far. The first spins. The second has the GPU interrupt the host, which costs up
  // to 30 microseconds in a virtual machine before the thread even starts to wake.
  virtual void wait() = 0;
  virtual void sleep() = 0;
  // Moves the fence to the end of the work so far.
  virtual void set(Fence& fence) = 0;
  // Later work starts only once the fence is passed.
  virtual void follow(Fence& fence) = 0;

  [[nodiscard]] int multiprocessors() const final { return ceil_div(device_multiprocessors_, sharers); }
  [[nodiscard]] int unshared_multiprocessors() const final {
    return ceil_div(device_multiprocessors_, rivals);
  }

  int sharers = 1;  // how many streams' batches divide the multiprocessors
  int rivals = 1;   // divides the multiprocessors for kernels that must not share one

 private:
  int device_multiprocessors_;
};

struct KernelResources {
  int registers = 0;
  size_t shared_bytes = 0;     // a block
  size_t local_bytes = 0;      // a thread
  double occupancy = 0;        // resident warps as a share of a multiprocessor's limit
  int compute_capability = 0;  // that the code was compiled for, which may be less than the device's
};

// Every call throws Error on a fault, with its cause and remedy. None changes the thread's current device, or
// waits for the default stream.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  // Throws if the streams and memory that it gave out are gone, as after the program's own cudaDeviceReset.
  virtual void require_intact() const = 0;
  // CUDA counts the host's caches as taken, though the system would drop them.
  [[nodiscard]] size_t free_bytes() const {
    return std::max(reported_free_bytes(), info().shares_host_memory ? available_host_bytes() : 0);
  }
  [[nodiscard]] virtual size_t reported_free_bytes() const = 0;
  // Whether this process has loaded code onto it, and so is among those that NVML counts.
  [[nodiscard]] virtual bool in_use() const { return false; }
  // Pinned or device memory, padded to 16 bytes. Kernels can address both.
  [[nodiscard]] virtual Buffer allocate(Memory memory, size_t size) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Stream> make_stream() const = 0;
  // A caller's cudaStream_t, for the length of one call. Throws a usage Error if a graph is capturing it, or
  // if it belongs to another context.
  [[nodiscard]] virtual std::unique_ptr<Stream> borrow_stream(void* stream) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Fence> make_fence() const = 0;
  // Also loads the kernel, for which CUDA may wait until the device is idle.
  [[nodiscard]] virtual KernelResources resources(const kernels::Kernel& kernel) const = 0;
};

// Freeing pinned memory waits for the whole device, so blocks up to this size are wiped and kept for reuse.
inline constexpr size_t kMaxKeptPinnedBytes = size_t{8} << 20;

// `index` is that of a device in the survey. The device lives as long as the process.
const Device& device_at(int index);

}  // namespace ctrugpu::gpu

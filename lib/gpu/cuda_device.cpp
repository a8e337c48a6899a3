// Devices and streams over the CUDA runtime.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/error.hpp"
#include "gpu/cuda_context.hpp"
#include "gpu/cuda_error.hpp"
#include "gpu/cuda_memory.hpp"
#include "gpu/driver.hpp"

namespace ctrugpu::gpu {
namespace {

using kernels::Kernel;
using kernels::kWarpSize;

// Lets the kernel have its shared memory on the current device, and counts its blocks on a multiprocessor.
int load(const Kernel& kernel) {
  check(cudaFuncSetAttribute(kernel.entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(kernel.shared_bytes)),
        "loading a kernel");
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.entry, kernel.warps * kWarpSize,
                                                      kernel.shared_bytes),
        "loading a kernel");
  return blocks;
}

bool is_done(cudaError_t status) {
  if (status != cudaErrorNotReady) check(status, "running a batch");
  return status == cudaSuccess;
}

class CudaFence final : public Fence {
 public:
  explicit CudaFence(const Context& context, unsigned flags = 0) : context_(context) {
    const OnDevice on(context_.index());
    check(cudaEventCreateWithFlags(&event_, flags | cudaEventDisableTiming), "creating an event");
  }
  CudaFence(const CudaFence&) = delete;
  CudaFence& operator=(const CudaFence&) = delete;
  ~CudaFence() override {
    context_.release([this] { cudaEventDestroy(event_); });
  }

  bool passed() override {
    const OnDevice on(context_.index());
    return is_done(cudaEventQuery(event_));
  }

  static cudaEvent_t event_of(Fence& fence) { return static_cast<CudaFence&>(fence).event_; }

 private:
  const Context& context_;
  cudaEvent_t event_ = nullptr;
};

// The blocks of each kernel that one multiprocessor holds.
class LoadedKernels {
 public:
  int blocks_of(const Kernel& kernel) {
    const std::scoped_lock lock(mutex_);
    int& blocks = blocks_[kernel.entry];
    if (blocks == 0) blocks = load(kernel);
    return blocks;
  }

  bool any() {
    const std::scoped_lock lock(mutex_);
    return !blocks_.empty();
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const void*, int> blocks_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(const DeviceInfo& info, const Context& context, LoadedKernels& kernels,
             std::optional<cudaStream_t> borrowed)
      : info_(info),
        context_(context),
        kernels_(kernels),
        stream_(borrowed.value_or(nullptr)),
        owned_(!borrowed) {
    const OnDevice on(info_.index);
    if (owned_) {
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
      return;
    }
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t status = cudaStreamIsCapturing(stream_, &capture);
    if (capture != cudaStreamCaptureStatusNone || status == cudaErrorStreamCaptureImplicit) {
      throw Error(ErrorKind::kUsage,
                  "the stream is being captured into a CUDA graph, whose replays would repeat one call's "
                  "randomness; make the call outside the graph");
    }
    check(status, "looking at the stream");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() override {
    if (owned_) context_.release([this] { cudaStreamDestroy(stream_); });
  }

  void launch(const Kernel& kernel, size_t blocks, const void* argument) override {
    const OnDevice on(info_.index);
    kernels_.blocks_of(kernel);
    void* arguments = const_cast<void*>(argument);
    check(cudaLaunchKernel(kernel.entry, dim3(static_cast<unsigned>(blocks)), dim3(kernel.warps * kWarpSize),
                           &arguments, kernel.shared_bytes, stream_),
          "launching a kernel");
  }

  size_t resident_blocks(const Kernel& kernel) override {
    const OnDevice on(info_.index);
    return static_cast<size_t>(std::max(kernels_.blocks_of(kernel), 1)) * info_.multiprocessors;
  }

  [[nodiscard]] int multiprocessors() const override { return ceil_div(info_.multiprocessors, sharers); }

  void fill(void* device_memory, u8 byte, size_t size) override {
    const OnDevice on(info_.index);
    check(cudaMemsetAsync(device_memory, byte, size, stream_), "clearing memory");
  }

  void copy(void* to, const void* from, size_t size) override {
    const OnDevice on(info_.index);
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_), "copying");
  }

  bool is_idle() override {
    const OnDevice on(info_.index);
    return is_done(cudaStreamQuery(stream_));
  }

  void wait() override {
    const OnDevice on(info_.index);
    check(cudaStreamSynchronize(stream_), "running a batch");
  }

  void sleep() override {
    const OnDevice on(info_.index);
    if (!alarm_) alarm_.emplace(context_, cudaEventBlockingSync);
    set(*alarm_);
    check(cudaEventSynchronize(CudaFence::event_of(*alarm_)), "running a batch");
  }

  void set(Fence& fence) override {
    const OnDevice on(info_.index);
    check(cudaEventRecord(CudaFence::event_of(fence), stream_), "marking a stream");
  }

  void follow(Fence& fence) override {
    const OnDevice on(info_.index);
    check(cudaStreamWaitEvent(stream_, CudaFence::event_of(fence)), "ordering a stream");
  }

 private:
  const DeviceInfo& info_;
  const Context& context_;
  LoadedKernels& kernels_;
  cudaStream_t stream_;
  bool owned_;
  std::optional<CudaFence> alarm_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const DeviceInfo& info) : info_(info), context_(info.index), memory_(context_) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  void require_intact() const override { context_.require_intact(); }

  [[nodiscard]] size_t reported_free_bytes() const override {
    require_intact();
    const OnDevice on(info_.index);
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "starting the device");
    return free;
  }

  [[nodiscard]] bool in_use() const override { return kernels_.any(); }

  [[nodiscard]] Buffer allocate(Memory memory, size_t size) const override {
    return memory_.allocate(memory, size);
  }

  [[nodiscard]] std::unique_ptr<Stream> make_stream() const override {
    require_intact();
    return std::make_unique<CudaStream>(info_, context_, kernels_, std::nullopt);
  }

  [[nodiscard]] std::unique_ptr<Stream> borrow_stream(void* stream) const override {
    require_intact();
    if (const Driver* driver = loaded_driver()) driver->require_primary_stream(stream);
    return std::make_unique<CudaStream>(info_, context_, kernels_, static_cast<cudaStream_t>(stream));
  }

  [[nodiscard]] std::unique_ptr<Fence> make_fence() const override {
    require_intact();
    return std::make_unique<CudaFence>(context_);
  }

  [[nodiscard]] KernelResources resources(const Kernel& kernel) const override {
    require_intact();
    const OnDevice on(info_.index);
    const int blocks = kernels_.blocks_of(kernel);
    cudaFuncAttributes attributes{};
    int threads = 0;
    check(cudaFuncGetAttributes(&attributes, kernel.entry), "describing a kernel");
    check(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, info_.index),
          "describing a kernel");
    return {attributes.numRegs, kernel.shared_bytes + attributes.sharedSizeBytes, attributes.localSizeBytes,
            static_cast<double>(blocks * kernel.warps * kWarpSize) / threads, attributes.ptxVersion};
  }

 private:
  const DeviceInfo& info_;
  Context context_;
  mutable CudaMemory memory_;
  mutable LoadedKernels kernels_;
};

Survey take_survey() {
  watch_for_forks();
  Survey found;
  found.runtime_version = CUDART_VERSION;
  int count = 0;
  cudaError_t status = cudaDriverGetVersion(&found.driver_version);
  if (status == cudaSuccess) status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < count; index++) {
    cudaDeviceProp card{};
    int watchdog = 0;
    status = cudaGetDeviceProperties(&card, index);
    if (status == cudaSuccess)
      status = cudaDeviceGetAttribute(&watchdog, cudaDevAttrKernelExecTimeout, index);
    found.devices.push_back(
        {index, card.name, 10 * card.major + card.minor, card.multiProcessorCount, card.totalGlobalMem,
         card.sharedMemPerBlockOptin,
         fmt::format("{:08x}:{:02x}:{:02x}.0", card.pciDomainID, card.pciBusID, card.pciDeviceID),
         card.integrated != 0, watchdog != 0});
  }
  if (status != cudaSuccess || count == 0) {
    found.devices.clear();
    found.problem = explain(status == cudaSuccess ? cudaErrorNoDevice : status);
  }
  return found;
}

}  // namespace

const Survey& survey() {
  static const auto* const found = new Survey(take_survey());
  return *found;
}

const Device& device_at(int index) {
  // Never destroyed, since buffers may outlive static objects.
  static const auto* const devices =
      new std::deque<CudaDevice>(survey().devices.begin(), survey().devices.end());
  return devices->at(index);
}

}  // namespace ctrugpu::gpu

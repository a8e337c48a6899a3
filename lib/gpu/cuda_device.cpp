#include "gpu/cuda_device.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "gpu/cuda_error.hpp"

namespace ctrugpu::gpu {
namespace {

using kernels::Kernel;
using kernels::kWarpSize;

bool is_done(cu::Result status) {
  if (status != cu::kNotReady) check(status, "running a batch");
  return status == cu::kSuccess;
}

class CudaFence final : public Fence {
 public:
  explicit CudaFence(const Context& context, unsigned flags = 0) : context_(context) {
    const InContext in(context_);
    check(driver().create_event(&event_, flags | cu::kEventDisableTiming), "creating an event");
  }
  CudaFence(const CudaFence&) = delete;
  CudaFence& operator=(const CudaFence&) = delete;
  ~CudaFence() override {
    context_.release([this] { driver().destroy_event(event_); });
  }

  bool passed() override {
    const InContext in(context_);
    return is_done(driver().query_event(event_));
  }

  static cu::Handle event_of(Fence& fence) { return static_cast<CudaFence&>(fence).event_; }

 private:
  const Context& context_;
  cu::Handle event_ = nullptr;
};

class CudaStream final : public Stream {
 public:
  CudaStream(const DeviceInfo& info, const Context& context, LoadedKernels& kernels,
             std::optional<cu::Handle> borrowed)
      : Stream(info),
        info_(info),
        context_(context),
        kernels_(kernels),
        stream_(borrowed.value_or(nullptr)),
        owned_(!borrowed) {
    const InContext in(context_);
    if (owned_) {
      check(driver().create_stream(&stream_, cu::kStreamNonBlocking), "creating a stream");
      return;
    }
    int capturing = 0;
    const cu::Result status = driver().stream_is_capturing(stream_, &capturing);
    if (capturing != 0 || status == cu::kStreamCaptureImplicit) {
      throw Error(ErrorKind::kUsage,
                  "the stream is being captured into a CUDA graph, whose replays would repeat one call's "
                  "randomness; make the call outside the graph");
    }
    check(status, "looking at the stream");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() override {
    if (owned_) context_.release([this] { driver().destroy_stream(stream_); });
  }

  void launch(const Kernel& kernel, size_t blocks, const void* argument) override {
    const InContext in(context_);
    void* arguments = const_cast<void*>(argument);
    check(driver().launch(kernels_.get(kernel).function, static_cast<unsigned>(blocks), 1, 1,
                          kernel.warps * kWarpSize, 1, 1, static_cast<unsigned>(kernel.shared_bytes), stream_,
                          &arguments, nullptr),
          "launching a kernel");
  }

  size_t resident_blocks(const Kernel& kernel) override {
    const InContext in(context_);
    return static_cast<size_t>(std::max(kernels_.get(kernel).resident_blocks, 1)) * info_.multiprocessors;
  }

  void fill(void* device_memory, u8 byte, size_t size) override {
    const InContext in(context_);
    if (size != 0) check(driver().fill(device_memory, byte, size, stream_), "clearing memory");
  }

  void copy(void* to, const void* from, size_t size) override {
    const InContext in(context_);
    if (size != 0) check(driver().copy(to, from, size, stream_), "copying");
  }

  bool is_idle() override {
    const InContext in(context_);
    return is_done(driver().query_stream(stream_));
  }

  void wait() override {
    const InContext in(context_);
    check(driver().synchronize_stream(stream_), "running a batch");
  }

  void sleep() override {
    const InContext in(context_);
    if (!alarm_) alarm_.emplace(context_, cu::kEventBlockingSync);
    set(*alarm_);
    check(driver().synchronize_event(CudaFence::event_of(*alarm_)), "running a batch");
  }

  void set(Fence& fence) override {
    const InContext in(context_);
    check(driver().record_event(CudaFence::event_of(fence), stream_), "marking a stream");
  }

  void follow(Fence& fence) override {
    const InContext in(context_);
    check(driver().stream_wait_event(stream_, CudaFence::event_of(fence), 0), "ordering a stream");
  }

 private:
  const DeviceInfo& info_;
  const Context& context_;
  LoadedKernels& kernels_;
  cu::Handle stream_;
  bool owned_;
  std::optional<CudaFence> alarm_;
};

}  // namespace

size_t CudaDevice::reported_free_bytes() const {
  require_intact();
  const InContext in(context_);
  size_t free = 0;
  size_t total = 0;
  check(driver().memory_info(&free, &total), "starting the device");
  return free;
}

std::unique_ptr<Stream> CudaDevice::make_stream() const {
  require_intact();
  return std::make_unique<CudaStream>(info_, context_, kernels_, std::nullopt);
}

std::unique_ptr<Stream> CudaDevice::borrow_stream(void* stream) const {
  require_intact();
  driver().require_primary_stream(stream);
  return std::make_unique<CudaStream>(info_, context_, kernels_, stream);
}

std::unique_ptr<Fence> CudaDevice::make_fence() const {
  require_intact();
  return std::make_unique<CudaFence>(context_);
}

KernelResources CudaDevice::resources(const Kernel& kernel) const {
  require_intact();
  const InContext in(context_);
  const LoadedKernel loaded = kernels_.get(kernel);
  const auto attribute = [&](cu::FunctionAttribute name) {
    int value = 0;
    check(driver().function_attribute(&value, name, loaded.function), "describing a kernel");
    return value;
  };
  const double resident_threads = loaded.resident_blocks * kernel.warps * kWarpSize;
  return {
      .registers = attribute(cu::kNumRegs),
      .shared_bytes = kernel.shared_bytes + attribute(cu::kSharedSizeBytes),
      .local_bytes = static_cast<size_t>(attribute(cu::kLocalSizeBytes)),
      .occupancy = resident_threads / driver().attribute_of(info_.index, cu::kMaxThreadsPerMultiprocessor),
      .compute_capability = attribute(cu::kPtxVersion)};
}

}  // namespace ctrugpu::gpu

// Decides whether the CPU or a GPU gets each request, key set and block of memory. All of "auto" is here.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <tuple>

#include "engine/engine.hpp"
#include "engine/race.hpp"

namespace ctrugpu {

// A back end that was asked for by name, or as "cpu" or "gpu", gets everything. "auto" begins with the CPU,
// and adds the GPU when something needs it, or when the work would keep the CPU busy for longer than CUDA
// takes to start. A GPU must first give a known answer.
//
// One thread at a time may use a dispatcher, but others may call gpu() and allocate() meanwhile.
class Dispatcher {
 public:
  // With kInBackground, the caller carries on while the GPU starts, and "auto" uses the CPU meanwhile. All of
  // such a caller's memory must be on the host.
  enum class GpuStart : u8 { kWhileWaiting, kInBackground };

  // Where something may go. Only "auto" has a choice; a CPU back end refuses kGpu.
  enum class Need : u8 {
    kCpu,
    kGpuIfStarted,
    kGpuIfAny,  // which starts it
    kGpu,       // or an error
  };

  Dispatcher(const SchemeEntry& scheme, std::string_view backend, const EngineSettings& settings = {},
             GpuStart start = GpuStart::kWhileWaiting);

  // Runs a request after those that are queued. Failures are as for Engine::run().
  Failure run(const Request& request);
  // Queues a request on a caller's cudaStream_t.
  void queue(const Request& request, void* stream);
  // Throws if the GPU had a fault while it ran them.
  void wait_for_queue() const;

  // Calls use() with the engine that suits the need. Where the CPU would also do, it is called again with the
  // CPU's if the GPU runs out of memory or has a fault. `race`, if given, picks the quicker side.
  void place(Need need, const std::function<void(Engine&)>& use, Race* race = nullptr);

  // Host memory, which is pinned if the need gives it to a GPU.
  [[nodiscard]] Buffer allocate(size_t size, Need need = Need::kGpuIfStarted);

  // The first GPU, for what only a GPU can give. It is the same as a need of kGpu.
  [[nodiscard]] const gpu::Device& device() { return *require_gpu().device(); }

  // Announces a job of so many records, in any number of requests, which may start the GPU. Returns the back
  // end that its large requests can use.
  Backend expect(Operation operation, u64 records);

  // Null for a CPU back end, and until the GPU has started.
  [[nodiscard]] Engine* gpu() const { return gpu_; }
  // While the GPU starts in the background, any question to its driver would wait for that.
  [[nodiscard]] bool is_starting() const;
  [[nodiscard]] const SchemeEntry& scheme() const { return scheme_; }
  // For work that only the CPU does, even beside a GPU back end.
  [[nodiscard]] Backend cpu_backend() const;
  [[nodiscard]] unsigned cpu_threads() const { return cpu_ ? cpu_->settings().threads : usable_cores(); }

 private:
  // The kind of request, one key or many, ordinary memory or not, and the count on a logarithmic scale.
  using RaceKey = std::tuple<size_t, bool, bool, int>;

  [[nodiscard]] bool is_automatic() const { return cpu_ && !gpu_name_.empty(); }
  void require_reachable(const Request& request, const gpu::Locations& locations) const;
  Race& race_for(const Request& request, const gpu::Locations& locations);
  double cpu_seconds(Operation operation, u64 records);
  void start_gpu();
  Engine& require_gpu();

  const SchemeEntry& scheme_;
  EngineSettings settings_;
  GpuStart start_;
  std::optional<Engine> cpu_;  // absent for a GPU back end
  std::string gpu_name_;       // the GPU back end to start; empty for a CPU back end
  std::unique_ptr<Engine> gpu_owner_;
  std::atomic<Engine*> gpu_ = nullptr;
  std::atomic<bool> gpu_has_failed_ = false;

  std::array<double, kOperations.size()> record_seconds_{};  // on the CPU; 0 until measured
  double spent_seconds_ = 0;  // on the CPU, in requests that a GPU might have done sooner
  double start_after_seconds_;
  std::map<RaceKey, Race> races_;
  std::shared_future<void> starting_;  // last, so that the destructor waits for it first
};

}  // namespace ctrugpu

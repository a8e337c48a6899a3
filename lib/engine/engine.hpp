// One scheme on one back end, which splits a request among threads, streams and GPUs.
#pragma once

#include <memory>
#include <vector>

#include "engine/schemes.hpp"
#include "gpu/feeder.hpp"

namespace ctrugpu {

inline constexpr unsigned kMaxThreads = 1024;
inline constexpr unsigned kMaxStreams = 64;
// For one thread that feeds a GPU from pinned memory.
inline constexpr unsigned kDefaultStreams = gpu::kCopyingStreams;

struct EngineSettings {
  // On the CPU, or for each GPU. 0 means every usable core, or as many as suit a GPU's call.
  unsigned threads = 0;
  unsigned streams = 0;  // for each thread that feeds a GPU; 0 means as many as suit the call
  std::vector<int> devices = {0};
  size_t gpu_memory = 0;  // the limit on each device; 0 means one that suits it
};

// It runs one request at a time. Separate engines are independent.
class Engine {
 public:
  // Throws the reason if the back end cannot run here.
  Engine(const SchemeEntry& scheme, Backend backend, const EngineSettings& settings = {});

  // The back end must be able to reach the request's memory, and nothing may be queued. A bad record is an
  // error, unless the request has statuses: then the first is returned. On any error the outputs are zeroed.
  Failure run(const Request& request, const gpu::Locations& locations);
  Failure run(const Request& request) { return run(request, gpu::Locations(request)); }

  // Queues a request, all of whose memory the GPU can address, on a caller's cudaStream_t.
  void queue(const Request& request, const gpu::Locations& locations, void* stream);
  void wait_for_queue();

  // The host memory that this engine works on fastest, which for a GPU is pinned.
  [[nodiscard]] Buffer allocate(size_t size) const;

  [[nodiscard]] const SchemeEntry& scheme() const { return *scheme_; }
  [[nodiscard]] Backend backend() const { return backend_; }
  // A CPU back end has its threads counted, and no streams.
  [[nodiscard]] const EngineSettings& settings() const { return settings_; }
  // The first device, or null on the CPU.
  [[nodiscard]] const gpu::Device* device() const {
    return feeders_.empty() ? nullptr : &feeders_.front()->device();
  }

 private:
  [[nodiscard]] std::vector<gpu::Feeder*> feeders_for(const gpu::Locations& locations) const;

  const SchemeEntry* scheme_;
  Backend backend_;
  EngineSettings settings_;
  std::vector<std::unique_ptr<gpu::Feeder>> feeders_;  // one for each GPU
};

// Throws the error for a request's first bad record.
[[noreturn]] void throw_failure(const Failure& failure);

}  // namespace ctrugpu

#include "engine/engine.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "engine/choice.hpp"
#include "engine/cpu_run.hpp"

namespace ctrugpu {
namespace {

void require_at_most(unsigned value, unsigned limit, std::string_view what) {
  if (value > limit)
    throw Error(ErrorKind::kUsage, fmt::format("expected at most {} {}, found {}", limit, what, value));
}

void erase_outputs(const Request& request, const gpu::Locations& locations) noexcept {
  const Columns columns = request.columns();
  for (size_t i = 0; i < Columns::kStatuses; i++) {
    if (!columns.written[i]) continue;
    if (locations[i].gpu < 0) {
      wipe(columns[i].data, columns[i].extent(request.count));
      continue;
    }
    try {
      const auto stream = gpu::device_at(locations[i].gpu).make_stream();
      stream->fill(columns[i].data, 0, columns[i].extent(request.count));
      stream->wait();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a dead device's memory cannot be read
    }
  }
}

}  // namespace

void throw_failure(const Failure& failure) {
  if (failure.status == Status::kBadKey) throw InvalidKey(failure.record);
  if (failure.status == Status::kBadCiphertext) throw InvalidCiphertext(failure.record);
  throw Error(ErrorKind::kUsage, fmt::format("record {} names a slot that is out of range, or lacks the key",
                                             failure.record + 1));
}

Engine::Engine(const SchemeEntry& scheme, Backend backend, const EngineSettings& settings)
    : scheme_(&scheme), backend_(backend), settings_(settings) {
  require_at_most(settings.threads, kMaxThreads, "threads");
  require_at_most(settings.streams, kMaxStreams, "streams");
  if (settings.devices.empty()) throw Error(ErrorKind::kUsage, "expected at least one device, found none");
  require_available(name_of(backend), scheme, backend, settings.devices);
  if (!is_gpu(backend)) {
    if (settings.threads == 0) settings_.threads = usable_cores();
    settings_.streams = 0;
    return;
  }
  for (const int index : settings.devices) {
    const gpu::Target target = {gpu::device_at(index), scheme, *scheme.program(backend), *scheme.key_program,
                                scheme.tuning[static_cast<size_t>(backend)]};
    feeders_.push_back(
        std::make_unique<gpu::Feeder>(target, settings.threads, settings.streams, settings.gpu_memory));
  }
}

// Every GPU, unless the request has something in the memory of one.
std::vector<gpu::Feeder*> Engine::feeders_for(const gpu::Locations& locations) const {
  std::vector<gpu::Feeder*> chosen;
  for (const auto& feeder : feeders_) {
    if (locations.gpu < 0 || feeder->device().info().index == locations.gpu) chosen.push_back(feeder.get());
  }
  return chosen;
}

Failure Engine::run(const Request& request, const gpu::Locations& locations) {
  if (request.count == 0) return kNoFailure;
  try {
    const Failure failure =
        is_gpu(backend_) ? gpu::run_on_gpus(feeders_for(locations), request, locations)
                         : run_on_cpu(*scheme_, *scheme_->cpu_kem(backend_), request, settings_.threads);
    if (failure && request.statuses.size == 0) throw_failure(failure);
    return failure;
  } catch (...) {
    erase_outputs(request, locations);
    throw;
  }
}

void Engine::queue(const Request& request, const gpu::Locations& locations, void* stream) {
  gpu::Feeder& chosen = *feeders_for(locations).front();
  // A feeder keeps its own queued requests in order, but knows nothing of another GPU's.
  for (const auto& feeder : feeders_) {
    if (feeder.get() != &chosen) feeder->wait_for_queue();
  }
  try {
    chosen.queue(request, locations, stream);
  } catch (const Error& error) {
    // Every other kind of error comes before any work is queued.
    if (error.kind() == ErrorKind::kInternal) erase_outputs(request, locations);
    throw;
  }
}

void Engine::wait_for_queue() {
  for (const auto& feeder : feeders_) feeder->wait_for_queue();
}

Buffer Engine::allocate(size_t size) const {
  return device() != nullptr ? device()->allocate(gpu::Memory::kPinned, size) : Buffer(size);
}

}  // namespace ctrugpu

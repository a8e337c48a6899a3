#include "engine/engine.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/thread_pool.hpp"
#include "engine/choice.hpp"
#include "engine/cpu_worker.hpp"
#include "engine/crew.hpp"

namespace ctrugpu {
namespace {

void require_at_most(unsigned value, unsigned most, std::string_view what) {
  if (value > most)
    throw Error(ErrorKind::kUsage, fmt::format("expected at most {} {}, found {}", most, what, value));
}

void erase_outputs(const Call& call, const gpu::Places& places) noexcept {
  const Call::Columns columns = call.columns();
  for (const size_t i : {Call::kOutputs, Call::kSecrets}) {
    if (places[i].memory != gpu::Memory::kDevice) {
      wipe(columns[i].data, columns[i].extent(call.count));
      continue;
    }
    try {
      const auto stream = gpu::device_at(places[i].device).make_stream();
      stream->fill(columns[i].data, 0, columns[i].extent(call.count));
      stream->wait();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a dead device's memory cannot be read
    }
  }
}

// A larger card needs larger slices to fill it, above all in key generation. A quarter of what is free stays
// so, for the driver and for kernels' code.
size_t memory_limit(const gpu::Device& device, size_t given) {
  const size_t usual = std::max(size_t{1} << 30, device.info().memory_bytes / 16);
  return std::min(given != 0 ? given : usual, device.free_bytes() / 4 * 3);
}

}  // namespace

gpu::Places locate(const Call& call) {
  gpu::Places places;
  std::ranges::transform(call.columns(), places.begin(), [&](const Column<u8>& column) {
    if (call.count == 0 || column.size == 0) return gpu::Place();
    return gpu::locate({column.data, column.extent(call.count)});
  });
  return places;
}

void throw_failure(const Failure& failure) {
  if (failure.status == Status::kBadKey) throw InvalidKey(failure.record);
  if (failure.status == Status::kBadCiphertext) throw InvalidCiphertext(failure.record);
  throw Error(ErrorKind::kUsage, fmt::format("record {} names a slot that is out of range, or lacks the key",
                                             failure.record + 1));
}

Engine::Engine(const SchemeEntry& scheme, Backend backend, const EngineSettings& settings)
    : scheme_(&scheme), backend_(backend), settings_(settings) {
  require_at_most(settings.threads, kMostThreads, "threads");
  require_at_most(settings.streams, kMostStreams, "streams");
  if (settings.devices.empty()) throw Error(ErrorKind::kUsage, "expected at least one device, found none");
  require_available(name_of(backend), scheme, backend, settings.devices);
  if (!is_gpu(backend)) {
    if (settings.threads == 0) settings_.threads = usable_cores();
    settings_.streams = 0;
    return;
  }
  for (const int index : settings.devices) {
    const gpu::Target target = {gpu::device_at(index), scheme, *scheme.program(backend), *scheme.key_program};
    const size_t limit = memory_limit(target.device, settings.gpu_memory);
    feeders_.push_back(std::make_unique<gpu::Feeder>(target, settings.threads, settings.streams, limit));
  }
  master_seed_ = allocate(kMasterSeedBytes);
}

// All of them, unless the call has something in one's memory.
std::vector<gpu::Feeder*> Engine::feeders_for(const Call& call, const gpu::Places& places) const {
  int holder = call.table != nullptr ? call.table->device : -1;
  for (const gpu::Place& place : places) {
    if (place.memory != gpu::Memory::kDevice) continue;
    if (holder >= 0 && place.device != holder) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("one call has memory on GPUs {} and {}; keep its buffers and key set on one",
                              holder, place.device));
    }
    holder = place.device;
  }
  std::vector<gpu::Feeder*> chosen;
  for (const auto& feeder : feeders_) {
    if (holder < 0 || feeder->device().info().index == holder) chosen.push_back(feeder.get());
  }
  if (holder < 0 || !chosen.empty()) return chosen;
  throw Error(
      ErrorKind::kUsage,
      is_gpu(backend_)
          ? fmt::format("a buffer is on GPU {}, which is not among the devices that were opened", holder)
          : fmt::format(
                "a buffer is on GPU {}, where back end {} cannot reach it; use host memory, or back end gpu",
                holder, name_of(backend_)));
}

std::optional<Failure> Engine::run(const Call& call, const gpu::Places& places) {
  if (call.work == Call::Work::kCopiesOnly && feeders_.empty())
    throw Error(ErrorKind::kUsage, "a CPU back end makes no copies");
  if (call.count == 0) return std::nullopt;
  const std::vector<gpu::Feeder*> feeders = feeders_for(call, places);
  try {
    const std::optional<Failure> failure =
        feeders.empty()
            ? share_out(hire_cpu_workers(*scheme_, *scheme_->cpu_kem(backend_), call, settings_.threads),
                        call)
            : run_on_gpus(call, places, feeders);
    if (failure && call.statuses.size == 0) throw_failure(*failure);
    return failure;
  } catch (...) {
    wipe(master_seed_.data(), master_seed_.size());
    erase_outputs(call, places);
    throw;
  }
}

std::optional<Failure> Engine::run_on_gpus(Call call, const gpu::Places& places,
                                           std::span<gpu::Feeder* const> feeders) {
  if (call.master_seed != nullptr) {
    std::copy_n(call.master_seed, kMasterSeedBytes, master_seed_.data());
    call.master_seed = master_seed_.data();
  }
  std::optional<Failure> first;
  for (const gpu::Piece& piece : gpu::pieces_of(call, places)) {
    Crew crew;
    for (gpu::Feeder* feeder : feeders) feeder->hire(piece, feeders.size(), crew);
    const std::optional<Failure> failure = share_out(crew, piece.call);
    if (!first) first = failure;
  }
  wipe(master_seed_.data(), kMasterSeedBytes);
  return first;
}

void Engine::queue(const Call& call, const gpu::Places& places, void* stream) {
  if (call.count == 0) return;
  const Call::Columns columns = call.columns();
  for (size_t i = 0; i < columns.size(); i++) {
    if (columns[i].size == 0 || places[i].memory >= gpu::Memory::kDevice) continue;
    throw Error(ErrorKind::kUsage,
                "a call on a stream needs every buffer in device or managed memory, and one is on the host");
  }
  const std::vector<gpu::Feeder*> feeders = feeders_for(call, places);
  if (feeders.empty())
    throw Error(ErrorKind::kUsage,
                fmt::format("back end {} has no streams; use back end gpu", name_of(backend_)));
  try {
    feeders.front()->queue(call, places, stream);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) erase_outputs(call, places);  // the others come before any work
    throw;
  }
}

void Engine::drain() {
  for (const auto& feeder : feeders_) feeder->drain();
}

Buffer Engine::allocate(size_t size) const {
  return device() != nullptr ? device()->allocate(gpu::Memory::kPinned, size) : Buffer(size);
}

}  // namespace ctrugpu

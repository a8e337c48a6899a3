#include "engine/trust.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "engine/selftest.hpp"

namespace ctrugpu {
namespace {

bool gives_known_answer(Engine& engine) {
  try {
    return digest_of_first_cases(engine) == engine.scheme().digest.of_first_cases;
  } catch (const InvalidRecord&) {  // It refused a key or a ciphertext that it had just made.
    return false;
  }
}

// Threads that come at once each check, so that none waits for another's GPU.
bool is_trusted(Engine& engine, int device) {
  static std::mutex mutex;
  static auto* const verdicts = new std::map<std::pair<const kernels::Program*, int>, bool>;
  const std::pair code = {engine.scheme().program(engine.backend()), device};
  std::unique_lock lock(mutex);
  if (verdicts->contains(code)) return verdicts->at(code);
  lock.unlock();

  std::optional<Engine> alone;
  if (engine.settings().devices.size() > 1)
    alone.emplace(engine.scheme(), engine.backend(), EngineSettings{.devices = {device}});
  const bool right = gives_known_answer(alone ? *alone : engine);
  lock.lock();
  return verdicts->try_emplace(code, true).first->second &= right;
}

}  // namespace

void require_trusted_gpus(Engine& engine) {
  for (const int device : engine.settings().devices) {
    if (is_trusted(engine, device)) continue;
    throw Error(ErrorKind::kInternal,
                fmt::format("GPU {} ({}) gave a wrong known answer for {} on {}; use back end cpu, undo any "
                            "overclocking, and test the card with 'ctrugpu selftest'",
                            device, gpu::device_at(device).info().name, engine.scheme().name,
                            name_of(engine.backend())));
  }
}

}  // namespace ctrugpu

#include "gpu/cuda_context.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include "base/error.hpp"
#include "gpu/cuda_error.hpp"
#include "gpu/driver.hpp"

namespace ctrugpu::gpu {
namespace {

bool forked = false;

}  // namespace

void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

OnDevice::OnDevice(int index) {
  if (const Driver* driver = loaded_driver()) driver->get_context(&before_);
  check(cudaSetDevice(index), "selecting the device");
}

OnDevice::~OnDevice() {
  if (const Driver* driver = loaded_driver()) driver->set_context(before_);
}

bool Context::is_gone() const {
  const u64 id = id_;
  return forked || (id != 0 && loaded_driver()->primary_context_id(index_).value_or(id) != id);
}

void Context::require_intact() const {
  if (is_gone()) {
    throw Error(
        ErrorKind::kUnavailable,
        forked ? "a forked child cannot use the GPU once its parent has; use the CPU, or exec"
               : fmt::format("the program has reset GPU {}, which destroyed all that the library held there; "
                             "use back end cpu, or start the process again",
                             index_));
  }
  if (id_ != 0) return;
  const OnDevice on(index_);
  if (const Driver* driver = loaded_driver()) id_ = driver->primary_context_id(index_).value_or(0);
}

void Context::release(const std::function<void()>& free) const noexcept {
  try {
    if (is_gone()) return;
    const OnDevice on(index_);
    free();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): after a fault, nothing can be freed
  }
}

}  // namespace ctrugpu::gpu

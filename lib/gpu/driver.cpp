#include "gpu/driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>

namespace ctrugpu::gpu {
namespace {

u64 libraries_ever_loaded() {
  u64 count = 0;
  const auto read = [](dl_phdr_info* info, size_t /*size*/, void* out) {
    *static_cast<u64*>(out) = info->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

// This looks in the loader's list first, since even dlopen(RTLD_NOLOAD) would search the disk.
void* open_loaded_driver() {
  const auto is_driver = [](dl_phdr_info* info, size_t /*size*/, void* /*unused*/) {
    return int{std::string_view(info->dlpi_name).find("libcuda.so") != std::string_view::npos};
  };
  return dl_iterate_phdr(is_driver, nullptr) != 0 ? dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) : nullptr;
}

template <class Function>
bool find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

const Driver* loaded_driver() {
  static std::atomic<const Driver*> found = nullptr;
  static std::atomic<u64> looked_at = 0;
  if (const Driver* driver = found) return driver;
  const u64 libraries = libraries_ever_loaded();
  if (libraries == looked_at) return nullptr;
  void* library = open_loaded_driver();
  Driver driver{};
  if (library != nullptr && find(library, "cuPointerGetAttributes", driver.pointer_attributes) &&
      find(library, "cuCtxGetCurrent", driver.get_context) &&
      find(library, "cuCtxSetCurrent", driver.set_context) &&
      find(library, "cuDeviceGetCount", driver.device_count) &&
      find(library, "cuDeviceGet", driver.get_device) &&
      find(library, "cuDeviceGetAttribute", driver.device_attribute) &&
      find(library, "cuDevicePrimaryCtxGetState", driver.primary_state) &&
      find(library, "cuDevicePrimaryCtxRetain", driver.retain_primary) &&
      find(library, "cuDevicePrimaryCtxRelease_v2", driver.release_primary) &&
      find(library, "cuStreamGetCtx", driver.stream_context)) {
    find(library, "cuCtxGetId", driver.context_id);
    find(library, "cuStreamGetGreenCtx", driver.stream_green_context);
    static const Driver kept = driver;
    return found = &kept;
  }
  looked_at = libraries;
  return nullptr;
}

}  // namespace ctrugpu::gpu

// The tests' emulator replaces this file.
#include "gpu/driver.hpp"

namespace ctrugpu::gpu {

Location locate(Bytes bytes) {
  const Driver* driver = loaded_driver();
  return driver == nullptr || bytes.empty() ? Location() : driver->locate(bytes);
}

}  // namespace ctrugpu::gpu

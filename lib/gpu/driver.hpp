// The few questions to NVIDIA's driver that the runtime cannot answer without starting CUDA. They need no
// CUDA header or library, and tests ask them of a fake driver.
#pragma once

#include <optional>

#include "gpu/device.hpp"

namespace ctrugpu::gpu {

// Each function returns a CUresult, which is 0 for success.
struct Driver {
  int (*pointer_attributes)(unsigned count, const int* names, void** values, const void* pointer);
  int (*get_context)(void** context);
  int (*set_context)(void* context);
  int (*device_count)(int* count);
  int (*get_device)(int* device, int index);
  int (*device_attribute)(int* value, int name, int device);
  int (*primary_state)(int device, unsigned* flags, int* active);
  int (*retain_primary)(void** context, int device);
  int (*release_primary)(int device);
  int (*stream_context)(void* stream, void** context);
  // These two are null in older drivers.
  int (*context_id)(void* context, unsigned long long* id);
  int (*stream_green_context)(void* stream, void** context);

  // As gpu::locate().
  [[nodiscard]] Location locate(Bytes bytes) const;
  // Throws a usage Error if the stream belongs to a context that the program made itself.
  void require_primary_stream(void* stream) const;
  // A number that changes when the device is reset, and is 0 while it has no context. There is none if the
  // driver cannot say, as after some faults.
  [[nodiscard]] std::optional<u64> primary_context_id(int index) const;
};

// Null unless something in this process has loaded the driver.
const Driver* loaded_driver();

}  // namespace ctrugpu::gpu

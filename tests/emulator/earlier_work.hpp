// For a test's own Program, which does on the host what a kernel would do.
#pragma once

#include "kernels/kernel.hpp"

namespace ctrugpu::test {

// Runs all that the next kernel would wait for. The emulator does so at each launch, so this launches an
// empty kernel.
inline void run_earlier_work(kernels::Launcher& launcher) {
  void (*const nothing)(u8*, const void*) = [](u8* /*shared*/, const void* /*argument*/) {};
  static const kernels::Kernel kEmpty = {"empty", reinterpret_cast<const void*>(nothing), 1, 0, 0, {}};
  launcher.launch(kEmpty, 1, &kEmpty);
}

}  // namespace ctrugpu::test

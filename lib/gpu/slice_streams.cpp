#include "gpu/slice_streams.hpp"

#include <utility>

namespace ctrugpu::gpu {

SliceFences::SliceFences(const Device& device)
    : uploaded(device.make_fence()),
      outputs_written(device.make_fence()),
      computed(device.make_fence()),
      downloaded(device.make_fence()) {}

SliceStreams::SliceStreams(const Streams& streams, const SliceFences& fences, bool has_uploads)
    : streams_(streams),
      fences_(fences),
      uploads_pending_(streams.are_separate() && has_uploads),
      kernels_pending_(streams.are_separate()) {}

void SliceStreams::await_uploads() {
  if (std::exchange(uploads_pending_, false)) compute().follow(*fences_.uploaded);
}

void SliceStreams::prepare_for(kernels::ColumnUse use) {
  if (use.reads_inputs) await_uploads();
  if (use.writes_public_outputs) {
    outputs_ = Outputs::kWritten;
  } else if (outputs_ == Outputs::kWritten && streams_.are_separate()) {
    compute().set(*fences_.outputs_written);
    outputs_ = Outputs::kFenced;
  }
}

void SliceStreams::launch(const kernels::Kernel& kernel, size_t blocks, const void* argument) {
  prepare_for(kernel.column_use);
  compute().launch(kernel, blocks, argument);
}

void SliceStreams::fill(void* device_memory, u8 byte, size_t size) {
  prepare_for({});
  compute().fill(device_memory, byte, size);
}

void SliceStreams::end_kernels() {
  await_uploads();
  if (streams_.are_separate()) compute().set(*fences_.computed);
}

void SliceStreams::download(void* to, const void* from, size_t size, bool is_secret) {
  const bool is_early = outputs_ == Outputs::kFenced && !is_secret;
  if (kernels_pending_) streams_.download.follow(is_early ? *fences_.outputs_written : *fences_.computed);
  kernels_pending_ &= is_early;
  streams_.download.copy(to, from, size);
  downloads_pending_ = streams_.are_separate();
}

void SliceStreams::await_downloads() {
  if (!std::exchange(downloads_pending_, false)) return;
  streams_.download.set(*fences_.downloaded);
  compute().follow(*fences_.downloaded);
}

}  // namespace ctrugpu::gpu

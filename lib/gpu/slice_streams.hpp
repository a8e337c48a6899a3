// The streams that one slice uses, and the waits between them.
#pragma once

#include "gpu/device.hpp"

namespace ctrugpu::gpu {

// Where a slice uploads, computes and downloads: on three streams, or all on one. The slice has ended when
// `compute` is idle.
struct Streams {
  explicit Streams(Stream& only) : upload(only), compute(only), download(only) {}
  Streams(Stream& up, Stream& kernels, Stream& down) : upload(up), compute(kernels), download(down) {}

  [[nodiscard]] bool are_separate() const { return &upload != &compute; }

  Stream& upload;
  Stream& compute;
  Stream& download;
};

struct SliceFences {
  explicit SliceFences(const Device& device);

  std::unique_ptr<Fence> uploaded;
  std::unique_ptr<Fence> outputs_written;
  std::unique_ptr<Fence> computed;
  std::unique_ptr<Fence> downloaded;
};

// Makes a kernel wait for the uploads only if it reads them, and a download wait only for the kernels that
// write it. Call its functions in the order of their declarations. On a single stream it adds no waits.
class SliceStreams final : public kernels::Launcher {
 public:
  // If there are uploads, `fences.uploaded` has been set after them.
  SliceStreams(const Streams& streams, const SliceFences& fences, bool has_uploads);

  // Makes all later kernels wait for the uploads.
  void await_uploads();

  void launch(const kernels::Kernel& kernel, size_t blocks, const void* argument) override;
  void fill(void* device_memory, u8 byte, size_t size) override;
  size_t resident_blocks(const kernels::Kernel& kernel) override { return compute().resident_blocks(kernel); }
  [[nodiscard]] int multiprocessors() const override { return compute().multiprocessors(); }
  [[nodiscard]] int unshared_multiprocessors() const override { return compute().unshared_multiprocessors(); }

  void end_kernels();
  void download(void* to, const void* from, size_t size, bool is_secret);
  // Makes whatever follows on `compute` wait for the downloads.
  void await_downloads();

 private:
  [[nodiscard]] Stream& compute() const { return streams_.compute; }
  void prepare_for(kernels::ColumnUse use);

  Streams streams_;
  const SliceFences& fences_;
  // What the streams have yet to wait for.
  bool uploads_pending_;
  bool kernels_pending_;
  bool downloads_pending_ = false;
  enum class Outputs : u8 { kUntouched, kWritten, kFenced } outputs_ = Outputs::kUntouched;
};

}  // namespace ctrugpu::gpu

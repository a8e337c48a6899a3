// The device's work on one slice of a request.
#pragma once

#include "gpu/plan.hpp"
#include "gpu/slice_streams.hpp"

namespace ctrugpu::gpu {

// One scheme's code on one device.
struct Target {
  const Device& device;
  const Scheme& scheme;
  const kernels::Program& program;
  const kernels::KeyProgram& key_program;
  Tuning tuning;
};

// Where the columns of any slice of a piece, up to `count` records, lie in one block of memory.
struct Layout {
  Layout() = default;
  // It has the columns that take the route `from` or a later one.
  Layout(const Piece& piece, size_t count, Route from);

  std::array<size_t, Routes().size() + 1> offset{};

  [[nodiscard]] size_t bytes(size_t column) const { return offset[column + 1] - offset[column]; }
  [[nodiscard]] size_t total() const { return offset.back(); }
};

// Holds the device memory for a slice. Slices that use the same one must follow each other on the device.
// With separate streams, the slice before must have ended, since the uploads do not wait for it.
class DeviceRun {
 public:
  static size_t memory_needed(const Target& target, const Piece& piece, size_t count);

  explicit DeviceRun(const Target& target);

  // Queues the copies, the kernels, and the wiping of `memory`. The columns and the master seed are in
  // memory that a stream can copy.
  void enqueue(const Streams& streams, const Piece& slice);
  // Whether the GPU has read the last slice's staged secrets.
  [[nodiscard]] bool has_uploaded() const { return fences_.uploaded->passed(); }
  // Whether the last slice's kernels have ended, if it had separate streams.
  [[nodiscard]] bool has_computed() const { return fences_.computed->passed(); }
  // The first bad record, if any. Call it once the stream has passed that work.
  Failure outcome(Stream& stream);
  // Waits for the stream, wipes the master seed, and forgets any bad record.
  void reset(Stream& stream);

  Buffer memory;

 private:
  struct Mailbox;

  void launch(Stream& stream, kernels::Launcher& launcher, const Request& slice, u8* key_buffer);

  const Target& target_;
  Buffer pinned_;  // each holds a Mailbox
  Buffer on_device_;
  SliceFences fences_;
  bool report_is_clear_ = false;
};

}  // namespace ctrugpu::gpu

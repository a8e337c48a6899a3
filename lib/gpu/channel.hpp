// One of the library's own streams, fed from the host.
#pragma once

#include "base/background_loops.hpp"
#include "gpu/device_run.hpp"
#include "scheme/job.hpp"

namespace ctrugpu::gpu {

// A GPU's channels can share one stream for each direction of the link. Their copies then run in the order of
// the slices and with no gaps between them, and do not hold up the kernels that come before or after.
struct CopyStreams {
  std::unique_ptr<Stream> upload;
  std::unique_ptr<Stream> download;
};

// A slice is staged, launched and delivered. The host's copying and wiping run in the background, and the
// channel's next step must wait for its ticket.
class Channel {
 public:
  Channel(const Target& target, const CopyStreams& copy_streams);

  // Makes room in device memory. It is apart from prepare(), so that a caller can tell which memory ran out.
  void reserve(size_t device_bytes);
  // Makes room in pinned memory for any slice of the piece that the plan allows.
  void prepare(const Piece& piece, const Plan& plan);
  // Copies the slice's inputs from ordinary to pinned memory.
  void stage(const Request& slice, BackgroundLoops& copies);
  // Queues the slice's copies and kernels.
  void launch();
  // Wipes the secret inputs that were staged, if there are any and the GPU has read them.
  bool try_wipe_inputs(BackgroundLoops& copies);
  // Copies the slice's outputs to ordinary memory, and reports a bad record. If the job has no more slices,
  // it also wipes the secrets. The stream must be idle.
  void deliver(Job& job, BackgroundLoops& copies);
  // Wipes whatever secrets are still in pinned memory.
  void wipe(BackgroundLoops& copies);
  // The channel must be idle.
  void free_staging() { staging_ = {}; }
  // Lets the streams finish after a fault, if they can, and frees the memory, which wipes it.
  void recover() noexcept;

  [[nodiscard]] BackgroundLoops::Ticket ticket() const { return ticket_; }
  [[nodiscard]] DeviceRun& run() { return run_; }
  [[nodiscard]] Stream& stream() { return *stream_; }

 private:
  // The host's work on one column: a copy, and then a wipe of the start of `from`. Either may be empty.
  struct Transfer {
    u8* to = nullptr;
    u8* from = nullptr;
    size_t copied = 0;
    size_t wiped = 0;
    bool uncached = false;
  };

  void grow(Buffer& buffer, Memory memory, size_t size) const;
  void start(const ByColumn<Transfer>& transfers, BackgroundLoops& copies);
  [[nodiscard]] Streams streams() const;
  [[nodiscard]] bool holds_secret_inputs() const;
  [[nodiscard]] u8* staged(size_t column) const { return staging_.data() + staged_.offset[column]; }

  const Target& target_;
  const CopyStreams& copy_streams_;
  std::unique_ptr<Stream> stream_;
  DeviceRun run_;
  Buffer staging_;
  Layout staged_;
  Plan plan_;
  Piece slice_ = {{0, Keygen{}}, {}};
  ByColumn<size_t> secret_bytes_{};  // in pinned memory, and still to be wiped
  BackgroundLoops::Ticket ticket_ = 0;
};

}  // namespace ctrugpu::gpu

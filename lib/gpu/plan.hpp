// How a request is split for a GPU: the route of each column, and the threads, streams and slices.
#pragma once

#include "gpu/device.hpp"
#include "gpu/tuning.hpp"
#include "scheme/request.hpp"

namespace ctrugpu::gpu {

// With four, the link idles while ML-KEM's and NTRU-HPS's longer chains of kernels run.
inline constexpr size_t kCopyingStreams = 8;
// A smaller chunk of a copy does not repay handing it to another thread.
inline constexpr size_t kMinChunkBytes = size_t{32} << 10;
inline constexpr size_t kMaxSlice = size_t{1} << 22;

// Where each column of a request lies.
struct Locations : ByColumn<Location> {
  // Everything in ordinary memory.
  Locations() = default;
  // Throws a usage Error if the request has memory on two GPUs.
  explicit Locations(const Request& request);

  int gpu = -1;              // the GPU that alone can reach a column or the key set, or -1
  bool any_on_host = false;  // whether a column is in ordinary or pinned memory
};

// How a column reaches the kernels: as it lies, by a copy on the stream, or by way of pinned memory first.
enum class Route : u8 { kInPlace, kCopied, kStaged };
using Routes = ByColumn<Route>;

// Records of a request whose columns keep to one route each.
struct Piece {
  Request request;
  Routes routes;
};

// A request is usually one piece. But kernels read whole 16-byte words, so they get a copy of a device column
// that starts or ends inside one. To keep that copy small, a large request has its first or last record cut
// off.
std::vector<Piece> pieces_of(const Request& request, const Locations& locations);

struct Plan {
  Plan() = default;
  // For `count` of the piece's records. `max_threads` and `max_streams` may be 0, for no limit.
  Plan(const Scheme& scheme, const Piece& piece, size_t count, size_t max_threads, size_t max_streams,
       Tuning tuning = {});

  [[nodiscard]] size_t channels() const { return threads * streams; }

  size_t threads = 1;
  size_t streams = 1;     // for each thread
  size_t copiers = 1;     // for each thread, how many fill and empty its pinned memory, itself included
  size_t max_chunks = 1;  // into which they cut a slice
  // Whether public keys are staged with copy_uncached(). Decapsulation's inputs measure slower that way.
  bool uncached_public_keys = false;
  bool stands_by = false;  // whether the copiers wait awake, for kernels that outlast the pool's own spin
  size_t slice = kMaxSlice;
  bool shares_copy_streams = false;  // whether the channels' copies go on the GPU's CopyStreams
  // Kernels write a staged output of up to this size straight to pinned memory, which saves its copy.
  size_t max_direct_bytes = 0;
  size_t computing = 1;  // how many of a thread's streams may run kernels at once
  int sharers = 1;       // as in Stream
  int last_sharers = 1;  // for a thread's last slice, if it has several
  int rivals = 1;        // as in Stream
};

}  // namespace ctrugpu::gpu

#include "gpu/plan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/thread_pool.hpp"
#include "scheme/steps.hpp"

namespace ctrugpu::gpu {
namespace {

// Copying this many records takes about as long as the launches for one.
constexpr size_t kMaxUnalignedCopy = 16384;
constexpr size_t kMaxCopiedSlice = 32768;
// A call that stages more than this is limited by the memory bus, which plain copies of large chunks use
// best. In a shorter one, it matters more how soon and how fast the GPU can read each slice.
constexpr size_t kMaxShortCallBytes = size_t{100} << 20;
constexpr size_t kShortCallChunksPerThread = 16;
constexpr size_t kLongCallChunksPerThread = 2;
// Some kernels store a few bytes at a time, which the link carries slowly. Above this size, that can cost
// more than a copy does.
constexpr size_t kMaxDirectBytes = size_t{64} << 10;
// One thread feeds the GPU while the others stage, unless the caller allows a thread too few streams. More
// feeding threads than this would only queue for the driver's lock.
constexpr size_t kMaxStagingThreads = 4;
// A slice spreads over this share of the multiprocessors at least. Spread wider, each warp would hash for
// fewer records in the same time.
constexpr size_t kMaxSharers = 4;
// Key generation has no inputs to space its slices out. They would all end together, and the link would idle
// until then.
constexpr size_t kMaxKeygensAtOnce = 2;
// Where the kernels are the limit, it matters more that the card stays full.
constexpr size_t kMaxSlowKeygensAtOnce = 4;
// A paced slice keeps to a sixteenth of the card, so that its warps are full.
constexpr int kPacedSharers = 16;
// When slices run together, each inverts on an eighth of the multiprocessors, because two inversions on one
// take twice as long. The device does not place blocks evenly, so even two slices need so small a share.
constexpr int kRivals = 8;
// Leaves room for the alignment of columns, and for a key that all records share.
constexpr size_t kMaxStagedBytes = kMaxKeptPinnedBytes - (size_t{16} << 10);

// The bytes of one record that take the route `from` or a later one.
size_t bytes_by_route(const Piece& piece, Route from) {
  const Columns columns = piece.request.columns();
  size_t bytes = 0;
  for (size_t i = 0; i < columns.size(); i++) bytes += piece.routes[i] >= from ? columns[i].stride : 0;
  return bytes;
}

// Small slices cost more launches, and large ones leave the link idle while the last one's kernels run. The
// best size is the square root of the count, times a factor that grows with the kernels' length.
size_t copied_slice(const Scheme& scheme, const Request& request, size_t count, size_t min_slice) {
  const double factor = makes_keys(scheme, request)                 ? 64
                        : request.operation() == Operation::kDecaps ? 32
                                                                    : 16;
  const auto size = static_cast<size_t>(factor * std::sqrt(static_cast<double>(count)));
  return std::clamp(size, min_slice, kMaxCopiedSlice);
}

}  // namespace

Locations::Locations(const Request& request) : gpu(request.table() != nullptr ? request.table()->gpu : -1) {
  const Columns columns = request.columns();
  for (size_t i = 0; i < columns.size() && request.count != 0; i++) {
    if (columns[i].size == 0) continue;
    const Location& found = (*this)[i] = locate({columns[i].data, columns[i].extent(request.count)});
    any_on_host |= found.memory <= Memory::kPinned;
    if (found.gpu < 0) continue;
    if (gpu >= 0 && found.gpu != gpu) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("one call has memory on GPUs {} and {}; keep its buffers and key set on one",
                              gpu, found.gpu));
    }
    gpu = found.gpu;
  }
}

std::vector<Piece> pieces_of(const Request& request, const Locations& locations) {
  const Columns columns = request.columns();
  const auto unaligned = [&](size_t column, size_t offset) {
    const bool by_words = column != Columns::kSlots && column != Columns::kStatuses;
    return by_words && locations[column].memory >= Memory::kDevice &&
           reinterpret_cast<std::uintptr_t>(columns[column].data + offset) % 16 != 0;
  };
  std::vector<Piece> pieces;
  const auto add = [&](size_t start, size_t end) {
    if (start == end) return;
    Piece& piece = pieces.emplace_back(Piece{request.slice(start, end - start), {}});
    for (size_t i = 0; i < columns.size(); i++) {
      if (columns[i].size == 0) continue;
      const bool whole = columns[i].shared();
      const bool overreads =
          ((whole || start == 0) && unaligned(i, 0)) ||
          ((whole || end == request.count) && unaligned(i, columns[i].extent(request.count)));
      if (overreads || locations[i].memory == Memory::kPinned) piece.routes[i] = Route::kCopied;
      if (locations[i].memory == Memory::kPageable) piece.routes[i] = Route::kStaged;
    }
  };
  size_t start = 0;
  size_t end = request.count;
  for (size_t i = 0; i < columns.size() && request.count > kMaxUnalignedCopy; i++) {
    if (columns[i].shared()) continue;
    if (unaligned(i, 0)) start = 1;
    if (unaligned(i, columns[i].extent(request.count))) end = request.count - 1;
  }
  add(0, start);
  add(start, end);
  add(end, request.count);
  return pieces;
}

Plan::Plan(const Scheme& scheme, const Piece& piece, size_t count, size_t max_threads, size_t max_streams,
           Tuning tuning) {
  const auto unless_given = [](size_t given, size_t best) { return given != 0 ? given : best; };
  const size_t staged = bytes_by_route(piece, Route::kStaged);
  const size_t copied = bytes_by_route(piece, Route::kCopied);
  const size_t max_slice = staged != 0 ? std::min(kMaxStagedBytes / staged, kMaxSlice) : kMaxSlice;
  slice = copied != 0 ? std::min(copied_slice(scheme, piece.request, count, tuning.min_slice), max_slice)
                      : max_slice;

  threads = unless_given(max_threads, 1);
  const std::optional<Operation> operation = piece.request.operation();
  const bool stages = 8 * staged > copied;
  if (stages) {
    copiers = unless_given(max_threads, memory_threads());
    const size_t for_all_streams = ceil_div(kCopyingStreams, unless_given(max_streams, kCopyingStreams));
    threads = std::min({copiers, for_all_streams, kMaxStagingThreads, ceil_div(count, slice)});
  }
  streams = unless_given(max_streams, copied == 0 ? 1 : std::max<size_t>(2, kCopyingStreams / threads));
  if (channels() == 1) slice = max_slice;  // nothing could overlap
  if (copied == 0 || max_streams != 0) slice = std::min(slice, ceil_div(count, channels()));
  slice = ceil_div(count, ceil_div(count, slice));

  const size_t slices = ceil_div(count, slice);
  threads = std::min(threads, slices);
  streams = std::min(streams, ceil_div(slices, threads));

  copiers = std::clamp<size_t>(ceil_div(slice * staged, kMinChunkBytes), 1, copiers);
  const bool is_short = count * staged <= kMaxShortCallBytes;
  max_chunks = copiers * (is_short ? kShortCallChunksPerThread : kLongCallChunksPerThread);
  uncached_public_keys = is_short;
  stands_by = operation == Operation::kKeygen || (operation == Operation::kEncaps && tuning.long_encaps);

  // Shared streams help only when a key is copied for each record. With keys from a key set, they measure no
  // faster, and slow encapsulation by 3%.
  const auto travels = [&](size_t column) {
    return piece.routes[column] != Route::kInPlace && piece.request.columns()[column].stride != 0;
  };
  shares_copy_streams =
      threads == 1 && streams > 1 && (travels(Columns::kPublicKeys) || travels(Columns::kSecretKeys));
  max_direct_bytes = slices == 1 ? kMaxDirectBytes : 0;

  computing = streams;
  rivals = channels() > 1 ? kRivals : 1;
  sharers = last_sharers = static_cast<int>(std::clamp<size_t>(channels() / 2, 1, kMaxSharers));
  if (!shares_copy_streams || max_streams != 0) return;
  if (operation == Operation::kKeygen) {
    // Staged slices are too small to fill the card two or four at a time. Those that are not paced spread
    // over all of it, since the link idles until the first one ends.
    const bool paced = !stages && streams > kMaxSlowKeygensAtOnce;
    if (paced) computing = tuning.slow_keygen ? kMaxSlowKeygensAtOnce : kMaxKeygensAtOnce;
    sharers = last_sharers = paced ? kPacedSharers : 1;
  } else if (operation == Operation::kDecaps) {
    last_sharers = 1;  // the link idles during the last slice's kernels
  } else if (tuning.large_blocks && !stages) {
    // If each of two slices spread over the whole card, the second would wait for the first one's blocks.
    sharers = last_sharers = std::max(sharers, 2);
  }
}

}  // namespace ctrugpu::gpu

#include "gpu/channel.hpp"

#include <cstring>
#include <utility>

#include "gpu/uncached_copy.hpp"

namespace ctrugpu::gpu {
namespace {

// One thread copies this much in about the time that it takes to share the work out.
constexpr size_t kMaxUnsharedBytes = size_t{384} << 10;

}  // namespace

Channel::Channel(const Target& target, const CopyStreams& copy_streams)
    : target_(target), copy_streams_(copy_streams), stream_(target.device.make_stream()), run_(target) {}

void Channel::grow(Buffer& buffer, Memory memory, size_t size) const {
  if (buffer.size() >= size) return;
  buffer = {};
  buffer = target_.device.allocate(memory, size);
}

void Channel::reserve(size_t device_bytes) {
  grow(run_.memory, Memory::kDevice, device_bytes);
}

void Channel::prepare(const Piece& piece, const Plan& plan) {
  slice_ = piece;
  plan_ = plan;
  staged_ = Layout(piece, plan.slice, Route::kStaged);
  grow(staging_, Memory::kPinned, staged_.total());
}

// Each chunk takes the same share of every column, and wipes it while it is still in the core's cache.
void Channel::start(const ByColumn<Transfer>& transfers, BackgroundLoops& copies) {
  size_t bytes = 0;
  for (const Transfer& transfer : transfers) bytes += std::max(transfer.copied, transfer.wiped);
  const size_t chunks =
      bytes <= kMaxUnsharedBytes ? 1 : std::min(ceil_div(bytes, kMinChunkBytes), plan_.max_chunks);
  const auto run_chunk = [transfers, chunks](size_t chunk) {
    for (const auto& [to, from, copied, wiped, uncached] : transfers) {
      const size_t begin = std::max(copied, wiped) * chunk / chunks;
      const size_t end = std::max(copied, wiped) * (chunk + 1) / chunks;
      if (begin < copied && uncached) copy_uncached(to + begin, from + begin, std::min(end, copied) - begin);
      if (begin < copied && !uncached) std::memcpy(to + begin, from + begin, std::min(end, copied) - begin);
      if (begin < wiped) ctrugpu::wipe(from + begin, std::min(end, wiped) - begin);
    }
  };
  if (chunks == 1) run_chunk(0);
  if (chunks > 1) copies.start(chunks, run_chunk);
  ticket_ = chunks > 1 ? copies.ticket() : 0;
}

void Channel::stage(const Request& slice, BackgroundLoops& copies) {
  slice_.request = slice;
  const Columns columns = slice.columns();
  ByColumn<Transfer> transfers;
  for (size_t i = 0; i < columns.size(); i++) {
    if (staged_.bytes(i) == 0) continue;
    const size_t bytes = columns[i].extent(slice.count);
    if (Columns::is_secret(i)) secret_bytes_[i] = std::max(secret_bytes_[i], bytes);
    const bool uncached = i == Columns::kPublicKeys && plan_.uncached_public_keys;
    if (!columns.written[i]) transfers[i] = {staged(i), columns[i].data, bytes, 0, uncached};
  }
  start(transfers, copies);
}

void Channel::launch() {
  Piece reachable = slice_;
  Columns columns = slice_.request.columns();
  for (size_t i = 0; i < columns.size(); i++) {
    if (staged_.bytes(i) == 0) continue;
    columns[i].data = staged(i);
    if (columns.written[i] && staged_.bytes(i) <= plan_.max_direct_bytes)
      reachable.routes[i] = Route::kInPlace;
  }
  reachable.request.set_columns(columns);
  run_.enqueue(streams(), reachable);
}

Streams Channel::streams() const {
  if (!plan_.shares_copy_streams) return Streams(*stream_);
  return {*copy_streams_.upload, *stream_, *copy_streams_.download};
}

bool Channel::holds_secret_inputs() const {
  const Columns columns = slice_.request.columns();
  for (size_t i = 0; i < columns.size(); i++) {
    if (secret_bytes_[i] != 0 && !columns.written[i]) return true;
  }
  return false;
}

bool Channel::try_wipe_inputs(BackgroundLoops& copies) {
  if (!holds_secret_inputs() || !run_.has_uploaded()) return false;
  const Columns columns = slice_.request.columns();
  ByColumn<Transfer> transfers;
  for (size_t i = 0; i < columns.size(); i++) {
    if (!columns.written[i]) transfers[i] = {.from = staged(i), .wiped = std::exchange(secret_bytes_[i], 0)};
  }
  start(transfers, copies);
  return true;
}

void Channel::deliver(Job& job, BackgroundLoops& copies) {
  if (const Failure failure = run_.outcome(*stream_))
    job.report({slice_.request.first + failure.record, failure.status});
  const Columns columns = slice_.request.columns();
  ByColumn<Transfer> transfers;
  for (size_t i = 0; i < columns.size(); i++) {
    if (staged_.bytes(i) == 0) continue;
    transfers[i] = {columns[i].data, staged(i),
                    columns.written[i] ? columns[i].extent(slice_.request.count) : 0,
                    job.is_taken() ? std::exchange(secret_bytes_[i], 0) : 0};
  }
  start(transfers, copies);
}

void Channel::wipe(BackgroundLoops& copies) {
  ByColumn<Transfer> transfers;
  for (size_t i = 0; i < transfers.size(); i++)
    transfers[i] = {.from = staged(i), .wiped = std::exchange(secret_bytes_[i], 0)};
  start(transfers, copies);
}

void Channel::recover() noexcept {
  try {
    streams().upload.wait();
    streams().download.wait();
    run_.reset(*stream_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first fault is the one to report
  }
  run_.memory = {};
  staging_ = {};
  secret_bytes_ = {};
}

}  // namespace ctrugpu::gpu

#include "gpu/channel.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "base/thread_pool.hpp"

namespace ctrugpu::gpu {
namespace {

// A smaller chunk does not repay handing it to another thread.
constexpr size_t kMinChunkBytes = size_t{64} << 10;
// More and smaller chunks would even out the threads better, but each would be copied more slowly.
constexpr size_t kChunksPerThread = 2;

}  // namespace

// Calls work(column, start, size) on the bytes that `extents` counts in each column.
void Channel::in_chunks(const Extents& extents,
                        const std::function<void(size_t, size_t, size_t)>& work) const {
  const size_t bytes = std::accumulate(extents.begin(), extents.end(), size_t{0});
  const size_t chunks = std::min(ceil_div(bytes, kMinChunkBytes), kChunksPerThread * copiers_);
  const auto share = [&](size_t chunk) {
    for (size_t i = 0; i < extents.size(); i++) {
      const size_t start = extents[i] * chunk / chunks;
      if (extents[i] != 0) work(i, start, extents[i] * (chunk + 1) / chunks - start);
    }
  };
  in_parallel(chunks, share, copiers_);
}

Channel::Channel(const Target& target)
    : target_(target),
      stream_(target.device.make_stream()),
      computed_(target.device.make_fence()),
      run_(target) {}

void Channel::prepare(const Piece& piece, size_t count, size_t copiers) {
  const auto grow = [&](Buffer& buffer, Memory memory, size_t size) {
    if (buffer.size() >= size) return;
    buffer = {};
    buffer = target_.device.allocate(memory, size);
  };
  slice_ = piece;
  staged_ = Layout(piece, count, Route::kStaged);
  copiers_ = copiers;
  grow(run_.memory, Memory::kDevice, DeviceRun::memory_needed(target_, piece, count));
  grow(staging_, Memory::kPinned, staged_.total());
}

Channel::Extents Channel::staged_extents(bool written) const {
  const Columns columns = slice_.request.columns();
  Extents extents{};
  for (size_t i = 0; i < extents.size(); i++)
    extents[i] =
        staged_.bytes(i) != 0 && columns.written[i] == written ? columns[i].extent(slice_.request.count) : 0;
  return extents;
}

void Channel::start(const Request& slice, Pacing pacing) {
  slice_.request = slice;
  busy_ = used_ = true;
  Columns columns = slice.columns();
  in_chunks(staged_extents(false), [&](size_t i, size_t start, size_t size) {
    std::memcpy(staged(i) + start, columns[i].data + start, size);
  });
  for (size_t i = 0; i < columns.size(); i++) {
    if (staged_.bytes(i) != 0) columns[i].data = staged(i);
  }
  Piece reachable = slice_;
  reachable.request.set_columns(columns);
  run_.enqueue(*stream_, reachable, pacing);
}

void Channel::finish(Job& job, Clock::time_point spin_until) {
  if (!std::exchange(busy_, false)) return;
  while (!stream_->is_idle()) {
    if (Clock::now() >= spin_until) stream_->sleep();
  }
  const Columns columns = slice_.request.columns();
  in_chunks(staged_extents(true), [&](size_t i, size_t start, size_t size) {
    std::memcpy(columns[i].data + start, staged(i) + start, size);
  });
  if (const Failure failure = run_.outcome(*stream_))
    job.report({slice_.request.first + failure.record, failure.status});
}

void Channel::wipe_staging() {
  if (!std::exchange(used_, false)) return;
  Extents secrets{};
  for (size_t i = 0; i < secrets.size(); i++) secrets[i] = Columns::is_secret(i) ? staged_.bytes(i) : 0;
  in_chunks(secrets, [&](size_t i, size_t start, size_t size) { wipe(staged(i) + start, size); });
}

void Channel::recover() noexcept {
  try {
    run_.reset(*stream_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first fault is the one to report
  }
  run_.memory = {};
  staging_ = {};
  busy_ = used_ = false;
}

}  // namespace ctrugpu::gpu

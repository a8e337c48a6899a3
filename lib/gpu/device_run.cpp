#include "gpu/device_run.hpp"

#include <utility>

#include "scheme/steps.hpp"

namespace ctrugpu::gpu {
namespace {

constexpr size_t kAlignment = 256;

size_t key_buffer_bytes(const Target& target, const Request& request, size_t count) {
  return round_up(KeyBuffer(target.scheme, request).bytes(count), kAlignment);
}

}  // namespace

// The master seed goes to the kernels in device memory: their arguments could not be wiped, and reads of
// pinned memory take turns, at 50 ns each.
struct DeviceRun::Mailbox {
  u8 master_seed[kMasterSeedBytes];
  u32 any_invalid;
  u32 first_invalid;
  u8 shared_key_status;

  static Mailbox& in(const Buffer& buffer) { return *reinterpret_cast<Mailbox*>(buffer.data()); }
};

Layout::Layout(const Piece& piece, size_t count, Route from) {
  const Columns columns = piece.request.columns();
  for (size_t i = 0; i < columns.size(); i++)
    offset[i + 1] =
        offset[i] + (piece.routes[i] >= from ? round_up(columns[i].extent(count), kAlignment) : 0);
}

// The copied columns come first, then the key buffer, and then the kernels' scratch memory.
size_t DeviceRun::memory_needed(const Target& target, const Piece& piece, size_t count) {
  const std::optional<Operation> operation = piece.request.operation();
  size_t scratch = operation ? target.program.scratch_bytes(*operation, count) : 0;
  if (expands_keys(target.scheme, piece.request))
    scratch = std::max(scratch, target.program.scratch_bytes(Operation::kKeygen, count));
  return Layout(piece, count, Route::kCopied).total() + key_buffer_bytes(target, piece.request, count) +
         scratch;
}

DeviceRun::DeviceRun(const Target& target)
    : target_(target),
      pinned_(target.device.allocate(Memory::kPinned, sizeof(Mailbox))),
      on_device_(target.device.allocate(Memory::kDevice, sizeof(Mailbox))),
      fences_(target.device) {
  Mailbox::in(pinned_) = {};
}

void DeviceRun::enqueue(const Streams& streams, const Piece& slice) {
  Stream& stream = streams.compute;
  const size_t count = slice.request.count;
  Request on_device = slice.request;
  u8* seed = Mailbox::in(on_device_).master_seed;
  if (on_device.master_seed != nullptr) {
    stream.copy(seed, on_device.master_seed, kMasterSeedBytes);
    on_device.master_seed = seed;
  }

  const Layout layout(slice, count, Route::kCopied);
  const Columns given = slice.request.columns();
  Columns copies = given;
  bool marks_uploads = false;
  for (size_t i = 0; i < copies.size(); i++) {
    if (layout.bytes(i) == 0) continue;
    copies[i].data = memory.data() + layout.offset[i];
    if (given.written[i]) continue;
    streams.upload.copy(copies[i].data, given[i].data, given[i].extent(count));
    marks_uploads |= streams.are_separate() || (slice.routes[i] == Route::kStaged && Columns::is_secret(i));
  }
  if (marks_uploads) streams.upload.set(*fences_.uploaded);
  on_device.set_columns(copies);

  SliceStreams ordered(streams, fences_, marks_uploads);
  if (layout.bytes(Columns::kSeeds) != 0 || expands_keys(target_.scheme, on_device)) ordered.await_uploads();
  u8* key_buffer = memory.data() + layout.total();
  launch(stream, ordered, on_device, key_buffer);
  ordered.end_kernels();
  for (size_t i = 0; i < copies.size(); i++) {
    if (layout.bytes(i) != 0 && given.written[i])
      ordered.download(given[i].data, copies[i].data, given[i].extent(count), Columns::is_secret(i));
  }

  const auto wipe_copies = [&](bool written) {
    for (size_t i = 0; i < copies.size(); i++) {
      if (layout.bytes(i) != 0 && Columns::is_secret(i) && given.written[i] == written)
        stream.fill(copies[i].data, 0, layout.bytes(i));
    }
  };
  if (on_device.master_seed != nullptr) stream.fill(seed, 0, kMasterSeedBytes);
  if (const size_t size = KeyBuffer(target_.scheme, on_device).secret_bytes(count))
    stream.fill(key_buffer, 0, size);
  wipe_copies(/*written=*/false);
  ordered.await_downloads();
  wipe_copies(/*written=*/true);
  // Querying a stream flushes its launches. Without that, this slice would not start while the thread waits
  // for another stream.
  if (!target_.device.info().holds_launches_back) return;
  if (streams.are_separate()) {
    std::ignore = streams.upload.is_idle();
    std::ignore = streams.download.is_idle();
  }
  std::ignore = stream.is_idle();
}

void DeviceRun::launch(Stream& stream, kernels::Launcher& launcher, const Request& slice, u8* key_buffer) {
  Mailbox& device = Mailbox::in(on_device_);
  kernels::KeyReport report = {&device.first_invalid, &Mailbox::in(pinned_).any_invalid, slice.statuses.data,
                               slice.statuses.data};
  if (slice.statuses.size != 0 && slice.has_one_key()) {
    report.key_statuses = &device.shared_key_status;
    stream.fill(report.key_statuses, 0, 1);
  }
  if (!std::exchange(report_is_clear_, true)) stream.fill(report.first_invalid, 0xff, sizeof(u32));
  if (slice.statuses.size != 0) stream.fill(report.statuses, 0, slice.count);
  u8* scratch = key_buffer + key_buffer_bytes(target_, slice, slice.count);

  const Steps steps(target_.scheme, slice, key_buffer);
  if (steps.fetch) target_.key_program.fetch(launcher, *steps.fetch, report);
  if (steps.expand) target_.program.enqueue(launcher, {*steps.expand, scratch, report});
  if (steps.kem) target_.program.enqueue(launcher, {*steps.kem, scratch, report});
  if (steps.store) target_.key_program.store(launcher, *steps.store);
  if (slice.statuses.size != 0) target_.key_program.settle(launcher, slice.count, steps.outputs, report);
}

Failure DeviceRun::outcome(Stream& stream) {
  Mailbox& host = Mailbox::in(pinned_);
  if (std::exchange(host.any_invalid, 0) == 0) return kNoFailure;
  report_is_clear_ = false;
  stream.copy(&host.first_invalid, &Mailbox::in(on_device_).first_invalid, sizeof(u32));
  stream.wait();
  return Failure::of(host.first_invalid);
}

void DeviceRun::reset(Stream& stream) {
  report_is_clear_ = false;
  stream.fill(on_device_.data(), 0, sizeof(Mailbox));
  stream.wait();
  Mailbox::in(pinned_) = {};
}

}  // namespace ctrugpu::gpu

#include "gpu/device_run.hpp"

#include <utility>

namespace ctrugpu::gpu {
namespace {

constexpr size_t kAlignment = 256;

size_t key_room_bytes(const Target& target, const Call& call, size_t count) {
  return round_up(Steps::room_bytes(target.scheme, call, count), kAlignment);
}

}  // namespace

// A kernel's arguments could not be wiped, and reads of pinned memory take turns at 50 ns each. So the master
// seed travels here.
struct DeviceRun::Mailbox {
  u8 master_seed[kMasterSeedBytes];
  u32 any_invalid;
  u32 first_invalid;
  u8 shared_key_status;

  static Mailbox& in(const Buffer& buffer) { return *reinterpret_cast<Mailbox*>(buffer.data()); }
};

Layout::Layout(const Call& call, size_t count, const Routes& routes, Route least) {
  const Call::Columns columns = call.columns();
  for (size_t i = 0; i < columns.size(); i++) {
    offset[i + 1] = offset[i] + (routes[i] >= least ? round_up(columns[i].extent(count), kAlignment) : 0);
  }
}

size_t DeviceRun::memory_needed(const Target& target, const Call& call, size_t count, const Routes& routes) {
  size_t scratch = target.program.scratch_bytes(call.operation, count);
  if (call.work == Call::Work::kFromSeeds) {
    scratch = std::max(scratch, target.program.scratch_bytes(Operation::kKeygen, count));
  }
  return Layout(call, count, routes, Route::kCopied).total() + key_room_bytes(target, call, count) + scratch;
}

DeviceRun::DeviceRun(const Target& target)
    : target_(target),
      pinned_(target.device.allocate(Memory::kPinned, sizeof(Mailbox))),
      on_device_(target.device.allocate(Memory::kDevice, sizeof(Mailbox))) {
  Mailbox::in(pinned_) = {};
}

void DeviceRun::enqueue(Stream& stream, const Call& call, const Routes& routes, Pacing pacing) {
  const bool computes = call.work != Call::Work::kCopiesOnly;
  Call on_device = call;
  u8* seed = Mailbox::in(on_device_).master_seed;
  if (computes && call.master_seed != nullptr) {
    stream.copy(seed, call.master_seed, kMasterSeedBytes);
    on_device.master_seed = seed;
  }

  const Layout layout(call, call.count, routes, Route::kCopied);
  const Call::Columns given = call.columns();
  Call::Columns placed = given;
  for (size_t i = 0; i < placed.size(); i++) {
    if (layout.bytes(i) == 0) continue;
    placed[i].data = memory.data() + layout.offset[i];
    if (i < Call::kOutputs) stream.copy(placed[i].data, given[i].data, given[i].extent(call.count));
  }
  on_device.set_columns(placed);
  u8* room = memory.data() + layout.total();
  if (pacing.follow != nullptr) stream.follow(*pacing.follow);
  if (computes) launch(stream, on_device, room);
  if (pacing.set != nullptr) stream.set(*pacing.set);
  for (size_t i = Call::kOutputs; i < placed.size(); i++) {
    if (layout.bytes(i) != 0) stream.copy(given[i].data, placed[i].data, given[i].extent(call.count));
  }

  if (!computes) return;
  if (on_device.master_seed == seed) stream.fill(seed, 0, kMasterSeedBytes);
  for (size_t i = 0; i < placed.size(); i++) {
    if (layout.bytes(i) != 0 && call.is_secret(i)) stream.fill(placed[i].data, 0, layout.bytes(i));
  }
  if (call.needs_key_room() && call.operation != Operation::kEncaps)
    stream.fill(room, 0, key_room_bytes(target_, call, call.count));
}

void DeviceRun::launch(Stream& stream, const Call& call, u8* room) {
  Mailbox& device = Mailbox::in(on_device_);
  kernels::KeyReport report = {&device.first_invalid, &Mailbox::in(pinned_).any_invalid, call.statuses.data,
                               call.statuses.data};
  if (call.statuses.size != 0 && call.has_one_key()) {
    report.key_statuses = &device.shared_key_status;
    stream.fill(report.key_statuses, 0, 1);
  }
  if (!std::exchange(report_is_clear_, true)) stream.fill(report.first_invalid, 0xff, sizeof(u32));
  if (call.statuses.size != 0) stream.fill(report.statuses, 0, call.count);
  u8* scratch = room + key_room_bytes(target_, call, call.count);

  const Steps steps(target_.scheme, call, room);
  if (steps.fetch) target_.key_program.fetch(stream, *steps.fetch, report);
  if (steps.expand) target_.program.enqueue(stream, {*steps.expand, scratch, report});
  if (steps.kem) target_.program.enqueue(stream, {*steps.kem, scratch, report});
  if (steps.store) target_.key_program.store(stream, *steps.store);
  if (call.statuses.size != 0) target_.key_program.settle(stream, call, report);
}

std::optional<Failure> DeviceRun::outcome(Stream& stream) {
  Mailbox& host = Mailbox::in(pinned_);
  if (std::exchange(host.any_invalid, 0) == 0) return std::nullopt;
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

#include "engine/key_set.hpp"

#include <fmt/format.h>

#include <limits>

namespace ctrugpu {

KeySet::KeySet(Dispatcher& dispatcher, size_t slots) {
  constexpr size_t kMaxSlots = std::numeric_limits<u32>::max();  // which leaves one number for no slot
  if (slots > kMaxSlots)
    throw Error(ErrorKind::kUsage, fmt::format("expected at most {} slots, found {}", kMaxSlots, slots));
  const Scheme& scheme = dispatcher.scheme();
  const size_t public_row = round_up(scheme.public_key_bytes, 16);
  const size_t secret_row = round_up(scheme.expanded_key_bytes, 16);
  const size_t key_bytes = slots * (public_row + secret_row);

  dispatcher.place(Dispatcher::Need::kGpuIfAny, [&](Engine& engine) {
    const gpu::Device* device = engine.device();
    table_.gpu = device != nullptr ? device->info().index : -1;
    if (device == nullptr) {
      memory_ = Buffer(key_bytes + slots);
      std::fill_n(memory_.data() + key_bytes, slots, KeyTable::kNothing);
      return;
    }
    memory_ = device->allocate(gpu::Memory::kDevice, key_bytes + slots);
    const auto stream = device->make_stream();
    stream->fill(memory_.data() + key_bytes, KeyTable::kNothing, slots);
    stream->wait();
  });
  table_.slots = slots;
  table_.public_keys = {memory_.data(), scheme.public_key_bytes, public_row};
  table_.secret_keys = {table_.public_keys[slots], scheme.expanded_key_bytes, secret_row};
  table_.holds = memory_.data() + key_bytes;
}

}  // namespace ctrugpu

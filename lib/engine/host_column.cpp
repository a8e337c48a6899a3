#include "engine/host_column.hpp"

#include <cstring>

namespace ctrugpu {

HostColumn::HostColumn(Dispatcher& dispatcher, InputColumn column, size_t count)
    : original_(writable(column).data), column_(writable(column)) {
  dispatcher.wait_for_queue();
  if (dispatcher.is_starting() || gpu::locate({column.data, column.extent(count)}).gpu < 0) return;
  device_ = &dispatcher.device();
  copy_ = Buffer(column.extent(count));
  column_.data = copy_.data();
  transfer(false);
}

// It goes through pinned memory of our own, since nothing would wipe the driver's.
void HostColumn::transfer(bool to_device) const {
  if (device_ == nullptr) return;
  const Buffer pinned =
      device_->allocate(gpu::Memory::kPinned, std::min(copy_.size(), gpu::kMaxKeptPinnedBytes));
  const auto stream = device_->make_stream();
  for (size_t at = 0; at < copy_.size(); at += pinned.size()) {
    const size_t size = std::min(pinned.size(), copy_.size() - at);
    if (to_device) std::memcpy(pinned.data(), copy_.data() + at, size);
    stream->copy(to_device ? original_ + at : pinned.data(), to_device ? pinned.data() : original_ + at,
                 size);
    stream->wait();
    if (!to_device) std::memcpy(copy_.data() + at, pinned.data(), size);
  }
}

}  // namespace ctrugpu

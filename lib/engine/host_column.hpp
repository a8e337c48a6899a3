#pragma once

#include "engine/dispatcher.hpp"

namespace ctrugpu {

// A caller's column as the CPU can reach it, once the queued requests have run: the column itself, or a copy
// if it is on a GPU.
class HostColumn {
 public:
  HostColumn(Dispatcher& dispatcher, InputColumn column, size_t count);

  [[nodiscard]] OutputColumn column() const { return column_; }
  void write_back() const { transfer(true); }

 private:
  void transfer(bool to_device) const;

  u8* original_;
  OutputColumn column_;
  const gpu::Device* device_ = nullptr;
  Buffer copy_;
};

}  // namespace ctrugpu

// Keys that stay where the back end computes.
#pragma once

#include "engine/dispatcher.hpp"

namespace ctrugpu {

// No queued request may still use a set when it is destroyed.
class KeySet {
 public:
  // The slots start empty.
  KeySet(Dispatcher& dispatcher, size_t slots);

  [[nodiscard]] const KeyTable& table() const { return table_; }

 private:
  Buffer memory_;
  KeyTable table_;
};

}  // namespace ctrugpu

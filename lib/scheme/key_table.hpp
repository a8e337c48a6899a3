// The slots of a key set, and the copying of keys into and out of them, for the CPU and the GPU alike.
#pragma once

#include "scheme/batch.hpp"

namespace ctrugpu {

struct KeyTable {
  enum Holds : u8 { kNothing, kPublicKey, kKeyPair };

  size_t slots = 0;
  int gpu = -1;  // whose memory it is in, or -1 for the host's
  u8* holds =
      nullptr;  // one a slot; null if the table is only a caller's column, which is written and never read
  Column<u8> public_keys = {};
  Column<u8> secret_keys = {};  // expanded
};

// The slot that a record names, in 4 bytes at any alignment. Without `slots`, record i has slot `first` + i.
CTRUGPU_INLINE u64 slot_of(const Column<const u8>& slots, u64 first, size_t record) {
  if (slots.size == 0) return first + record;
  const u8* bytes = slots[record];
  return bytes[0] | u32{bytes[1]} << 8 | u32{bytes[2]} << 16 | u32{bytes[3]} << 24;
}

// Moves keys between a table and two columns, either of which may be absent. Where the destination has
// shorter records than the source, it gets the start of each. copy(to, from, size) writes zeros if `from` is
// null.
struct KeyMove {
  KeyTable table;
  Column<const u8> slots;
  u64 first;
  size_t count;
  Column<u8> public_keys;
  Column<u8> secret_keys;

  // Returns false, and gives zeros for the keys, if the slot does not have them.
  template <class Copy>
  [[nodiscard]] CTRUGPU_INLINE bool fetch(size_t record, Copy copy) const {
    const u64 slot = slot_of(slots, first, record);
    const bool found =
        slot < table.slots &&
        table.holds[slot] >= (secret_keys.size != 0 ? KeyTable::kKeyPair : KeyTable::kPublicKey);
    copy(public_keys[record], found ? table.public_keys[slot] : nullptr, public_keys.size);
    copy(secret_keys[record], found ? table.secret_keys[slot] : nullptr, secret_keys.size);
    return found;
  }

  // Skips a slot that is out of range.
  template <class Copy>
  CTRUGPU_INLINE void store(size_t record, Copy copy) const {
    const u64 slot = slot_of(slots, first, record);
    if (slot >= table.slots) return;
    copy(table.public_keys[slot], public_keys[record], table.public_keys.size);
    copy(table.secret_keys[slot], secret_keys[record], table.secret_keys.size);
    if (table.holds != nullptr)
      table.holds[slot] = static_cast<u8>(int{public_keys.size != 0} + int{secret_keys.size != 0});
  }
};

}  // namespace ctrugpu

// A call: a batch, with where its keys come from and go to, and what becomes of a bad record.
#pragma once

#include <optional>

#include "scheme/batch.hpp"

namespace ctrugpu {

// Resident keys, in host or device memory.
struct KeyTable {
  enum Holds : u8 { kNothing, kPublicKey, kKeyPair };

  size_t slots = 0;
  int device = -1;  // or the host
  u8* holds = nullptr;
  Column<u8> public_keys;
  Column<u8> secret_keys;
};

// Moves keys between a table and columns, either of which may be absent. copy(to, from, size) writes zeros if
// `from` is null.
struct KeyMove {
  KeyTable table;
  Column<const u8> slots;  // of 4 bytes each; if absent, record i has slot `first` + i
  u64 first;
  size_t count;
  Column<u8> public_keys;
  Column<u8> secret_keys;

  // False, with zeros for the keys, unless the slot has them.
  template <class Copy>
  [[nodiscard]] CTRUGPU_INLINE bool fetch(size_t record, Copy copy) const {
    const u64 slot = slot_of(record);
    const bool found =
        slot < table.slots &&
        table.holds[slot] >= (secret_keys.size != 0 ? KeyTable::kKeyPair : KeyTable::kPublicKey);
    copy(public_keys[record], found ? table.public_keys[slot] : nullptr, public_keys.size);
    copy(secret_keys[record], found ? table.secret_keys[slot] : nullptr, secret_keys.size);
    return found;
  }

  // Passes over a slot that is out of range.
  template <class Copy>
  CTRUGPU_INLINE void store(size_t record, Copy copy) const {
    const u64 slot = slot_of(record);
    if (slot >= table.slots) return;
    copy(table.public_keys[slot], public_keys[record], table.public_keys.size);
    copy(table.secret_keys[slot], secret_keys[record], table.secret_keys.size);
    table.holds[slot] = static_cast<u8>(int{public_keys.size != 0} + int{secret_keys.size != 0});
  }

  [[nodiscard]] CTRUGPU_INLINE u64 slot_of(size_t record) const {
    if (slots.size == 0) return first + record;
    const u8* bytes = slots[record];
    return bytes[0] | u32{bytes[1]} << 8 | u32{bytes[2]} << 16 | u32{bytes[3]} << 24;
  }
};

template <class Byte>
Column<u8> writable(const Column<Byte>& column) {
  return {const_cast<u8*>(column.data), column.size, column.stride};
}

struct Call : Batch {
  enum class Work : u8 {
    kKem,         // with a table, keygen stores its pairs there, and the others fetch their keys
    kFromSeeds,   // decaps, whose `keys` are the seeds of its keys
    kStore,       // `inputs` (public keys) and `keys` (secret ones) into the table
    kFetch,       // from the table into `outputs` (public keys) and `secrets`
    kCopiesOnly,  // on a GPU, the copies of kKem and no kernel: that measures the link
  };
  enum ColumnIndex : u8 { kKeys, kInputs, kSlots, kOutputs, kSecrets, kStatuses, kColumns };
  using Columns = std::array<Column<u8>, kColumns>;

  Call() = default;
  Call(const Batch& batch) : Batch(batch) {}  // NOLINT(google-explicit-constructor)

  Work work = Work::kKem;
  const KeyTable* table = nullptr;
  Column<const u8> slots;
  // If present, it gets a Status a record, and a bad one only has its outputs zeroed.
  Column<u8> statuses;

  [[nodiscard]] Call slice(size_t start, size_t length) const;
  // Those from kOutputs on are written.
  [[nodiscard]] Columns columns() const;
  void set_columns(const Columns& columns);
  [[nodiscard]] bool is_secret(size_t column) const;

  // Whether keys pass through memory of the back end's own, on their way from or to a table, or from seeds.
  [[nodiscard]] bool needs_key_room() const {
    return work == Work::kFromSeeds || (work == Work::kKem && table != nullptr);
  }
  [[nodiscard]] bool has_one_key() const {
    return table != nullptr ? slots.size != 0 && slots.shared() : keys.size != 0 && keys.shared();
  }
};

// What a back end does for a call, in this order.
struct Steps {
  // Bytes of `room` for so many records, where the call needs any.
  static size_t room_bytes(const Scheme& scheme, const Call& call, size_t count);

  // `room` is aligned to 16 bytes, and the caller wipes it.
  Steps(const Scheme& scheme, const Call& call, u8* room);

  std::optional<KeyMove> fetch;
  std::optional<Batch> expand;  // key generation from the seeds
  std::optional<Batch> kem;
  std::optional<KeyMove> store;
};

}  // namespace ctrugpu

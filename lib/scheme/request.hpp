// A request: what a caller wants done to some records. It has been checked, and its type says what it is.
#pragma once

#include <optional>
#include <variant>

#include "scheme/key_table.hpp"

namespace ctrugpu {

using InputColumn = Column<const u8>;
using OutputColumn = Column<u8>;

// Records of `size` bytes, back to back.
template <class Byte>
Column<Byte> rows_in(Byte* data, size_t size) {
  return {data, size, size};
}

// For code that treats inputs and outputs alike. It must still not write to an input.
inline OutputColumn writable(InputColumn column) {
  return {const_cast<u8*>(column.data), column.size, column.stride};
}

// The kinds of request. Absent `seeds` are drawn fresh, and absent `slots` give record i the slot i. For
// encaps and decaps, one key, seed of a key or slot may serve every record.

struct Keygen {
  InputColumn seeds;
  OutputColumn public_keys, secret_keys;
};

struct Encaps {
  InputColumn public_keys, seeds;
  OutputColumn ciphertexts, shared_secrets;
};

struct Decaps {
  InputColumn secret_keys, ciphertexts;
  OutputColumn shared_secrets;
};

struct DecapsFromSeeds {
  InputColumn seeds, ciphertexts;
  OutputColumn shared_secrets;
};

struct KeygenIntoSet {
  const KeyTable* table;
  InputColumn slots, seeds;
  OutputColumn public_keys;
};

struct EncapsFromSet {
  const KeyTable* table;
  InputColumn slots, seeds;
  OutputColumn ciphertexts, shared_secrets;
};

struct DecapsFromSet {
  const KeyTable* table;
  InputColumn slots, ciphertexts;
  OutputColumn shared_secrets;
};

// Stores keys without checking them. With no keys, it empties the slots.
struct StoreKeys {
  const KeyTable* table;
  InputColumn slots, public_keys = {}, secret_keys = {};
};

struct ExportKeys {
  const KeyTable* table;
  InputColumn slots;
  OutputColumn public_keys, secret_keys;
};

// The columns of a request of any kind, for code that only moves them. Those that its kind lacks are absent.
struct Columns : std::array<Column<u8>, 7> {
  enum Index : u8 { kPublicKeys, kSecretKeys, kSeeds, kCiphertexts, kSharedSecrets, kSlots, kStatuses };

  static constexpr bool is_secret(size_t i) { return i == kSecretKeys || i == kSeeds || i == kSharedSecrets; }

  std::array<bool, 7> written{};
};

// One value for each of a request's columns.
template <class T>
using ByColumn = std::array<T, Columns::kStatuses + 1>;

struct Request {
  using Kind = std::variant<Keygen, Encaps, Decaps, DecapsFromSeeds, KeygenIntoSet, EncapsFromSet,
                            DecapsFromSet, StoreKeys, ExportKeys>;

  Request(size_t records, const Kind& of_kind, OutputColumn status_bytes = {})
      : count(records), kind(of_kind), statuses(status_bytes) {}
  // A batch is the simplest request: one whose keys are all in its columns.
  Request(const Batch& batch);  // NOLINT(google-explicit-constructor)

  size_t count;
  Kind kind;
  // If present, it gets a status_byte() a record, and a bad record only has its own outputs zeroed.
  OutputColumn statuses;
  u64 first = 0;                    // as in Batch
  const u8* master_seed = nullptr;  // as in Batch. The engine draws one if the request needs it

  [[nodiscard]] Request slice(size_t start, size_t length) const;
  [[nodiscard]] Columns columns() const;
  void set_columns(const Columns& columns);

  // None for a request that only moves keys.
  [[nodiscard]] std::optional<Operation> operation() const;
  // Null if it uses no key set.
  [[nodiscard]] const KeyTable* table() const;
  [[nodiscard]] bool writes_slots() const;
  // Whether one key serves every record.
  [[nodiscard]] bool has_one_key() const;
  [[nodiscard]] bool needs_fresh_seeds() const;
};

}  // namespace ctrugpu

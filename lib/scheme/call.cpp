#include "scheme/call.hpp"

namespace ctrugpu {
namespace {

// Aligned rows move in the widest loads.
Column<u8> rows_of(size_t size, u8* room) {
  return {room, size, round_up(size, 16)};
}

}  // namespace

Call Call::slice(size_t start, size_t length) const {
  Call part = *this;
  static_cast<Batch&>(part) = Batch::slice(start, length);
  part.slots.data = slots[start];
  part.statuses.data = statuses[start];
  return part;
}

Call::Columns Call::columns() const {
  return {writable(keys), writable(inputs), writable(slots), outputs, secrets, statuses};
}

void Call::set_columns(const Columns& columns) {
  keys = read_only(columns[kKeys]);
  inputs = read_only(columns[kInputs]);
  slots = read_only(columns[kSlots]);
  outputs = columns[kOutputs];
  secrets = columns[kSecrets];
  statuses = columns[kStatuses];
}

bool Call::is_secret(size_t column) const {
  return column == kSecrets ||
         column == (operation == Operation::kDecaps || work == Work::kStore ? kKeys : kInputs);
}

size_t Steps::room_bytes(const Scheme& scheme, const Call& call, size_t count) {
  if (!call.needs_key_room()) return 0;
  const bool encaps = call.operation == Operation::kEncaps;
  const size_t public_bytes = encaps || call.work == Call::Work::kFromSeeds ? scheme.public_key_bytes : 0;
  return (call.has_one_key() ? 1 : count) *
         (round_up(public_bytes, 16) + round_up(encaps ? 0 : scheme.secret_key_bytes, 16));
}

Steps::Steps(const Scheme& scheme, const Call& call, u8* room) {
  const size_t keys = call.has_one_key() ? 1 : call.count;
  const auto move = [&](const Column<u8>& public_keys, const Column<u8>& secret_keys) {
    return KeyMove{*call.table, call.slots, call.first, keys, public_keys, secret_keys};
  };
  if (call.work == Call::Work::kStore) store = move(writable(call.inputs), writable(call.keys));
  if (call.work == Call::Work::kFetch) fetch = move(call.outputs, call.secrets);
  if (call.work != Call::Work::kKem && call.work != Call::Work::kFromSeeds) return;
  kem = call;
  if (!call.needs_key_room()) return;

  const bool encaps = call.operation == Operation::kEncaps;
  const Column<u8> rows = rows_of(encaps ? scheme.public_key_bytes : scheme.secret_key_bytes, room);
  if (call.operation == Operation::kKeygen) {
    kem->secrets = rows;
    store = move(call.outputs, rows);
    return;
  }
  kem->keys = {rows.data, rows.size, call.has_one_key() ? 0 : rows.stride};
  if (call.table != nullptr) {
    fetch = encaps ? move(rows, {}) : move({}, rows);
  } else {
    const Column<const u8> seeds = {call.keys.data, scheme.key_seed_bytes, scheme.key_seed_bytes};
    expand =
        Batch{Operation::kKeygen, keys, 0, {}, seeds, rows_of(scheme.public_key_bytes, rows[keys]), rows};
  }
}

}  // namespace ctrugpu

#include "scheme/request.hpp"

namespace ctrugpu {
namespace {

// Calls visit(index, column) on each column that the request has. Every kind uses the same names for them.
template <class AnyRequest, class Visit>
void for_each_column(AnyRequest& request, Visit visit) {
  const auto visit_kind = [&](auto& kind) {
    if constexpr (requires { kind.public_keys; }) visit(Columns::kPublicKeys, kind.public_keys);
    if constexpr (requires { kind.secret_keys; }) visit(Columns::kSecretKeys, kind.secret_keys);
    if constexpr (requires { kind.seeds; }) visit(Columns::kSeeds, kind.seeds);
    if constexpr (requires { kind.ciphertexts; }) visit(Columns::kCiphertexts, kind.ciphertexts);
    if constexpr (requires { kind.shared_secrets; }) visit(Columns::kSharedSecrets, kind.shared_secrets);
    if constexpr (requires { kind.slots; }) visit(Columns::kSlots, kind.slots);
  };
  std::visit(visit_kind, request.kind);
  visit(Columns::kStatuses, request.statuses);
}

Request::Kind kind_of(const Batch& batch) {
  if (batch.operation == Operation::kKeygen) return Keygen{batch.inputs, batch.outputs, batch.secrets};
  if (batch.operation == Operation::kEncaps)
    return Encaps{batch.keys, batch.inputs, batch.outputs, batch.secrets};
  return Decaps{batch.keys, batch.inputs, batch.secrets};
}

template <class... Kinds>
bool is_any_of(const Request::Kind& kind) {
  return (std::holds_alternative<Kinds>(kind) || ...);
}

}  // namespace

Request::Request(const Batch& batch)
    : count(batch.count), kind(kind_of(batch)), first(batch.first), master_seed(batch.master_seed) {}

Request Request::slice(size_t start, size_t length) const {
  Request part = *this;
  part.count = length;
  part.first += start;
  for_each_column(part, [&](size_t /*index*/, auto& column) { column.data = column[start]; });
  return part;
}

Columns Request::columns() const {
  Columns all;
  for_each_column(*this, [&]<class Byte>(size_t index, const Column<Byte>& column) {
    all[index] = writable(column);
    all.written[index] = !std::is_const_v<Byte>;
  });
  return all;
}

void Request::set_columns(const Columns& columns) {
  for_each_column(*this, [&](size_t index, auto& column) { column = columns[index]; });
}

std::optional<Operation> Request::operation() const {
  if (is_any_of<Keygen, KeygenIntoSet>(kind)) return Operation::kKeygen;
  if (is_any_of<Encaps, EncapsFromSet>(kind)) return Operation::kEncaps;
  if (is_any_of<Decaps, DecapsFromSeeds, DecapsFromSet>(kind)) return Operation::kDecaps;
  return std::nullopt;
}

const KeyTable* Request::table() const {
  const auto table_of = [](const auto& each) -> const KeyTable* {
    if constexpr (requires { each.table; }) return each.table;
    return nullptr;
  };
  return std::visit(table_of, kind);
}

bool Request::writes_slots() const {
  return is_any_of<KeygenIntoSet, StoreKeys>(kind);
}

// A shared column is always the one that gives the keys.
bool Request::has_one_key() const {
  bool shared = false;
  for_each_column(
      *this, [&](size_t /*index*/, const auto& column) { shared |= column.size != 0 && column.shared(); });
  return shared;
}

bool Request::needs_fresh_seeds() const {
  return master_seed == nullptr && is_any_of<Keygen, KeygenIntoSet, Encaps, EncapsFromSet>(kind) &&
         columns()[Columns::kSeeds].size == 0;
}

}  // namespace ctrugpu

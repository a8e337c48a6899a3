#include "scheme/steps.hpp"

namespace ctrugpu {
namespace {

// Aligned rows can be copied with the widest loads.
size_t row_bytes(size_t size) {
  return round_up(size, 16);
}

// Fills in the steps, with one overload for each kind of request.
class StepWriter {
 public:
  StepWriter(const Scheme& scheme, const Request& slice, const KeyBuffer& sizes, u8* key_buffer, Steps& steps)
      : scheme_(scheme),
        slice_(slice),
        steps_(steps),
        keys_(sizes.one_key ? 1 : slice.count),
        one_key_(sizes.one_key),
        secret_rows_{key_buffer, sizes.secret_key_bytes, row_bytes(sizes.secret_key_bytes)},
        public_rows_{secret_rows_[keys_], sizes.public_key_bytes, row_bytes(sizes.public_key_bytes)} {}

  void operator()(const Keygen& kind) {
    if (!scheme_.secret_key_is_seed()) return keygen(kind.seeds, kind.public_keys, kind.secret_keys);
    keygen(kind.seeds, kind.public_keys, secret_rows_);
    steps_.store = write_seeds(kind.secret_keys);
  }

  void operator()(const Encaps& kind) { encaps(kind.public_keys, kind); }

  void operator()(const Decaps& kind) {
    decaps(scheme_.secret_key_is_seed() ? expand(kind.secret_keys) : kind.secret_keys, kind);
  }

  void operator()(const DecapsFromSeeds& kind) { decaps(expand(kind.seeds), kind); }

  void operator()(const KeygenIntoSet& kind) {
    keygen(kind.seeds, kind.public_keys, secret_rows_);
    steps_.store = move(kind, kind.public_keys, secret_rows_);
  }

  void operator()(const EncapsFromSet& kind) {
    steps_.fetch = move(kind, public_rows_, {});
    encaps(as_keys(public_rows_), kind);
  }

  void operator()(const DecapsFromSet& kind) {
    steps_.fetch = move(kind, {}, secret_rows_);
    decaps(as_keys(secret_rows_), kind);
  }

  void operator()(const StoreKeys& kind) {
    const InputColumn secret_keys =
        expands_keys(scheme_, slice_) ? expand(kind.secret_keys) : kind.secret_keys;
    steps_.store = move(kind, writable(kind.public_keys), writable(secret_keys));
  }

  void operator()(const ExportKeys& kind) {
    steps_.fetch = move(kind, kind.public_keys, kind.secret_keys);
    steps_.outputs = {kind.public_keys, kind.secret_keys};
  }

 private:
  void kem(Operation operation, InputColumn keys, InputColumn inputs, OutputColumn outputs,
           OutputColumn secrets) {
    steps_.kem = {operation, slice_.count, slice_.first, keys, inputs, outputs, secrets, slice_.master_seed};
    steps_.outputs = {outputs, secrets};
  }

  void keygen(InputColumn seeds, OutputColumn public_keys, OutputColumn secret_keys) {
    kem(Operation::kKeygen, {}, seeds, public_keys, secret_keys);
  }

  void encaps(InputColumn keys, const auto& kind) {
    kem(Operation::kEncaps, keys, kind.seeds, kind.ciphertexts, kind.shared_secrets);
  }

  void decaps(InputColumn keys, const auto& kind) {
    kem(Operation::kDecaps, keys, kind.ciphertexts, {}, kind.shared_secrets);
  }

  // Returns the secret keys that the seeds will have given.
  InputColumn expand(InputColumn seeds) {
    steps_.expand = {Operation::kKeygen, keys_,       0, {}, {seeds.data, seeds.size, seeds.size},
                     public_rows_,       secret_rows_};
    return as_keys(secret_rows_);
  }

  // Gives the caller the seed with which each expanded key starts, by treating its column as a table of short
  // keys.
  [[nodiscard]] KeyMove write_seeds(OutputColumn to) const {
    return {.table = {.slots = keys_, .secret_keys = to},
            .slots = {},
            .first = 0,
            .count = keys_,
            .public_keys = {},
            .secret_keys = secret_rows_};
  }

  [[nodiscard]] InputColumn as_keys(OutputColumn rows) const {
    return {rows.data, rows.size, one_key_ ? 0 : rows.stride};
  }

  [[nodiscard]] KeyMove move(const auto& kind, OutputColumn public_keys, OutputColumn secret_keys) const {
    return {*kind.table, kind.slots, slice_.first, keys_, public_keys, secret_keys};
  }

  const Scheme& scheme_;
  const Request& slice_;
  Steps& steps_;
  size_t keys_;
  bool one_key_;
  OutputColumn secret_rows_;
  OutputColumn public_rows_;
};

}  // namespace

bool expands_keys(const Scheme& scheme, const Request& request) {
  if (std::holds_alternative<DecapsFromSeeds>(request.kind)) return true;
  if (!scheme.secret_key_is_seed()) return false;
  const Columns columns = request.columns();
  return columns[Columns::kSecretKeys].size != 0 && !columns.written[Columns::kSecretKeys];
}

bool makes_keys(const Scheme& scheme, const Request& request) {
  return request.operation() == Operation::kKeygen || expands_keys(scheme, request);
}

KeyBuffer::KeyBuffer(const Scheme& scheme, const Request& request) : one_key(request.has_one_key()) {
  const auto is = [&]<class Kind>(Kind /*tag*/) { return std::holds_alternative<Kind>(request.kind); };
  const bool expands = expands_keys(scheme, request);
  if (expands || is(EncapsFromSet{})) public_key_bytes = scheme.public_key_bytes;
  if (expands || is(KeygenIntoSet{}) || is(DecapsFromSet{}) || (is(Keygen{}) && scheme.secret_key_is_seed()))
    secret_key_bytes = scheme.expanded_key_bytes;
}

size_t KeyBuffer::bytes(size_t count) const {
  return secret_bytes(count) + (one_key ? 1 : count) * row_bytes(public_key_bytes);
}

size_t KeyBuffer::secret_bytes(size_t count) const {
  return (one_key ? 1 : count) * row_bytes(secret_key_bytes);
}

Steps::Steps(const Scheme& scheme, const Request& slice, u8* key_buffer) {
  std::visit(StepWriter(scheme, slice, KeyBuffer(scheme, slice), key_buffer, *this), slice.kind);
}

}  // namespace ctrugpu

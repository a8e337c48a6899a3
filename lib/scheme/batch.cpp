#include "scheme/batch.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/random.hpp"

namespace ctrugpu {
namespace {

template <class Byte>
Column<Byte> column(std::span<Byte> bytes, size_t size, size_t count, std::string_view what) {
  if (bytes.size() != size * count) {
    throw Error(ErrorKind::kUsage, fmt::format("expected {} bytes of {} ({} of {} bytes), found {}",
                                               size * count, what, count, size, bytes.size()));
  }
  return {bytes.data(), size, size};
}

Column<const u8> key_column(Bytes bytes, size_t size, size_t count, std::string_view what) {
  if (bytes.size() == size) return {bytes.data(), size, 0};
  return column(bytes, size, count, what);
}

Batch start_batch(Operation operation, MutableBytes secrets, size_t size, std::string_view what) {
  Batch batch;
  batch.operation = operation;
  batch.count = secrets.size() / size;
  batch.secrets = column(secrets, size, batch.count, what);
  return batch;
}

void set_seeds(Batch& batch, Seeds seeds, size_t size) {
  batch.master_seed = seeds.master();
  if (batch.master_seed == nullptr) batch.inputs = column(seeds.records(), size, batch.count, "seeds");
}

}  // namespace

Batch Batch::slice(size_t start, size_t length) const {
  Batch part = *this;
  part.count = length;
  part.first += start;
  part.keys.data = keys[start];
  part.inputs.data = inputs[start];
  part.outputs.data = outputs[start];
  part.secrets.data = secrets[start];
  return part;
}

MasterSeed::MasterSeed() {
  fill_random(bytes_);
}

Batch keygen_batch(const Scheme& scheme, Seeds seeds, MutableBytes public_keys, MutableBytes secret_keys) {
  Batch batch = start_batch(Operation::kKeygen, secret_keys, scheme.secret_key_bytes, "secret keys");
  batch.outputs = column(public_keys, scheme.public_key_bytes, batch.count, "public keys");
  set_seeds(batch, seeds, scheme.key_seed_bytes);
  return batch;
}

Batch encaps_batch(const Scheme& scheme, Bytes public_keys, Seeds seeds, MutableBytes ciphertexts,
                   MutableBytes shared_secrets) {
  Batch batch = start_batch(Operation::kEncaps, shared_secrets, scheme.shared_secret_bytes, "shared secrets");
  batch.keys = key_column(public_keys, scheme.public_key_bytes, batch.count, "public keys");
  batch.outputs = column(ciphertexts, scheme.ciphertext_bytes, batch.count, "ciphertexts");
  set_seeds(batch, seeds, scheme.encaps_seed_bytes);
  return batch;
}

Batch decaps_batch(const Scheme& scheme, Bytes secret_keys, Bytes ciphertexts, MutableBytes shared_secrets) {
  Batch batch = start_batch(Operation::kDecaps, shared_secrets, scheme.shared_secret_bytes, "shared secrets");
  batch.keys = key_column(secret_keys, scheme.secret_key_bytes, batch.count, "secret keys");
  batch.inputs = column(ciphertexts, scheme.ciphertext_bytes, batch.count, "ciphertexts");
  return batch;
}

}  // namespace ctrugpu

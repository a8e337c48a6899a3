// Room for whole round trips, for code that makes its own data: self-tests and measurements.
#pragma once

#include <functional>

#include "scheme/batch.hpp"

namespace ctrugpu {

struct Records {
  using Allocate = std::function<Buffer(size_t)>;

  // `keys` is 1 or `count`.
  Records(
      const Scheme& of, size_t keys, size_t count,
      const Allocate& allocate = [](size_t size) { return Buffer(size); })
      : scheme(of),
        public_keys(allocate(keys * of.public_key_bytes)),
        secret_keys(allocate(keys * of.secret_key_bytes)),
        ciphertexts(allocate(count * of.ciphertext_bytes)),
        sent(allocate(count * of.shared_secret_bytes)),
        received(allocate(count * of.shared_secret_bytes)) {}

  // Each operation reads what the one before it wrote. Decaps ignores the seeds.
  [[nodiscard]] Batch batch(Operation operation, Seeds seeds) const {
    if (operation == Operation::kKeygen) {
      return keygen_batch(scheme, seeds, public_keys.bytes(), secret_keys.bytes());
    }
    if (operation == Operation::kEncaps) {
      return encaps_batch(scheme, public_keys.bytes(), seeds, ciphertexts.bytes(), sent.bytes());
    }
    return decaps_batch(scheme, secret_keys.bytes(), ciphertexts.bytes(), received.bytes());
  }

  const Scheme& scheme;
  Buffer public_keys;
  Buffer secret_keys;
  Buffer ciphertexts;
  Buffer sent;      // shared secrets from encaps
  Buffer received;  // and from decaps
};

}  // namespace ctrugpu

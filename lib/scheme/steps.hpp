// How a slice of a request becomes batches for a back end. The CPU and the GPU run the same steps.
#pragma once

#include "scheme/request.hpp"

namespace ctrugpu {

// Whether the request's secret keys come as seeds, so that it starts with a key generation.
bool expands_keys(const Scheme& scheme, const Request& request);

// Whether it generates keys, either as its result or from their seeds.
bool makes_keys(const Scheme& scheme, const Request& request);

// Keys that come from a key set or from seeds, or go to a key set, pass through a buffer of the back end's.
struct KeyBuffer {
  KeyBuffer(const Scheme& scheme, const Request& request);

  // Enough for any slice of up to `count` records. It is 0 if the keys are used where they lie.
  [[nodiscard]] size_t bytes(size_t count) const;
  // The part of that which holds secret keys. It comes first.
  [[nodiscard]] size_t secret_bytes(size_t count) const;

  size_t public_key_bytes = 0;  // 0 if it holds none
  size_t secret_key_bytes = 0;
  bool one_key;
};

// The steps that are present run in this order.
struct Steps {
  // `key_buffer` is aligned to 16 bytes, and the caller wipes it.
  Steps(const Scheme& scheme, const Request& slice, u8* key_buffer);

  std::optional<KeyMove> fetch;
  std::optional<Batch> expand;
  std::optional<Batch> kem;
  std::optional<KeyMove> store;
  // What a bad record has zeroed afterwards, if the request has statuses.
  std::array<OutputColumn, 2> outputs{};
};

}  // namespace ctrugpu

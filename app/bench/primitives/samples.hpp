// Random operands, and what the plain schoolbook method makes of them. It shares no arithmetic with a back
// end.
#pragma once

#include <vector>

#include "app/bench/primitives/operations.hpp"

namespace ctrugpu::primitives {

struct Wanted {
  size_t count;
  bool shared_key;

  [[nodiscard]] bool has_own_key(size_t record) const { return record == 0 || !shared_key; }
};

// The columns of a Call.
struct Samples {
  std::vector<u8> keys;
  std::vector<u8> inputs;
  std::vector<u8> outputs;
};

struct RingShape {
  Ring ring;
  int n;
  i64 q;
};

// The second record, if there is one, has the largest operands that the ranges allow.
Samples product_samples(Wanted wanted, RingShape shape, int max_small);

// NTRUEncrypt records under real key pairs. Every ciphertext is known to decrypt.
Samples ntru_samples(Wanted wanted, bool product_form, bool decrypt);

// A side x side matrix times `vectors` of them, within a MatrixProduct<padded_vectors>.
Samples matrix_samples(Wanted wanted, int side, int vectors, int padded_vectors);

// Each step's part of a product, from evaluations at the roots and the schoolbook product.
Samples transform_samples(Wanted wanted, RingShape shape, int value_bytes, Step step);

}  // namespace ctrugpu::primitives

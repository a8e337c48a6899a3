// What one of ML-KEM's kernels leaves for the next, in device memory.
#pragma once

#include "kernels/ml_kem/matrix.cuh"

namespace ctrugpu::kernels::ml_kem {

using Seed = LaneBytes<kSeedBytes>;

// Each of the next two structs is wiped by the last kernel that reads it.
template <class P>
struct alignas(32) KeygenSecrets {
  NoiseBits<P::kEta1> s_then_e[2 * P::kK];
};

template <class P>
struct alignas(32) EncryptionSecrets {
  NoiseBits<P::kEta1> y[P::kK];
  NoiseBits<P::kEta2> errors[P::kK + 1];
  Seed message;
  Seed accepted;  // decapsulation returns this secret or the next
  Seed rejected;
};

// The key that all records of a batch share. All of it is public.
template <class P>
struct alignas(256) ExpandedKey {
  Seed hash;
  Matrix<P::kK> transposed_a;
};

template <class P>
struct Scratch {
  static size_t bytes(Operation operation, size_t count) {
    return sizeof(ExpandedKey<P>) + count * (operation == Operation::kKeygen ? sizeof(KeygenSecrets<P>)
                                                                             : sizeof(EncryptionSecrets<P>));
  }
  static CTRUGPU_DEVICE ExpandedKey<P>& key(const Task& task) {
    return *view_as<ExpandedKey<P>>(task.scratch);
  }
  template <class Secrets>
  static CTRUGPU_DEVICE Secrets* secrets(const Task& task) {
    return view_as<Secrets>(task.scratch + sizeof(ExpandedKey<P>));
  }
};

// A record's encapsulation key, which a decapsulation key contains.
template <class P>
CTRUGPU_DEVICE const u8* public_key_of(const Batch& batch, size_t record) {
  return batch.keys[record] + (batch.operation == Operation::kDecaps ? P::kPublicKeyOffset : 0);
}

}  // namespace ctrugpu::kernels::ml_kem

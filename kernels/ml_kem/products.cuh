// The steps of ML-KEM that multiply by the matrix, each by half a warp. turns.cuh makes kernels of them.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/ml_kem/turns.cuh"

namespace ctrugpu::kernels::ml_kem {

// Sets multiplier j to transform(j). The results are shifted along the array, so that the code holds only one
// copy of the transform and takes less of the instruction cache.
template <int kK, class Transform>
CTRUGPU_DEVICE void set_all(Multiplier (&vector)[kK], Transform transform) {
  Piece pieces[kK] = {};
  CTRUGPU_NO_UNROLL
  for (int j = 0; j < kK; j++) {
    CTRUGPU_UNROLL
    for (int i = 1; i < kK; i++) pieces[i - 1] = pieces[i];
    pieces[kK - 1] = transform(j);
  }
  CTRUGPU_UNROLL
  for (int j = 0; j < kK; j++) vector[j].set(pieces[j]);
}

// The rest of algorithm 13.
template <class P>
struct MultiplyKeys {
  static constexpr const char* kName = "ML-KEM keygen products";
  static constexpr const char* kPipelineName = "ML-KEM keygen products, pipelined";
  static constexpr bool kTransposed = false;
  using Secrets = KeygenSecrets<P>;

  static CTRUGPU_DEVICE const u8* public_key(const Batch& batch, size_t record) {
    return batch.outputs[record];
  }

  template <class AddRowTimes>
  static CTRUGPU_DEVICE void run(const WarpTask& task, const Turn& turn, const Secrets& secrets,
                                 AddRowTimes add_row_times) {
    const Batch& batch = task.batch;
    u8* public_key = piece_of<12>(batch.outputs[turn.record]);
    u8* secret_key = piece_of<12>(batch.secrets[turn.record]);
    Multiplier s[P::kK];
    set_all(s, [&](int j) {
      const Piece transform = secrets.s_then_e[j].transform(turn.transposer);
      if (turn.writes) store_bytes(secret_key + j * kPolynomialBytes, encode<12>(transform));
      return transform;
    });
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < P::kK; i++) {
      Piece t = secrets.s_then_e[P::kK + i].transform(turn.transposer);
      add_row_times(i, s, t);
      if (!turn.writes) continue;
      const auto bytes = encode<12>(t);
      store_bytes(public_key + i * kPolynomialBytes, bytes);
      store_bytes(secret_key + P::kPublicKeyOffset + i * kPolynomialBytes, bytes);
    }
  }
};

// The rest of algorithm 14. Encapsulation stores the ciphertext. Decapsulation compares it with the given
// one, and selects the shared secret or the rejection secret.
template <class P>
struct Encrypt {
  static constexpr const char* kName = "ML-KEM encryption";
  static constexpr const char* kPipelineName = "ML-KEM encryption, pipelined";
  static constexpr bool kTransposed = true;
  using Secrets = EncryptionSecrets<P>;

  static CTRUGPU_DEVICE const u8* public_key(const Batch& batch, size_t record) {
    return public_key_of<P>(batch, record);
  }

  template <class AddRowTimes>
  static CTRUGPU_DEVICE void run(const WarpTask& task, const Turn& turn, const Secrets& secrets,
                                 AddRowTimes add_row_times) {
    const Batch& batch = task.batch;
    const bool decaps = batch.operation == Operation::kDecaps;
    const u8* public_key = public_key_of<P>(batch, turn.record);
    if (!batch.keys.shared()) prefetch(public_key + (P::kVectorBytes - 1) / (kSide - 1) * lane_in_half());
    if (decaps)
      prefetch(batch.inputs[turn.record] + (P::kCiphertextBytes - 1) / (kSide - 1) * lane_in_half());

    u32 differences = 0;
    const auto emit = [&]<int kBytes>(int offset, const LaneBytes<kBytes>& bytes) {
      offset += kBytes * lane_in_half();
      if (decaps) {
        differences |= difference(bytes, load_bytes<kBytes>(batch.inputs[turn.record] + offset));
      } else if (turn.writes) {
        store_bytes(batch.outputs[turn.record] + offset, bytes);
      }
    };

    Multiplier y[P::kK];
    set_all(y, [&](int j) { return secrets.y[j].transform(turn.transposer); });
    CTRUGPU_NO_UNROLL
    for (int i = 0; i <= P::kK; i++) {  // u, then v
      Piece sum{};
      if (i < P::kK) {
        add_row_times(i, y, sum);
      } else if (add_t_times(public_key, y, sum) >= kQ && !decaps) {  // the modulus check of section 7.2
        task.report_invalid_key(turn.record);
      }
      inverse(sum, turn.transposer);
      secrets.errors[i].add_to(sum);
      if (i < P::kK) {
        emit(i * P::kUBytes, encode<P::kDu>(sum));
      } else {
        const u32 bits = two_bytes_of(secrets.message);
        CTRUGPU_UNROLL
        for (int j = 0; j < kSide; j++) sum.at[j] += static_cast<i32>(bits >> j & 1) * ((kQ + 1) / 2);
        emit(P::kK * P::kUBytes, encode<P::kDv>(sum));
      }
    }

    if (!decaps) return;
    const u32 reject = mask_if_nonzero(vote(differences != 0) >> (lane_id() & kSide) & 0xffff);
    const u32 answer = select(reject, two_bytes_of(secrets.rejected), two_bytes_of(secrets.accepted));
    if (turn.writes) store_bytes(piece_of<1>(batch.secrets[turn.record]), PieceBytes<1>{{answer}});
  }

 private:
  // Gives the largest of this lane's coefficients of t.
  static CTRUGPU_DEVICE i32 add_t_times(const u8* public_key, const Multiplier (&y)[P::kK], Piece& sum) {
    i32 largest = 0;
    CTRUGPU_UNROLL
    for (int j = 0; j < P::kK; j++) {
      const Piece t = decode<12>(public_key + j * kPolynomialBytes);
      y[j].add_product(t, sum);
      CTRUGPU_UNROLL
      for (const i32 value : t.at) largest = maximum(largest, value);
    }
    return largest;
  }

  static CTRUGPU_DEVICE u32 two_bytes_of(const Seed& seed) { return view_as<u16>(&seed)[lane_in_half()]; }
};

}  // namespace ctrugpu::kernels::ml_kem

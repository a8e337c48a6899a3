// NTRU-HPS's encapsulation and decapsulation. A lane hashes for one record, and the warp does the ring work
// of its records in turn.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/ntru_hps/product.cuh"
#include "kernels/warp/early_hashes.cuh"

namespace ctrugpu::kernels::ntru_hps {

// r and m, packed.
template <class P>
struct alignas(16) Message {
  u8 bytes[2 * P::kTernaryBytes];

  CTRUGPU_DEVICE void pack(const Small<P>& r, const Small<P>& m) {
    pack_ternary<P>(r, bytes);
    pack_ternary<P>(m, bytes + P::kTernaryBytes);
  }

  [[nodiscard]] CTRUGPU_DEVICE LaneBytes<P::kSharedSecretBytes> shared_secret(
      Hashing hashing = Hashing::kAlone) const {
    LaneSponge<kSha3_256> sponge = {hashing};
    sponge.finish_with<0, sizeof bytes>(bytes);
    return sponge.template output<P::kSharedSecretBytes>();
  }
};

template <class P>
struct EncapsSecrets {
  static constexpr ColumnUse kColumnUse = {.reads_inputs = false, .writes_public_outputs = false};

  Coins<P> coins;
  Message<P> message;

  static CTRUGPU_DEVICE void hash(const Batch& batch, size_t record, u8* scratch, Hashing hashing) {
    view_as<EncapsSecrets>(scratch)[record].coins.draw(seed_of<P::kEncapsSeedBytes>(batch, record), hashing);
  }
};

// The hash that ends an encapsulation. It also wipes the message.
template <class P>
struct SecretOfMessage {
  static constexpr ColumnUse kColumnUse = {.reads_inputs = false, .writes_public_outputs = false};

  static CTRUGPU_DEVICE void hash(const Batch& batch, size_t record, u8* scratch, Hashing hashing) {
    Message<P>& message = view_as<EncapsSecrets<P>>(scratch)[record].message;
    store_bytes(batch.secrets[record], message.shared_secret(hashing));
    if (hashing != Hashing::kAlone) sync_warp();
    message = {};
  }
};

template <class P, Cores kCores>
struct Encaps : RecordKernel<P> {
  static constexpr const char* kName = "NTRU-HPS encaps";

  using Argument = AfterHashes;
  using Secrets = EncapsSecrets<P>;
  using Hashes = EarlyHashes<Secrets>;
  using LastHashes = EarlyHashes<SecretOfMessage<P>>;
  struct Shared {
    Small<P> r;
    Small<P> m;
    Large<P> h;
    Large<P> rh;
    Product<P, kCores> product;
    LargeWriter<P> writer;
  };

  // In a small batch, the last hash has a kernel of its own too, so that the ring work can spread over every
  // warp that fits.
  static void enqueue(Launcher& launcher, const Task& whole) {
    if (Hashes::template enqueue_before<Encaps>(launcher, whole, launcher.resident_blocks(kKernel<Encaps>)))
      LastHashes::try_launch(launcher, whole);
  }

  static CTRUGPU_DEVICE void run(Shared& shared, const Argument& argument) {
    const WarpTask& task = argument.task;
    const Batch& batch = task.batch;
    const int count = task.count();
    const size_t own = task.first() + lane_id();
    Secrets* secrets = view_as<Secrets>(task.scratch) + task.first();
    if (!argument.hashed && lane_id() < count) Secrets::hash(batch, own, task.scratch, Hashing::kAlone);
    sync_warp();

    CTRUGPU_NO_UNROLL
    for (int i = 0; i < count; i++) {
      const size_t record = task.first() + i;
      if (i + 1 < count) prefetch_record<P::kCoinBytes>(view_as<u8>(&secrets[i + 1].coins));
      prefetch_record<P::kPublicKeyBytes>(batch.keys[record]);
      secrets[i].coins.sample_iid(shared.r);
      secrets[i].coins.sample_fixed_weight(shared.m);
      if (i == 0 || !batch.keys.shared()) {
        unpack_with_zero_sum<P>(batch.keys[record], shared.h);
        if (is_blank<P>(shared.h)) task.report_invalid_key(record);
      }
      shared.product.template multiply<2>(shared.r, shared.h, shared.rh);
      wipe_objects(&secrets[i].coins, 1);
      secrets[i].message.pack(shared.r, shared.m);
      shared.writer.write(batch.outputs[record], [&](int j) { return shared.rh.at[j] + shared.m.at[j]; });
    }

    if (!argument.hashed && lane_id() < count)
      SecretOfMessage<P>::hash(batch, own, task.scratch, Hashing::kAlone);
  }
};

template <class P, Cores kCores>
struct Decaps : RecordKernel<P> {
  static constexpr const char* kName = "NTRU-HPS decaps";

  using Secrets = Message<P>;
  struct Shared {
    Small<P> f;
    Small<P> f_inverse;
    Large<P> h_inverse;
    Large<P> c;
    Large<P> work;
    Small<P> m;
    Small<P> low;  // the low byte of c - m, and later r
    Small<P> high;
    Product<P, kCores> product;
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const WarpTask& task) {
    const Batch& batch = task.batch;
    const int count = task.count();
    Secrets* messages = view_as<Secrets>(task.scratch) + task.first();
    u32 own_faults = 0;
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < count; i++) {
      const size_t record = task.first() + i;
      if (i + 1 < count) {
        prefetch_record<P::kSecretKeyBytes>(batch.keys[record + 1]);
        prefetch_record<P::kCiphertextBytes>(batch.inputs[record + 1]);
      }
      const bool is_new_key = i == 0 || !batch.keys.shared();
      if (is_new_key) {
        unpack_ternary<P>(batch.keys[record], shared.f);
        unpack_ternary<P>(batch.keys[record] + P::kInverseOfFOffset, shared.f_inverse);
        unpack_large<P>(batch.keys[record] + P::kInverseOfHOffset, shared.h_inverse);
      }
      const u32 faults = decrypt(shared, batch.inputs[record]);
      // Checked any earlier, the key's loads would have to end before the ciphertext's could start.
      if (is_new_key && is_blank<P>(shared.h_inverse)) task.report_invalid_key(record);
      if (lane_id() == i) own_faults = faults;
      messages[i].pack(shared.low, shared.m);
    }
    sync_warp();

    if (lane_id() >= count) return;
    const size_t own = task.first() + lane_id();
    const u8* ciphertext = batch.inputs[own];
    const u32 reject =
        mask_if_nonzero(own_faults | ciphertext[P::kCiphertextBytes - 1] >> (8 - P::kPaddingBits));
    auto secret = messages[lane_id()].shared_secret();
    messages[lane_id()] = {};
    LaneSponge<kSha3_256> rejection;
    rejection.absorb<0>(load_bytes<P::kSeedBytes>(batch.keys[own] + P::kZOffset));
    rejection.finish_with<P::kSeedBytes, P::kCiphertextBytes>(ciphertext);
    CTRUGPU_UNROLL
    for (int i = 0; i < secret.kWords; i++)
      secret.word[i] ^= (secret.word[i] ^ rejection.state[i]) & join(reject, reject);
    store_bytes(batch.secrets[own], secret);
  }

 private:
  // Leaves m in shared memory, and r in `low`. Returns zero in every lane if both pass their checks.
  static CTRUGPU_DEVICE u32 decrypt(Shared& shared, const u8* ciphertext) {
    Large<P>& c = shared.c;
    Large<P>& work = shared.work;
    unpack_with_zero_sum<P>(ciphertext, c);
    shared.product.template multiply<2>(shared.f, c, work);
    // This is the centred value plus q / 2 in every place: a multiple of Phi, which drops out of m.
    set(work, [&](int i) { return short_residue<3>((work.at[i] + P::kQ / 2) & (P::kQ - 1)); });
    shared.product.template multiply<1>(shared.f_inverse, work, work);

    u32 tally = 0;  // m's weight in the low bits, and m's sum above them
    const u16 last = work.at[P::kStored];
    const auto load = [&](int i) { return Vector<i32, 2>{work.at[i], c.at[i]}; };
    across_lanes<P::kN>(load, [&](int i, Vector<i32, 2> both) {
      const i32 m = centred_trit(static_cast<i16>(both.at[0] - last));
      const i32 difference = both.at[1] - m;
      tally += m * (m + (1 << 16));
      shared.m.at[i] = static_cast<i8>(m);
      shared.low.at[i] = static_cast<i8>(difference);
      shared.high.at[i] = static_cast<i8>((difference + 128) >> 8);
    });
    shared.product.template multiply<2>(shared.low, shared.h_inverse, work);
    shared.product.template multiply<1>(shared.high, shared.h_inverse, c);

    u32 excess = 0;
    const auto whole = [&](int i) { return work.at[i] + 256 * c.at[i]; };
    const i32 offset = 1 - whole(P::kStored);
    set(shared.low, [&](int i) {
      const i32 raised = (whole(i) + offset) & (P::kQ - 1);  // r + 1
      excess |= 2 - raised;
      return raised - 1;
    });
    return sum_across_warp(tally + ((excess >> 31) << 10)) ^ P::kWeight;  // a weight is below 2^10
  }
};

}  // namespace ctrugpu::kernels::ntru_hps

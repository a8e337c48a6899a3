// The steps of ML-KEM that hash for a record, with any kind of Sponge. hashers.cuh makes kernels of them.
#pragma once

#include "base/constant_time.hpp"
#include "kernels/ml_kem/hashers.cuh"

namespace ctrugpu::kernels::ml_kem {

// PRF(seed, nonce).
template <int kEta>
CTRUGPU_DEVICE void draw_noise(const Seed& seed, int nonce, NoiseBits<kEta>& out, Hashing hashing) {
  LaneBytes<kSeedBytes + 1> input;
  seed.copy_to(input.word);
  input.word[Seed::kWords] = static_cast<u8>(nonce);
  sponge_of<kShake256>(input, hashing).template squeeze_to<NoiseBits<kEta>::kWords>(out.words);
}

// H(ek).
template <class P, template <SpongeKind> class Sponge>
CTRUGPU_DEVICE Seed hash_key(const u8* public_key) {
  Sponge<kSha3_256> sponge;
  sponge.template finish_with<0, P::kPublicKeyBytes>(public_key);
  return sponge.template output<kSeedBytes>();
}

// Whether t is zero. The key is public, so this may stop at the first byte that is not.
template <class P>
CTRUGPU_DEVICE bool is_blank(const u8* public_key) {
  CTRUGPU_NO_UNROLL
  for (int at = 0; at < P::kVectorBytes; at++) {
    if (public_key[at] != 0) return false;
  }
  return true;
}

// G(input).
template <template <SpongeKind> class Sponge, int kBytes>
CTRUGPU_DEVICE std::array<Seed, 2> two_seeds_from(const LaneBytes<kBytes>& input) {
  Sponge<kSha3_512> sponge;
  sponge.template absorb<0>(input);
  sponge.template pad<kBytes>();
  sponge.permute();
  const auto both = sponge.template output<2 * kSeedBytes>();
  return {Seed::from(both.word), Seed::from(both.word + Seed::kWords)};
}

// Algorithm 13 as far as drawing the noise. It also writes rho and z, the parts of the keys that are known by
// then.
template <class P>
struct StartKeys : HashingStep {
  static constexpr const char* kName = "ML-KEM keygen seeds";
  static constexpr const char* kSmallName = "ML-KEM keygen seeds, small batch";
  static constexpr int kNonces = 2 * P::kK;

  template <template <SpongeKind> class Sponge, class Decrypted>
  static CTRUGPU_DEVICE Seed hash(const WarpTask& task, size_t record, Decrypted /*decrypted*/) {
    u8* secret_key = task.batch.secrets[record];
    const auto seed = seed_of<P::kKeySeedBytes>(task.batch, record);
    store_bytes(secret_key + P::kZOffset, Seed::from(seed.word + Seed::kWords));

    auto d_and_rank = LaneBytes<kSeedBytes + 1>::from(seed.word);
    d_and_rank.word[Seed::kWords] = P::kK;
    const auto rho_and_sigma = two_seeds_from<Sponge>(d_and_rank);
    const Seed rho = declassify(rho_and_sigma[0]);  // it is part of the public key
    store_bytes(task.batch.outputs[record] + P::kRhoOffset, rho);
    store_bytes(secret_key + P::kPublicKeyOffset + P::kRhoOffset, rho);
    return rho_and_sigma[1];
  }

  static CTRUGPU_DEVICE void draw(const Task& task, size_t record, const Seed& sigma, int nonce,
                                  Hashing hashing) {
    draw_noise(sigma, nonce, Scratch<P>::template secrets<KeygenSecrets<P>>(task)[record].s_then_e[nonce],
               hashing);
  }
};

template <class P>
struct FinishKeys : HashingStep {
  static constexpr const char* kName = "ML-KEM keygen hash";
  static constexpr const char* kSmallName = "ML-KEM keygen hash, small batch";

  template <template <SpongeKind> class Sponge, class Decrypted>
  static CTRUGPU_DEVICE Seed hash(const WarpTask& task, size_t record, Decrypted /*decrypted*/) {
    store_bytes(task.batch.secrets[record] + P::kKeyHashOffset,
                hash_key<P, Sponge>(task.batch.outputs[record]));
    return {};
  }
};

// Algorithms 17 and 18, up to the noise of their encryption.
template <class P, Operation kOperation>
struct StartEncryption : HashingStep {
  static constexpr bool kDecrypts = kOperation == Operation::kDecaps;
  static constexpr const char* kName = kDecrypts ? "ML-KEM decryption and hashes" : "ML-KEM encaps hashes";
  static constexpr const char* kSmallName =
      kDecrypts ? "ML-KEM decryption and hashes, small batch" : "ML-KEM encaps hashes, small batch";
  static constexpr int kNonces = 2 * P::kK + 1;

  // Algorithm 15, by half a warp. Gives this lane's 16 bits of the message.
  static CTRUGPU_DEVICE u16 decrypt(const Batch& batch, size_t record, size_t next, Transposer& transposer) {
    prefetch(batch.inputs[next] + (P::kCiphertextBytes - 1) / (kSide - 1) * lane_in_half());
    prefetch(batch.keys[next] + (P::kVectorBytes - 1) / (kSide - 1) * lane_in_half());
    const u8* ciphertext = batch.inputs[record];
    Piece w{};
    CTRUGPU_NO_UNROLL
    for (int j = 0; j < P::kK; j++) {
      Piece u = decode<P::kDu>(ciphertext + j * P::kUBytes);
      const Piece s = decode<12>(batch.keys[record] + j * kPolynomialBytes);
      forward(u, transposer);
      Multiplier by_u;
      by_u.set(u);
      by_u.add_product(s, w);
    }
    const Piece v = decode<P::kDv>(ciphertext + P::kK * P::kUBytes);
    inverse(w, transposer);
    CTRUGPU_UNROLL
    for (int i = 0; i < kSide; i++) w.at[i] = v.at[i] - w.at[i];
    return static_cast<u16>(encode<1>(w).word[0]);
  }

  template <template <SpongeKind> class Sponge, class Decrypted>
  static CTRUGPU_DEVICE Seed hash(const WarpTask& task, size_t record, Decrypted decrypted) {
    const Batch& batch = task.batch;
    auto& secrets = secrets_of(task, record);
    if constexpr (kDecrypts) {
      Sponge<kShake256> rejection;
      rejection.template absorb<0>(load_bytes<kSeedBytes>(batch.keys[record] + P::kZOffset));
      rejection.template finish_with<kSeedBytes, P::kCiphertextBytes>(batch.inputs[record]);
      secrets.rejected = rejection.template output<kSeedBytes>();
    }
    const Seed key_hash = batch.keys.shared() ? Scratch<P>::key(task).hash
                                              : hash_key<P, Sponge>(public_key_of<P>(batch, record));
    if (is_blank<P>(public_key_of<P>(batch, record))) task.report_invalid_key(record);
    if constexpr (kDecrypts) {  // the hash check of section 7.3
      if (difference(key_hash, load_bytes<kSeedBytes>(batch.keys[record] + P::kKeyHashOffset)) != 0) {
        task.report_invalid_key(record);
      }
    }

    const Seed message = kDecrypts ? decrypted() : seed_of<P::kEncapsSeedBytes>(batch, record);
    secrets.message = message;
    LaneBytes<2 * kSeedBytes> input;
    message.copy_to(input.word);
    key_hash.copy_to(input.word + Seed::kWords);
    const auto secret_and_r = two_seeds_from<Sponge>(input);
    store_bytes(kDecrypts ? view_as<u8>(&secrets.accepted) : batch.secrets[record], secret_and_r[0]);
    return secret_and_r[1];
  }

  static CTRUGPU_DEVICE void draw(const Task& task, size_t record, const Seed& r, int nonce,
                                  Hashing hashing) {
    auto& secrets = secrets_of(task, record);
    if constexpr (P::kEta1 == P::kEta2) {
      draw_noise(r, nonce, nonce < P::kK ? secrets.y[nonce] : secrets.errors[nonce - P::kK], hashing);
    } else if (nonce < P::kK) {  // lanes may diverge here, so they cannot hash in pairs
      draw_noise(r, nonce, secrets.y[nonce], Hashing::kAlone);
    } else {
      draw_noise(r, nonce, secrets.errors[nonce - P::kK], Hashing::kAlone);
    }
  }

 private:
  static CTRUGPU_DEVICE EncryptionSecrets<P>& secrets_of(const Task& task, size_t record) {
    return Scratch<P>::template secrets<EncryptionSecrets<P>>(task)[record];
  }
};

// A kernel for a batch with one key: block 0 makes its matrix, and block 1 its hash.
template <class P>
struct ExpandKey {
  static constexpr const char* kName = "ML-KEM key expansion";
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = 16;
  static constexpr size_t kBlocks = 2;
  using Argument = Task;
  struct Shared {};

  static CTRUGPU_DEVICE void run(Shared& /*shared*/, const Task& task) {
    const u8* public_key = public_key_of<P>(task.batch, 0);
    ExpandedKey<P>& key = Scratch<P>::key(task);
    if (block_id() == 0) {
      EntrySampler<P::kK>(view_as<MatrixEntry>(&key.transposed_a), lane_id(), lane_id() < P::kK * P::kK,
                          public_key + P::kRhoOffset, true)
          .fill();
    } else {
      key.hash = hash_key<P, WarpSponge>(public_key);
    }
  }
};

}  // namespace ctrugpu::kernels::ml_kem

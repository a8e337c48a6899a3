// Encryption, which encapsulation and decapsulation share. One lane hashes for a record, and the whole warp
// does its ring arithmetic.
#pragma once

#include "kernels/ctru/public_key.cuh"
#include "scheme/e8_code.hpp"

namespace ctrugpu::kernels::ctru {

template <class P>
using Message = LaneBytes<P::kMessageBytes>;
template <class P>
using SharedSecret = LaneBytes<P::kSharedSecretBytes>;

// One record's scratch memory.
template <class P>
struct alignas(32) Coins {
  using Bits = Noise<P, P::kAddsError ? 2 : 1>;
  static constexpr int kHashedBytes = P::kKeyPrefixBytes + P::kMessageBytes;
  static constexpr int kPermutations = permutations(kSha3_512, kHashedBytes, 64) + Bits::kPermutations;

  Bits noise;
  Message<P> message;
  SharedSecret<P> secret;
  SharedSecret<P> rejection;  // used only by decapsulation
  KeyDecoder<P> key;

  CTRUGPU_DEVICE void derive(const u8* public_key, const Message<P>& from,
                             Hashing hashing = Hashing::kAlone) {
    key.start(public_key);
    message = from;
    LaneSponge<kSha3_512> sponge = {hashing};
    sponge.template absorb<0>(load_bytes<P::kKeyPrefixBytes>(public_key));
    sponge.template absorb<P::kKeyPrefixBytes>(from);
    sponge.template pad<kHashedBytes>();
    sponge.permute();
    secret = sponge.template output<P::kSharedSecretBytes>();
    noise.squeeze(sponge.template output<P::kSeedBytes, P::kSharedSecretBytes>(), hashing);
  }
};

template <class P, class Key>
class Encryptor {
  using Ciphertext = PackedSource<P::kD, P::kN>;
  static constexpr int kCodeWords = ceil_div(P::kN, 32);

 public:
  // Encrypts this warp's records in turn, and calls use(index in the warp, ciphertext) for each. The public
  // key starts `key_offset` bytes into a key record.
  template <class Use>
  CTRUGPU_DEVICE void encrypt_all(const WarpTask& task, int key_offset, const Coins<P>* coins, Use use) {
    const Column<const u8>& keys = task.batch.keys;
    key_.prepare();
    ciphertext_.clear_margins();
    const u8* key = keys[task.first()] + key_offset;
    const int count = task.count();
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < count; i++, coins++, key += keys.stride) {
      coins->noise.template sample<0>(key_.small());
      if constexpr (P::kAddsError) coins->noise.template sample<1>(error_);
      encode(coins->message);
      if (i == 0 || !keys.shared()) {
        if (i + 1 < count) prefetch_record<P::kPublicKeyBytes>(key + keys.stride);
        if (!key_.load(key, coins->key)) task.report_invalid_key(task.first() + i);
      }
      key_.multiply_into(ciphertext_.values(),
                         [&](int start, int place, i32 product) { return compress(start, place, product); });
      use(i, ciphertext_);
    }
  }

 private:
  // Bit i of code_ is the message's bit on coefficient i.
  CTRUGPU_DEVICE void encode(const Message<P>& message) {
    read_fields<16, 8 * P::kMessageBytes, kCodeWords, 0>(view_as<u8>(message.word), [&](int i, u32 bits) {
      // The code is linear, so one table serves a nibble's low three bits, and another its top bit.
      const auto table = [](u32 first) {
        return e8_encode(first) | e8_encode(first + 1) << 8 | e8_encode(first + 2) << 16 |
               e8_encode(first + 3) << 24;
      };
      code_[i] = permute_bytes(table(0), table(4), bits & 0x7777) ^
                 permute_bytes(e8_encode(8) << 8, 0, bits >> 3 & 0x1111);
    });
  }

  // P::compress with no reduction: the top d bits of sigma / q + 1 / (2 q2), plus the code's bit times kHalf.
  // That sum is never nearer than 1 / (2 q q2) to a multiple of 1 / q2. This is 200 times the error of
  // fraction(), and four times what the shift drops of kHalf.
  [[nodiscard]] CTRUGPU_DEVICE u32 compress(int start, int place, i32 product) const {
    constexpr u32 kRounding = 1U << (31 - P::kD);
    constexpr u32 kHalf = (1U << 31) + (P::kAddsError ? (1U << 31) / P::kQ : 0);  // (q + 1) / 2q, or 1 / 2
    const int bit = start % 8 + (place & 7);
    const u32 code = view_as<u8>(code_)[start / 8 + (place >> 3)];
    if constexpr (P::kAddsError) product += error_[start + place];
    return (fraction<P::kQ>(product, kRounding) + (code & 1U << bit) * (kHalf >> bit)) >> (32 - P::kD);
  }

  Key key_;
  Ciphertext ciphertext_;
  u32 code_[kCodeWords];
  std::conditional_t<P::kAddsError, SmallWithoutMargins<P>, u32> error_;
};

}  // namespace ctrugpu::kernels::ctru

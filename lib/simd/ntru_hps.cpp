// NTRU-HPS, as in docs/standard-schemes.md. The records of a group are hashed together, and their ring
// arithmetic is then done one record at a time.
#include "simd/implicit_rejection.hpp"
#include "simd/ntru_hps_ring.hpp"
#include "simd/sponge.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace {

template <class P>
class NtruHps {
  using Arithmetic = HpsRing<P>;
  using Poly = typename Arithmetic::Poly;
  using Coins = Rows<P::kCoinBytes>;
  using Messages = Rows<2 * P::kTernaryBytes>;  // r and m

 public:
  static constexpr CpuKem kem() { return {keygen, encaps, decaps, kWays, public_key_of}; }

 private:
  // The batch shares three inversions, by Montgomery's trick. The first pass stores the product of the
  // earlier denominators in each secret key, where a quotient will go. The pass back holds the inverse of
  // that product times the key's own denominator, and uses it to turn the stored product into the quotient.
  //
  // Phi is irreducible modulo 2 and 3, so only a zero could spoil the others' keys. g is never zero, and f is
  // zero for one seed in 3^(n-1): far fewer seeds exist.
  static Failure keygen(const Batch& batch) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    Poly all_f_3 = {{I16{1}}};
    Poly all_f;
    for_each_group(batch, [&](const Batch& group, size_t start) {
      Rows<P::kKeySeedBytes> derived;
      const Column<const u8> seeds = seeds_of(group, derived.out());
      Coins coins;
      Sponge(kShake256, group.count).absorb(part(seeds, 0, P::kSeedBytes)).squeeze(coins.out());
      for (size_t way = 0; way < group.count; way++) {
        start_key(coins[way], start + way == 0, all_f_3, all_f, group.secrets[way]);
        std::memcpy(group.secrets[way] + P::kZOffset, seeds[way] + P::kSeedBytes, P::kSeedBytes);
      }
      return kNoFailure;
    });
    Arithmetic::invert_3(all_f_3);
    Arithmetic::invert_q(all_f);
    Poly all_h;
    divide_by_f(batch, all_f_3, all_f, all_h);
    Arithmetic::invert_q(all_h);
    invert_each_h(batch, all_h);
    return kNoFailure;
  }

  // Leaves f, the earlier keys' product of f modulo 3, and 3g times that product modulo q.
  static void start_key(const u8* coins, bool first, Poly& all_f_3, Poly& all_f, u8* secret_key) {
    Poly f;
    Poly g;
    Arithmetic::sample(coins, f, g);
    g.fill([&](int i) { return g[i] * 3; });
    Arithmetic::pack_3(f, secret_key);
    Arithmetic::pack_3(all_f_3, secret_key + P::kInverseOfFOffset);
    if (first) {
      all_f_3 = all_f = f;
    } else {
      Arithmetic::multiply_small(g, all_f, g);
      Arithmetic::multiply_small(f, all_f, all_f);
      Arithmetic::multiply_3(f, all_f_3, all_f_3);
    }
    Arithmetic::pack_q(g, secret_key + P::kInverseOfHOffset);
  }

  // Goes from the last key to the first. It writes 1 / f and h, and leaves the product of the later keys' h.
  // The coefficients of a multiple of g sum to zero as those of g do, and that is the only correct form of h.
  static void divide_by_f(const Batch& batch, Poly& inverse_3, Poly& inverse, Poly& all_h) {
    Poly a;
    Poly h;
    for (size_t i = batch.count; i-- > 0;) {
      u8* secret_key = batch.secrets[i];
      Arithmetic::unpack_3(secret_key + P::kInverseOfFOffset, a);
      Arithmetic::multiply_3(a, inverse_3, a);
      Arithmetic::pack_3(a, secret_key + P::kInverseOfFOffset);
      Arithmetic::unpack_with_zero_sum(secret_key + P::kInverseOfHOffset, h);
      Arithmetic::multiply(h, inverse, h);
      Arithmetic::pack_q(h, batch.outputs[i]);
      if (i > 0) {
        Arithmetic::unpack_3(secret_key, a);
        Arithmetic::multiply_3(a, inverse_3, inverse_3);
        Arithmetic::multiply_small(a, inverse, inverse);
      }
      if (i + 1 == batch.count) {
        all_h = h;
      } else {
        Arithmetic::pack_q(all_h, secret_key + P::kInverseOfHOffset);
        Arithmetic::multiply(h, all_h, all_h);
      }
    }
  }

  // Goes from the first key to the last.
  static void invert_each_h(const Batch& batch, Poly& inverse) {
    Poly a;
    for (size_t i = 0; i < batch.count; i++) {
      u8* inverse_of_h = batch.secrets[i] + P::kInverseOfHOffset;
      if (i + 1 == batch.count) {
        a = inverse;
      } else {
        Poly h;
        Arithmetic::unpack_with_zero_sum(batch.outputs[i], h);
        Arithmetic::unpack_with_zero_sum(inverse_of_h, a);
        Arithmetic::multiply(a, inverse, a);
        Arithmetic::multiply(h, inverse, inverse);
      }
      Arithmetic::reduce_by_phi(a);
      Arithmetic::pack_q(a, inverse_of_h);
    }
  }

  // portable/ntru_hps.cpp explains how h is recovered.
  static void public_key_of(const u8* secret_key, u8* public_key) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    Poly h;
    Arithmetic::unpack_q(secret_key + P::kInverseOfHOffset, h);
    Arithmetic::invert_q(h);
    const auto excess = static_cast<i16>(static_cast<u32>(Arithmetic::sum_of(h)) * inverse_mod_word(P::kN));
    h.fill([&](int i) { return h[i] - excess; });
    Arithmetic::pack_q(h, public_key);
  }

  static Failure encaps(const Batch& batch) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    Poly h;
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      Rows<P::kEncapsSeedBytes> derived;
      Coins coins;
      Sponge(kShake256, group.count).absorb(seeds_of(group, derived.out())).squeeze(coins.out());
      Messages messages;
      for (size_t way = 0; way < group.count; way++) {
        if (has_new_key(batch, start + way)) {
          Arithmetic::unpack_with_zero_sum(group.keys[way], h);
          if (Arithmetic::is_blank(h)) return bad_key(way);
        }
        prefetch_next(batch, start + way);
        Poly r;
        Poly m;
        Arithmetic::sample(coins[way], r, m);
        pack_message(r, m, messages[way]);
        Arithmetic::multiply_small(r, h, r);
        r.fill([&](int i) { return r[i] + m[i]; });
        Arithmetic::pack_q(r, group.outputs[way]);
      }
      Sponge(kSha3_256, group.count).absorb(messages.in()).squeeze(group.secrets);
      return kNoFailure;
    });
  }

  struct SecretKey {
    Poly f;
    Poly f_inverse;
    Poly h_inverse;
  };

  static Failure decaps(const Batch& batch) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    SecretKey key;
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      Messages messages;
      u32 faults[kWays];
      for (size_t way = 0; way < group.count; way++) {
        if (has_new_key(batch, start + way)) {
          Arithmetic::unpack_3(group.keys[way], key.f);
          Arithmetic::unpack_3(group.keys[way] + P::kInverseOfFOffset, key.f_inverse);
          Arithmetic::unpack_q(group.keys[way] + P::kInverseOfHOffset, key.h_inverse);
          if (Arithmetic::is_blank(key.h_inverse)) return bad_key(way);
        }
        prefetch_next(batch, start + way);
        faults[way] = decrypt(key, group.inputs[way], messages[way]);
      }
      Rows<P::kSharedSecretBytes> accepted;
      Rows<P::kSharedSecretBytes> rejected;
      Sponge(kSha3_256, group.count).absorb(messages.in()).squeeze(accepted.out());
      Sponge(kSha3_256, group.count)
          .absorb(part(group.keys, P::kZOffset, P::kSeedBytes))
          .absorb(group.inputs)
          .squeeze(rejected.out());
      for (size_t way = 0; way < group.count; way++) {
        choose_secret<P>(faults[way], accepted[way], rejected[way], group.secrets[way]);
      }
      return kNoFailure;
    });
  }

  // Returns zero only if the ciphertext is valid. If it is not, the message means nothing.
  static u32 decrypt(const SecretKey& key, const u8* ciphertext, u8* message) {
    Poly c;
    Poly m;
    Poly r;
    Arithmetic::unpack_with_zero_sum(ciphertext, c);
    Arithmetic::multiply_small(key.f, c, m);
    m.fill([&](int i) { return Arithmetic::centre_3(Arithmetic::centre_q(m[i])); });
    Arithmetic::multiply_3(m, key.f_inverse, m);
    c.fill([&](int i) { return c[i] - m[i]; });
    Arithmetic::multiply(c, key.h_inverse, r);
    Arithmetic::reduce_by_phi(r);
    r.fill([&](int i) { return Arithmetic::centre_q(r[i]); });
    pack_message(r, m, message);

    u32 faults = ciphertext[P::kCiphertextBytes - 1] >> (8 - P::kPaddingBits);
    faults |= Poly::any([&](int i) { return magnitude(r[i]) >> 1; });
    faults |= static_cast<u32>(Arithmetic::sum_of(m));
    m.fill([&](int i) { return m[i] & 1; });
    return faults | static_cast<u32>(Arithmetic::sum_of(m) ^ P::kWeight);
  }

  static void pack_message(const Poly& r, const Poly& m, u8* message) {
    Arithmetic::pack_3(r, message);
    Arithmetic::pack_3(m, message + P::kTernaryBytes);
  }
};

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET

namespace ctrugpu::simd {

#define CTRUGPU_DEFINE(P) \
  template <>             \
  const CpuKem For<P, CTRUGPU_TARGET::kTarget>::kKem = CTRUGPU_TARGET::NtruHps<P>::kem()
CTRUGPU_DEFINE(NtruHps509);
CTRUGPU_DEFINE(NtruHps677);
#ifndef CTRUGPU_TARGET_AVX2
CTRUGPU_DEFINE(OnTiles<NtruHps509>);
CTRUGPU_DEFINE(OnTiles<NtruHps677>);
#endif
#undef CTRUGPU_DEFINE

}  // namespace ctrugpu::simd

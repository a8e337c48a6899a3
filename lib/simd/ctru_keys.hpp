// What differs between the prime sets and the 768 sets: how h is made, stored and multiplied.
//
// Both classes have the types PublicKey and SecretFactor, and these static functions:
//   generate(batch)            key generation
//   parse(bytes, h)            returns whether the key is valid
//   times(h, small, product)   q2 times the product, under 2q in size
//   prepare(f, factor)         which may overwrite f
//   times_f(factor, c)         in place, right modulo q2
#pragma once

#include "base/constant_time.hpp"
#include "scheme/ctru.hpp"
#include "simd/ctru_ntt.hpp"
#include "simd/division_steps.hpp"
#include "simd/radix_codec.hpp"
#include "simd/ring_product.hpp"
#include "simd/sponge.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

// The polynomial f at the start of a secret key.
template <class P>
struct CtruSecretKey {
  using Poly = Polynomial<P::kN>;
  static constexpr i16 kBias = 2 * P::kEta + 1;

  static void write_f(const Poly& f, u8* secret_key) {
    Poly nibbles;
    nibbles.fill([&](int i) { return kBias - f[i]; });
    pack<4>(nibbles, secret_key);
  }

  static void read_f(const u8* secret_key, Poly& f) {
    f.fill([&](int i) { return kBias - unpack_vector<4>(secret_key, P::kPackedFBytes, i); });
  }

  // Whether f - 1 is twice a noise polynomial, and the key's unused bits are zero.
  static bool f_is_valid(const u8* secret_key, const Poly& f) {
    u32 faults = Poly::any([&](int i) {
      const I16 twice = i == 0 ? f[i] - I16{1} : f[i];
      return (twice & 1) | (i16{2 * P::kEta} - magnitude(twice)) >> 15;
    });
    if (P::kN % 2 != 0) faults |= secret_key[P::kPackedFBytes - 1] >> 4;
    return declassify(mask_if_nonzero(faults)) == 0;  // the caller is told whether a key is valid
  }
};

// The noise of a group's key generation.
template <class P>
class CtruKeyNoise {
 public:
  using Poly = Polynomial<P::kN>;

  // Also writes each z to its secret key.
  explicit CtruKeyNoise(const Batch& group) {
    Rows<P::kKeySeedBytes> derived;
    const Column<const u8> seeds = seeds_of(group, derived.out());
    for (size_t way = 0; way < group.count; way++) {
      std::memcpy(s_[way], seeds[way], P::kSeedBytes);
      std::memcpy(group.secrets[way] + P::kZOffset, seeds[way] + P::kSeedBytes, P::kSeedBytes);
    }
    Sponge(kShake256, group.count).absorb(s_.in()).squeeze(bytes_.out());
  }

  void sample(size_t way, Poly& f, Poly& g) const {
    binomial_noise<P::kEta>(bytes_[way], f);
    f.fill([&](int i) { return f[i] + f[i]; });
    f[0] += I16{1};
    binomial_noise<P::kEta>(bytes_[way] + P::kNoiseBytes, g);
  }

  // Moves one record on to its next s.
  void retry(size_t way) {
    const Column<const u8> s = {s_[way], P::kSeedBytes, 0};
    Sponge(kSha3_256, 1).absorb(s).squeeze({s_[way], P::kSeedBytes, 0});
    Sponge(kShake256, 1).absorb(s).squeeze({bytes_[way], 2 * P::kNoiseBytes, 0});
  }

 private:
  Rows<P::kSeedBytes> s_;
  Rows<2 * P::kNoiseBytes> bytes_;
};

// Whether the values of a public key are all below q, and not all zero.
template <int kQ, int kN>
bool is_valid_h(const Polynomial<kN>& h) {
  return h.any([&](int i) { return (i16{kQ - 1} - h[i]) >> 15; }) == 0 &&
         h.any([&](int i) { return h[i]; }) != 0;
}

template <class P>
class PrimeKeys {
  using Poly = Polynomial<P::kN>;
  using Field = Field16<P::kQ>;
  using Products = RingModulo<Ring::kPrime, P::kN, P::kQ, kIsOnTiles<P>>;
  using Codec = RadixCodec<P::kN, P::kQ>;
  using SecretKey = CtruSecretKey<P>;

 public:
  using PublicKey = Poly;  // centred
  using SecretFactor = Poly;

  // The batch shares one inversion. With F(i) the product of the first i keys' f, the way up leaves g F(i) in
  // secret key i, in the place of its public key. The way down holds 1 / F(i + 1), which turns that into g /
  // f.
  static Failure generate(const Batch& batch) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    Poly running{};
    Poly f;
    Poly g;
    for_each_group(batch, [&](const Batch& group, size_t start) {
      const CtruKeyNoise<P> noise(group);
      for (size_t way = 0; way < group.count; way++) {
        noise.sample(way, f, g);
        if (start + way == 0) {
          running = f;
        } else {
          Products::multiply_small(g, running, g);
          Products::multiply_small(f, running, running);
        }
        SecretKey::write_f(f, group.secrets[way]);
        encode(g, group.secrets[way] + P::kPublicKeyOffset);
      }
      return kNoFailure;
    });

    const Poly minus_x_minus_one = {{I16{-1, -1}}};
    invert<P::kQ>(running, minus_x_minus_one, running);

    for (size_t i = batch.count; i-- > 0;) {
      u8* public_key = batch.secrets[i] + P::kPublicKeyOffset;
      Codec::decode(public_key, g);
      centre(g);
      if (i == 0) {
        Products::multiply_small(g, running, g);
      } else {
        Products::multiply(g, running, g);
        SecretKey::read_f(batch.secrets[i], f);
        Products::multiply_small(f, running, running);
      }
      encode(g, public_key);
      std::memcpy(batch.outputs[i], public_key, P::kPublicKeyBytes);
    }
    return kNoFailure;
  }

  static bool parse(const u8* bytes, PublicKey& h) {
    Codec::decode(bytes, h);
    const bool valid = is_valid_h<P::kQ>(h);
    centre(h);
    return valid;
  }

  // Writes the public key, or zeros unless h f is a valid g. portable/ctru.cpp gives the reason.
  static void fitting_public_key_of(const u8* secret_key, u8* public_key) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    std::memset(public_key, 0, P::kPublicKeyBytes);
    Poly f;
    Poly g;
    SecretKey::read_f(secret_key, f);
    if (!SecretKey::f_is_valid(secret_key, f) || !parse(secret_key + P::kPublicKeyOffset, g)) return;
    Products::multiply_small(f, g, g);
    const u32 faults = Poly::any([&](int i) { return (i16{P::kEta} - magnitude(g[i])) >> 15; });
    if (declassify(mask_if_nonzero(faults)) == 0)  // the caller is told
      std::memcpy(public_key, secret_key + P::kPublicKeyOffset, P::kPublicKeyBytes);
  }

  static void times(const PublicKey& h, const Poly& small, Poly& out) {
    const typename Products::Product product(small, h);
    out.fill([&](int i) { return Products::template scaled<P::kQ2>(product, i); });
  }

  static void prepare(const Poly& f, SecretFactor& factor) { factor = f; }

  static void times_f(const SecretFactor& f, Poly& c) {
    const ProductBySmall<P::kRing, P::kN, kPowerOfTwo, kIsOnTiles<P>> product(f, c);
    c.fill([&](int i) { return product[i].low(); });
  }

 private:
  static void centre(Poly& h) {
    h.fill([&](int i) { return Field::lower(h[i]); });
  }

  // Overwrites h.
  static void encode(Poly& h, u8* bytes) {
    h.fill([&](int i) { return Field::lift(h[i]); });
    Codec::encode(h, bytes);
  }
};

template <class P>
class TransformedKeys {
  using Poly = Polynomial<P::kN>;
  using SecretKey = CtruSecretKey<P>;
  static_assert(P::kQ2 == ctru_ntt::kProductScale && SecretKey::kBias <= ctru_ntt::kMaxSmall);

 public:
  using PublicKey = ctru_ntt::Slots;
  using SecretFactor = ctru_ntt::ExactFactor;

  static Failure generate(const Batch& batch) {
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      CtruKeyNoise<P> noise(group);
      for (size_t way = 0; way < group.count; way++) {
        Poly f;
        Poly g;
        PublicKey h;
        prefetch_next(batch, start + way);
        for (;; noise.retry(way)) {
          noise.sample(way, f, g);
          if (ctru_ntt::divide(g, f, h)) break;
        }
        ctru_ntt::collect(h, g);
        SecretKey::write_f(f, group.secrets[way]);
        pack<12>(g, group.secrets[way] + P::kPublicKeyOffset);
        pack<12>(g, group.outputs[way]);
      }
      return kNoFailure;
    });
  }

  static bool parse(const u8* bytes, PublicKey& h) {
    Poly in_order;
    unpack<12>(bytes, in_order);
    ctru_ntt::deinterleave(in_order, h);
    return is_valid_h<P::kQ>(in_order);
  }

  static void times(const PublicKey& h, const Poly& small, Poly& out) { ctru_ntt::multiply(h, small, out); }

  // With f = 2f' + 1, c f is 2 c f' + c, and c f' is needed only modulo q2 / 2.
  static void prepare(Poly& f, SecretFactor& factor) {
    f.fill([&](int i) { return f[i] >> 1; });
    ctru_ntt::prepare(f, factor);
  }

  static void times_f(const SecretFactor& factor, Poly& c) {
    static_assert(P::kEta <= ctru_ntt::kMaxExactSmall && P::kQ2 / 4 <= ctru_ntt::kMaxExactLarge);
    constexpr int kSpareBits = 16 - (P::kD - 1);
    Poly product;
    product.fill([&](int i) { return c[i] << kSpareBits >> kSpareBits; });
    ctru_ntt::multiply_exactly(factor, product);
    c.fill([&](int i) { return product[i] + product[i] + c[i]; });
  }
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

// NTRU-HPS, step by step as in docs/standard-schemes.md. Phi is 1 + x + ... + x^(n-1).
#include "portable/ntru_hps.hpp"

#include <numeric>

#include "portable/polynomial.hpp"
#include "portable/record_loop.hpp"
#include "portable/sponge.hpp"
#include "scheme/sliced_inverse.hpp"

namespace ctrugpu::portable {
namespace {

// Puts the lesser of low[i] and high[i] in low[i]. The runs do not overlap.
void order_runs(i32* __restrict low, i32* __restrict high, size_t length) {
  for (size_t i = 0; i < length; i++) {
    const i32 differing = low[i] ^ high[i];
    const auto difference = static_cast<i32>(static_cast<u32>(high[i]) - static_cast<u32>(low[i]));
    // Where the signs differ the difference may overflow, and the sign of high[i] decides.
    const i32 exchanged = differing & (difference ^ (differing & (difference ^ high[i]))) >> 31;
    low[i] ^= exchanged;
    high[i] ^= exchanged;
  }
}

// Batcher's merge exchange (Knuth, volume 3, algorithm 5.2.2M), which compares the same places for any input.
template <size_t kSize, size_t kRun = std::bit_ceil(kSize) / 2>
void sort_by_network(std::array<i32, kSize>& words) {
  size_t distance = kRun;
  size_t first = 0;
  for (size_t span = std::bit_ceil(kSize) / 2; span >= kRun;
       distance = span - kRun, span /= 2, first = kRun) {
    size_t i = first;
    for (; i + distance + kRun <= kSize; i += 2 * kRun) order_runs(&words[i], &words[i + distance], kRun);
    if (i + distance < kSize) order_runs(&words[i], &words[i + distance], kSize - distance - i);
  }
  if constexpr (kRun > 1) sort_by_network<kSize, kRun / 2>(words);
}

template <class P>
class NtruHps {
  static constexpr int kN = P::kN;
  static constexpr int kQ = P::kQ;
  using Poly = Polynomial<kN>;  // always centred, modulo 3 or q, so that products fit 30 bits
  using Coins = std::array<u8, P::kCoinBytes>;

 public:
  struct PublicKey {
    Poly h;
  };
  struct SecretKey {
    Poly f;
    Poly f_inverse;
    Poly h_inverse;
    Bytes z;
  };

  static void keygen(const u8* seed, u8* public_key, u8* secret_key) {
    keygen_on_coins(coins_from(seed).data(), seed + P::kSeedBytes, public_key, secret_key);
  }

  static void keygen_on_coins(const u8* coins, const u8* z, u8* public_key, u8* secret_key) {
    const Poly f = sample_iid(coins);
    Poly g = sample_fixed_weight(coins + P::kStored);
    for (i16& value : g) value = static_cast<i16>(3 * value);
    const Poly v = invert_modulo_q(times(g, f));
    pack_q(times(times(v, g), g), public_key);
    pack_3(f, secret_key);
    pack_3(invert_modulo<3>(f), secret_key + P::kInverseOfFOffset);
    pack_q(modulo_phi<kQ>(times(times(v, f), f)), secret_key + P::kInverseOfHOffset);
    std::copy_n(z, P::kSeedBytes, secret_key + P::kZOffset);
  }

  static void encaps(const PublicKey& key, const u8* seed, u8* ciphertext, u8* shared_secret) {
    encaps_on_coins(key, coins_from(seed).data(), ciphertext, shared_secret);
  }

  static void encaps_on_coins(const PublicKey& key, const u8* coins, u8* ciphertext, u8* shared_secret) {
    const Poly r = sample_iid(coins);
    const Poly m = sample_fixed_weight(coins + P::kStored);
    Poly c = times(r, key.h);
    for (int i = 0; i < kN; i++) c[i] = static_cast<i16>(c[i] + m[i]);
    pack_q(c, ciphertext);
    hash_message(r, m, shared_secret);
  }

  static void decaps(const SecretKey& key, const u8* ciphertext, u8* shared_secret) {
    Poly c = unpack_with_zero_sum(ciphertext);
    const Poly m = modulo_phi<3>(ring_product<P::kRing>(times(c, key.f), key.f_inverse));
    for (int i = 0; i < kN; i++) c[i] = centred<kQ>(c[i] - m[i]);
    const Poly r = modulo_phi<kQ>(times(c, key.h_inverse));

    u32 faults = ciphertext[P::kCiphertextBytes - 1] >> (8 - P::kPaddingBits);
    i32 sum = 0;
    i32 weight = 0;
    for (int i = 0; i < kN; i++) {
      sum += m[i];
      weight += m[i] & 1;
      faults |= static_cast<u32>((r[i] + 1) | (1 - r[i])) >> 31;
    }
    faults |= static_cast<u32>(sum | (weight ^ P::kWeight));

    hash_message(r, m, shared_secret);
    std::array<u8, P::kSharedSecretBytes> rejection;
    hash(kSha3_256, {key.z, Bytes(ciphertext, P::kCiphertextBytes)}, rejection);
    overwrite_if(mask_if_nonzero(faults), rejection, shared_secret);
  }

  static bool parse(const u8* bytes, PublicKey& key) {
    key.h = unpack_with_zero_sum(bytes);
    return !is_blank(key.h);
  }

  static bool parse(const u8* bytes, SecretKey& key) {
    key = {unpack_3(bytes),
           unpack_3(bytes + P::kInverseOfFOffset),
           unpack_q(bytes + P::kInverseOfHOffset),
           {bytes + P::kZOffset, P::kSeedBytes}};
    return !is_blank(key.h_inverse);
  }

  // The secret key gives h modulo Phi, and one multiple of Phi makes its coefficients sum to zero.
  static void public_key_of(const u8* secret_key, u8* public_key) {
    constexpr i32 kOneOverN = inverse_mod_word(kN) % kQ;
    Poly h = invert_modulo_q(unpack_q(secret_key + P::kInverseOfHOffset));
    const i32 excess = centred<kQ>(std::accumulate(h.begin(), h.end(), 0)) * kOneOverN;
    for (i16& value : h) value = centred<kQ>(value - excess);
    pack_q(h, public_key);
  }

 private:
  // Whether the stored coefficients are all equal, as they are in bytes that are all 0x00 or all 0xff. Such
  // an h is a single term modulo Phi, so anyone can separate r from m.
  static bool is_blank(const Poly& a) {
    u32 differences = 0;
    for (int i = 0; i < P::kStored; i++) differences |= static_cast<u32>(a[i] ^ a[0]);
    return declassify(mask_if_nonzero(differences)) == 0;  // the caller is told whether a key is valid
  }

  template <int kModulus>
  static i16 centred(i32 value) {
    constexpr int kHalf = kModulus / 2;
    if constexpr (kModulus == 3) return static_cast<i16>(reduce<3>(value + kHalf) - kHalf);
    return static_cast<i16>(((value + kHalf) & (kModulus - 1)) - kHalf);
  }

  template <int kModulus, class Wide>
  static Poly modulo_phi(const Wide& a) {
    Poly reduced;
    for (int i = 0; i < kN; i++) reduced[i] = centred<kModulus>(a[i] - a[kN - 1]);
    return reduced;
  }

  // Modulo q and x^n - 1.
  static Poly times(const Poly& a, const Poly& b) {
    Poly product;
    std::ranges::transform(ring_product<P::kRing>(a, b), product.begin(), centred<kQ>);
    return product;
  }

  template <int kModulus>
  static Poly invert_modulo(const Poly& a) {
    Poly values = modulo_phi<kModulus>(a);
    SlicedPolynomial<kModulus, kN, u64> sliced{};
    for (int i = 0; i < P::kStored; i++) {
      const auto value = static_cast<u64>(values[P::kStored - 1 - i]);
      sliced.words[i / 64].nonzero |= (value & 1) << i % 64;
      sliced.words[i / 64].negative |= (value >> 1 & 1) << i % 64;
    }
    sliced = invert_reversed(sliced);
    for (int i = 0; i < P::kStored; i++) {
      const auto [nonzero, negative] = sliced.words[i / 64];
      values[P::kStored - 1 - i] =
          static_cast<i16>((nonzero >> i % 64 & 1) - 2 * ((nonzero & negative) >> i % 64 & 1));
    }
    return values;
  }

  // The result is correct modulo Phi, but is not reduced by it. Each Newton step doubles the number of
  // correct bits.
  static Poly invert_modulo_q(const Poly& a) {
    Poly inverse = invert_modulo<2>(a);
    for (int bits = 1; bits < P::kLogQ; bits *= 2) {
      Poly correction = times(a, inverse);
      for (i16& value : correction) value = static_cast<i16>(-value);
      correction[0] = centred<kQ>(correction[0] + 2);
      inverse = times(inverse, correction);
    }
    return inverse;
  }

  static Coins coins_from(const u8* seed) {
    Coins coins;
    hash(kShake256, {Bytes(seed, P::kSeedBytes)}, coins);
    return coins;
  }

  static Poly sample_iid(const u8* bytes) {
    Poly a{};
    std::transform(bytes, bytes + P::kStored, a.begin(), centred<3>);
    return a;
  }

  static Poly sample_fixed_weight(const u8* bytes) {
    std::array<i32, P::kStored> words;
    u64 pending = 0;
    int bits = 0;
    for (int i = 0; i < P::kStored; i++, pending >>= P::kSortKeyBits, bits -= P::kSortKeyBits) {
      for (; bits < P::kSortKeyBits; bits += 8) pending |= u64{*bytes++} << bits;
      words[i] = static_cast<i32>(pending << 2 | P::tag(i));
    }
    sort_by_network(words);
    Poly a{};
    for (int i = 0; i < P::kStored; i++) a[i] = static_cast<i16>((words[i] & 1) - (words[i] >> 1 & 1));
    return a;
  }

  static void hash_message(const Poly& r, const Poly& m, u8* shared_secret) {
    std::array<u8, 2 * P::kTernaryBytes> packed;
    pack_3(r, packed.data());
    pack_3(m, packed.data() + P::kTernaryBytes);
    hash(kSha3_256, {packed}, {shared_secret, P::kSharedSecretBytes});
  }

  static void pack_3(const Poly& a, u8* out) {
    Polynomial<P::kTernaryBytes * P::kTritsInByte> digits{};
    for (int i = 0; i < P::kStored; i++) digits[i] = static_cast<i16>(a[i] + (a[i] >> 15 & 3));
    for (int j = 0; j < P::kTernaryBytes; j++) {
      int byte = 0;
      for (int k = P::kTritsInByte - 1; k >= 0; k--) byte = 3 * byte + digits[P::kTritsInByte * j + k];
      out[j] = static_cast<u8>(byte);
    }
  }

  static Poly unpack_3(const u8* in) {
    Poly a{};
    for (int i = 0; i < P::kStored; in++) {
      u32 rest = *in;
      for (int k = 0; k < P::kTritsInByte && i < P::kStored; k++, rest = divide<3>(rest)) {
        a[i++] = centred<3>(static_cast<i32>(rest));
      }
    }
    return a;
  }

  static void pack_q(const Poly& a, u8* out) { pack<P::kLogQ>(std::span(a).first(P::kStored), out); }

  static Poly unpack_q(const u8* in) {
    Poly a{};
    unpack<P::kLogQ>(in, std::span(a).first(P::kStored));
    for (i16& value : a) value = centred<kQ>(value);
    return a;
  }

  static Poly unpack_with_zero_sum(const u8* in) {
    Poly a = unpack_q(in);
    a.back() = centred<kQ>(-std::accumulate(a.begin(), a.end(), 0));
    return a;
  }
};

}  // namespace

template <class P>
void NtruHpsOnCoins<P>::keygen(const u8* coins, const u8* z, u8* public_key, u8* secret_key) {
  NtruHps<P>::keygen_on_coins(coins, z, public_key, secret_key);
}

template <class P>
void NtruHpsOnCoins<P>::encaps(const u8* public_key, const u8* coins, u8* ciphertext, u8* shared_secret) {
  typename NtruHps<P>::PublicKey key;
  NtruHps<P>::parse(public_key, key);
  NtruHps<P>::encaps_on_coins(key, coins, ciphertext, shared_secret);
}

template struct NtruHpsOnCoins<NtruHps509>;
template struct NtruHpsOnCoins<NtruHps677>;

template <>
const Implementation For<NtruHps509>::kImplementation =
    RecordLoop<NtruHps509, NtruHps<NtruHps509>>::implementation();
template <>
const Implementation For<NtruHps677>::kImplementation =
    RecordLoop<NtruHps677, NtruHps<NtruHps677>>::implementation();

}  // namespace ctrugpu::portable

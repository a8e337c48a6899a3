// CTRU-Prime, CTRU and CNTR, step by step as in docs/schemes.md.
#include "scheme/ctru.hpp"

#include "base/constant_time.hpp"
#include "portable/ctru_ntt.hpp"
#include "portable/division_steps.hpp"
#include "portable/radix_codec.hpp"
#include "portable/record_loop.hpp"
#include "portable/sponge.hpp"
#include "scheme/e8_code.hpp"

namespace ctrugpu::portable {
namespace {

// The prime sets keep h as coefficients in [0, q).
template <class P>
struct PrimeKeys {
  using Poly = Polynomial<P::kN>;

  static bool divide(const Poly& g, const Poly& f, Poly& h) {
    Polynomial<P::kN + 1> modulus = {-1, -1};
    modulus.back() = 1;
    const auto reduced = [](i32 value) { return static_cast<i16>(reduce<P::kQ>(value)); };
    std::ranges::transform(invert<P::kQ>(f, modulus), h.begin(), reduced);
    std::ranges::transform(times(h, g), h.begin(), reduced);
    return true;
  }
  static auto times(const Poly& h, const Poly& small) {
    return ring_product<P::kRing>(small, centre<P::kQ>(h));
  }
  static void encode(const Poly& h, u8* out) { radix_encode<P::kQ>(h, out); }
  static bool decode(const u8* in, Poly& h) { return radix_decode<P::kQ>(in, h); }
};

// The 768 sets keep 2^16 h as slots in [0, q).
template <class P>
struct TransformedKeys {
  using Poly = Polynomial<P::kN>;

  static bool divide(const Poly& g, const Poly& f, Poly& h) {
    ctru_ntt::Slots quotient;
    const bool invertible = ctru_ntt::divide(ctru_ntt::forward(g), ctru_ntt::forward(f), quotient);
    std::ranges::transform(quotient.values, h.begin(),
                           [](i16 value) { return static_cast<i16>(reduce<P::kQ>(value)); });
    return invertible;
  }
  static Poly times(const Poly& h, const Poly& small) {
    return ctru_ntt::inverse(ctru_ntt::multiply({h}, ctru_ntt::forward(small)));
  }
  static void encode(const Poly& h, u8* out) { pack<12>(h, out); }
  static bool decode(const u8* in, Poly& h) {
    unpack<12>(in, h);
    return std::ranges::max(h) < P::kQ;
  }
};

template <class P>
class Ctru {
  using Poly = Polynomial<P::kN>;
  using Keys = std::conditional_t<P::kRing == Ring::kPrime, PrimeKeys<P>, TransformedKeys<P>>;
  using Seed = std::array<u8, P::kSeedBytes>;
  using Message = std::array<u8, P::kMessageBytes>;

 public:
  struct PublicKey {
    Poly h;
    Bytes prefix;
  };
  struct SecretKey {
    Poly f;
    PublicKey public_key;
    Bytes z;
  };

  static void keygen(const u8* seed, u8* public_key, u8* secret_key) {
    Seed s;
    std::copy_n(seed, s.size(), s.begin());
    Poly f;
    Poly h;
    for (;; hash(kSha3_256, {s}, s)) {
      Sponge noise = noise_from(s);
      f = next_noise(noise);
      for (i16& value : f) value = static_cast<i16>(2 * value);
      f[0]++;
      if (Keys::divide(next_noise(noise), f, h)) break;
    }
    Keys::encode(h, public_key);
    for (i16& value : f) value = static_cast<i16>(2 * P::kEta + 1 - value);
    pack<4>(f, secret_key);
    std::copy_n(public_key, P::kPublicKeyBytes, secret_key + P::kPublicKeyOffset);
    std::copy_n(seed + P::kSeedBytes, P::kSeedBytes, secret_key + P::kZOffset);
  }

  static void encaps(const PublicKey& key, const u8* seed, u8* ciphertext, u8* shared_secret) {
    Message message;
    hash(kShake256, {Bytes(seed, P::kEncapsSeedBytes)}, message);
    encrypt(key, message, ciphertext, shared_secret);
  }

  static void decaps(const SecretKey& key, const u8* ciphertext, u8* shared_secret) {
    std::array<u8, P::kCiphertextBytes> again;
    encrypt(key.public_key, decrypt(key.f, ciphertext), again.data(), shared_secret);
    std::array<u8, P::kSharedSecretBytes> rejection;
    hash(kSha3_512, {key.public_key.prefix, key.z, Bytes(ciphertext, again.size())}, rejection);
    overwrite_if(mask_if_different(again, ciphertext), rejection, shared_secret);
  }

  static bool parse(const u8* bytes, PublicKey& key) {
    key.prefix = {bytes, P::kKeyPrefixBytes};
    return Keys::decode(bytes, key.h) && key.h != Poly{};
  }

  static bool parse(const u8* bytes, SecretKey& key) {
    unpack<4>(bytes, key.f);
    u32 faults = P::kN % 2 == 0 ? 0 : bytes[P::kPackedFBytes - 1] >> 4;
    for (int i = 0; i < P::kN; i++) {
      const int nibble = key.f[i];
      faults |= static_cast<u32>(4 * P::kEta + 1 - nibble) >> 31 | ((nibble & 1) ^ (i == 0 ? 0 : 1));
      key.f[i] = static_cast<i16>(2 * P::kEta + 1 - nibble);
    }
    key.z = {bytes + P::kZOffset, P::kSeedBytes};
    const bool f_is_valid = declassify(mask_if_nonzero(faults)) == 0;  // the caller is told of a bad key
    return f_is_valid && parse(bytes + P::kPublicKeyOffset, key.public_key);
  }

  static void public_key_of(const u8* secret_key, u8* public_key) {
    std::copy_n(secret_key + P::kPublicKeyOffset, P::kPublicKeyBytes, public_key);
  }

  // Writes the public key, or zeros unless h f is a valid g. The check is needed because a slight change to a
  // coefficient of h only adds noise: such a key still opens ciphertexts made for its own h, so no round trip
  // reveals the damage. A change to a slot is never slight.
  static void fitting_public_key_of(const u8* secret_key, u8* public_key)
    requires(P::kRing == Ring::kPrime)
  {
    std::fill_n(public_key, P::kPublicKeyBytes, 0);
    SecretKey key;
    if (!parse(secret_key, key)) return;
    i32 margins = 0;
    for (const i32 g : Keys::times(key.public_key.h, key.f))
      margins |= 2 * P::kEta - reduce<P::kQ>(g + P::kEta);
    if (declassify(mask_if_negative(margins)) == 0)
      public_key_of(secret_key, public_key);  // the caller is told
  }

 private:
  static Sponge noise_from(Bytes seed) {
    Sponge noise(kShake256);
    noise.absorb(seed);
    return noise;
  }

  static Poly next_noise(Sponge& noise) {
    std::array<u8, P::kNoiseBytes> bytes;
    noise.squeeze(bytes);
    return centred_binomial<P::kEta, P::kN>(bytes.data());
  }

  // This and decrypt() stay out of line, so that their large locals share the same part of the stack.
  [[gnu::noinline]] static void encrypt(const PublicKey& key, const Message& message, u8* ciphertext,
                                        u8* shared_secret) {
    std::array<u8, P::kSharedSecretBytes + P::kSeedBytes> secret_and_coin;
    hash(kSha3_512, {key.prefix, message}, secret_and_coin);
    std::copy_n(secret_and_coin.begin(), P::kSharedSecretBytes, shared_secret);
    Sponge noise = noise_from(Bytes(secret_and_coin).last(P::kSeedBytes));
    const auto product = Keys::times(key.h, next_noise(noise));
    const Poly error = P::kAddsError ? next_noise(noise) : Poly{};

    Poly c{};
    for (int j = 0; j < 2 * P::kMessageBytes; j++) {
      const u32 codeword = e8_encode(message[j / 2] >> 4 * (j % 2));
      for (int bit = 0; bit < 8; bit++) c[8 * j + bit] = static_cast<i16>(codeword >> bit & 1);
    }
    for (int i = 0; i < P::kN; i++) {
      c[i] = static_cast<i16>(P::compress(reduce<P::kQ>(product[i] + error[i]), c[i]));
    }
    pack<P::kD>(c, ciphertext);
  }

  [[gnu::noinline]] static Message decrypt(const Poly& f, const u8* ciphertext) {
    Poly c;
    unpack<P::kD>(ciphertext, c);
    const auto noisy = ring_product<P::kRing>(f, c);
    Message message;
    for (int j = 0; j < P::kMessageBytes; j++) {
      message[j] =
          static_cast<u8>(e8_decode<P::kD>(&noisy[16 * j]) | e8_decode<P::kD>(&noisy[16 * j + 8]) << 4);
    }
    return message;
  }
};

}  // namespace

#define CTRUGPU_DEFINE(P) \
  template <>             \
  const Implementation For<P>::kImplementation = RecordLoop<P, Ctru<P>>::implementation()
CTRUGPU_DEFINE(CtruPrime653);
CTRUGPU_DEFINE(CtruPrime761);
CTRUGPU_DEFINE(CtruPrime1277);
CTRUGPU_DEFINE(Ctru768);
CTRUGPU_DEFINE(Cntr768);
#undef CTRUGPU_DEFINE

}  // namespace ctrugpu::portable

// ML-KEM, step by step as in FIPS 203, whose algorithms and sections the comments name.
#include "scheme/ml_kem.hpp"

#include "base/constant_time.hpp"
#include "portable/ml_kem_ntt.hpp"
#include "portable/record_loop.hpp"
#include "portable/sponge.hpp"

namespace ctrugpu::portable {
namespace {

template <class P>
class MlKem {
  static constexpr int kN = ml_kem::kN;
  static constexpr int kQ = ml_kem::kQ;
  static constexpr size_t kSeedBytes = ml_kem::kSeedBytes;
  using Poly = ml_kem_ntt::Poly;
  using Vector = std::array<Poly, P::kK>;
  using Factors = std::array<ml_kem_ntt::Factor, P::kK>;
  using Seed = std::array<u8, kSeedBytes>;

 public:
  struct PublicKey {
    Vector t;
    std::array<Vector, P::kK> transposed_a;
    Seed hash;
  };
  struct SecretKey {
    Factors s;
    PublicKey public_key;
    Bytes z;
  };

  // Algorithms 13 and 16.
  static void keygen(const u8* seed, u8* public_key, u8* secret_key) {
    std::array<u8, 2 * kSeedBytes> rho_and_sigma;
    hash(kSha3_512, {Bytes(seed, kSeedBytes), std::array<u8, 1>{P::kK}}, rho_and_sigma);
    const Bytes rho = Bytes(rho_and_sigma).first(kSeedBytes);
    const Bytes sigma = Bytes(rho_and_sigma).last(kSeedBytes);
    declassify_bytes(rho.data(), rho.size());  // it is part of the public key

    Factors s;
    for (int i = 0; i < P::kK; i++) {
      const Poly transform = transformed_noise(sigma, i);
      encode<12>(transform, secret_key + i * ml_kem::kPolynomialBytes);
      s[i] = ml_kem_ntt::prepare(transform);
    }
    for (int i = 0; i < P::kK; i++) {
      Vector row;
      for (int j = 0; j < P::kK; j++) row[j] = sample_ntt(rho, j, i);
      const Poly t = plus(ml_kem_ntt::inner_product(row, s), transformed_noise(sigma, P::kK + i));
      encode<12>(t, public_key + i * ml_kem::kPolynomialBytes);
    }
    std::ranges::copy(rho, public_key + P::kRhoOffset);

    std::copy_n(public_key, P::kPublicKeyBytes, secret_key + P::kPublicKeyOffset);
    hash(kSha3_256, {Bytes(public_key, P::kPublicKeyBytes)}, {secret_key + P::kKeyHashOffset, kSeedBytes});
    std::copy_n(seed + kSeedBytes, kSeedBytes, secret_key + P::kZOffset);
  }

  // Algorithm 17.
  static void encaps(const PublicKey& key, const u8* message, u8* ciphertext, u8* shared_secret) {
    std::array<u8, P::kSharedSecretBytes + kSeedBytes> secret_and_r;
    hash(kSha3_512, {Bytes(message, kSeedBytes), key.hash}, secret_and_r);
    std::copy_n(secret_and_r.begin(), P::kSharedSecretBytes, shared_secret);
    encrypt(key, message, Bytes(secret_and_r).last(kSeedBytes), ciphertext);
  }

  // Algorithm 18.
  static void decaps(const SecretKey& key, const u8* ciphertext, u8* shared_secret) {
    std::array<u8, P::kCiphertextBytes> again;
    encaps(key.public_key, decrypt(key.s, ciphertext).data(), again.data(), shared_secret);
    std::array<u8, P::kSharedSecretBytes> rejection;
    hash(kShake256, {key.z, Bytes(ciphertext, again.size())}, rejection);
    overwrite_if(mask_if_different(again, ciphertext), rejection, shared_secret);
  }

  // Makes the modulus check of section 7.2, and refuses a blank key.
  static bool parse(const u8* bytes, PublicKey& key) {
    expand(bytes, key);
    return !is_blank(key) &&
           std::ranges::all_of(key.t, [](const Poly& t) { return std::ranges::max(t) < kQ; });
  }

  // Makes the hash check of section 7.3, and refuses a blank public key. Coefficients are read modulo q.
  static bool parse(const u8* bytes, SecretKey& key) {
    for (int i = 0; i < P::kK; i++) {
      key.s[i] = ml_kem_ntt::prepare(decode<12>(bytes + i * ml_kem::kPolynomialBytes));
    }
    expand(bytes + P::kPublicKeyOffset, key.public_key);
    key.z = {bytes + P::kZOffset, kSeedBytes};
    return !is_blank(key.public_key) &&
           std::ranges::equal(key.public_key.hash, Bytes(bytes + P::kKeyHashOffset, kSeedBytes));
  }

  static void public_key_of(const u8* secret_key, u8* public_key) {
    std::copy_n(secret_key + P::kPublicKeyOffset, P::kPublicKeyBytes, public_key);
  }

 private:
  // FIPS 203 allows t = 0, but then anyone can read the message from v, whatever the matrix is.
  static bool is_blank(const PublicKey& key) {
    return std::ranges::all_of(key.t, [](const Poly& t) { return t == Poly{}; });
  }

  // Algorithm 14, lines 2 to 8, and H(ek).
  static void expand(const u8* bytes, PublicKey& key) {
    const Bytes rho(bytes + P::kRhoOffset, kSeedBytes);
    for (int i = 0; i < P::kK; i++) {
      key.t[i] = decode<12>(bytes + i * ml_kem::kPolynomialBytes);
      for (int j = 0; j < P::kK; j++) key.transposed_a[i][j] = sample_ntt(rho, i, j);
    }
    hash(kSha3_256, {Bytes(bytes, P::kPublicKeyBytes)}, key.hash);
  }

  // The rest of algorithm 14.
  static void encrypt(const PublicKey& key, const u8* message, Bytes r, u8* ciphertext) {
    Factors y;
    for (int i = 0; i < P::kK; i++) y[i] = ml_kem_ntt::prepare(transformed_noise(r, i));
    for (int i = 0; i < P::kK; i++) {
      const Poly u = plus(dot(key.transposed_a[i], y), noise<P::kEta2>(r, P::kK + i));
      encode<P::kDu>(u, ciphertext + i * P::kUBytes);
    }
    const Poly v = plus(plus(dot(key.t, y), noise<P::kEta2>(r, 2 * P::kK)), decode<1>(message));
    encode<P::kDv>(v, ciphertext + P::kK * P::kUBytes);
  }

  // Algorithm 15.
  static Seed decrypt(const Factors& s, const u8* ciphertext) {
    Vector u;
    for (int i = 0; i < P::kK; i++) {
      u[i] = decode<P::kDu>(ciphertext + i * P::kUBytes);
      ml_kem_ntt::forward(u[i]);
    }
    Poly w = decode<P::kDv>(ciphertext + P::kK * P::kUBytes);
    const Poly product = dot(u, s);
    for (int i = 0; i < kN; i++) w[i] = static_cast<i16>(w[i] - product[i]);
    Seed message;
    encode<1>(w, message.data());
    return message;
  }

  // Algorithm 7. What it skips depends on rho alone, which is public.
  static Poly sample_ntt(Bytes rho, int first, int second) {
    Sponge source(kShake128);
    source.absorb(rho);
    source.absorb(std::array{static_cast<u8>(first), static_cast<u8>(second)});
    std::array<u8, kShake128.rate> block;
    Polynomial<kShake128.rate * 8 / 12> candidates;
    Polynomial<kN + candidates.size()> accepted;
    for (size_t count = 0; count < kN;) {
      source.squeeze(block);
      unpack<12>(block.data(), candidates);
      for (const i16 candidate : candidates) {
        accepted[count] = candidate;
        count += candidate < kQ ? 1 : 0;
      }
    }
    Poly a;
    std::copy_n(accepted.begin(), kN, a.begin());
    return a;
  }

  // Algorithm 8 on PRF(seed, nonce).
  template <int kEta>
  static Poly noise(Bytes seed, int nonce) {
    std::array<u8, kN * kEta / 4> bytes;
    hash(kShake256, {seed, std::array{static_cast<u8>(nonce)}}, bytes);
    return centred_binomial<kEta, kN>(bytes.data());
  }

  static Poly transformed_noise(Bytes seed, int nonce) {
    Poly a = noise<P::kEta1>(seed, nonce);
    ml_kem_ntt::forward(a);
    return a;
  }

  // The coefficients of the inner product of two vectors of transforms.
  static Poly dot(const Vector& a, const Factors& b) {
    Poly product = ml_kem_ntt::inner_product(a, b);
    ml_kem_ntt::inverse(product);
    return product;
  }

  static Poly plus(Poly a, const Poly& b) {
    for (int i = 0; i < kN; i++) a[i] = static_cast<i16>(a[i] + b[i]);
    return a;
  }

  // Algorithm 5, after Compress if kBits < 12.
  template <int kBits>
  static void encode(Poly a, u8* out) {
    for (i16& value : a) {
      const i16 small = Montgomery16<kQ>::shrink(value);
      const auto residue = static_cast<i16>(small + (small >> 15 & kQ));
      value = kBits == 12 ? residue : static_cast<i16>(ml_kem::compress<kBits>(residue));
    }
    pack<kBits>(a, out);
  }

  // Algorithm 6 without its reduction, then Decompress if kBits < 12.
  template <int kBits>
  static Poly decode(const u8* in) {
    Poly a;
    unpack<kBits>(in, a);
    if constexpr (kBits < 12) {
      for (i16& value : a) value = static_cast<i16>(ml_kem::decompress<kBits>(value));
    }
    return a;
  }
};

}  // namespace

template <>
const Implementation For<MlKem512>::kImplementation = RecordLoop<MlKem512, MlKem<MlKem512>>::implementation();
template <>
const Implementation For<MlKem768>::kImplementation = RecordLoop<MlKem768, MlKem<MlKem768>>::implementation();
template <>
const Implementation For<MlKem1024>::kImplementation =
    RecordLoop<MlKem1024, MlKem<MlKem1024>>::implementation();

}  // namespace ctrugpu::portable

// CTRU-Prime, CTRU and CNTR. The records of a group are hashed together, and their ring arithmetic is then
// done one record at a time.
#include "simd/ctru_keys.hpp"
#include "simd/e8_code.hpp"
#include "simd/implicit_rejection.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace {

template <class P>
class Ctru {
  using Poly = Polynomial<P::kN>;
  using Keys = std::conditional_t<P::kRing == Ring::kPrime, PrimeKeys<P>, TransformedKeys<P>>;
  using PublicKey = typename Keys::PublicKey;
  using SecretKey = CtruSecretKey<P>;
  using Messages = Rows<P::kMessageBytes>;
  using Noise = Rows<size_t{P::kAddsError ? 2 : 1} * P::kNoiseBytes>;

 public:
  static constexpr CpuKem kem() {
    CpuKem kem = {Keys::generate, encaps, decaps, kWays};
    // The tests' plain C++ keeps every vector on the stack.
    if (kTarget == Target::kGeneric512) kem.stack_bytes += kSpareStackBytes;
    if constexpr (P::kRing == Ring::kPrime) kem.public_key_of = Keys::fitting_public_key_of;
    return kem;
  }

 private:
  static Failure encaps(const Batch& batch) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    PublicKey h;
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      Rows<P::kEncapsSeedBytes> derived;
      Messages messages;
      Noise noise;
      Sponge(kShake256, group.count).absorb(seeds_of(group, derived.out())).squeeze(messages.out());
      hash_messages(group.count, group.keys, messages, group.secrets, noise);
      for (size_t way = 0; way < group.count; way++) {
        if (has_new_key(batch, start + way) && !Keys::parse(group.keys[way], h)) return bad_key(way);
        prefetch_next(batch, start + way);
        encrypt(h, messages[way], noise[way], group.outputs[way]);
      }
      return kNoFailure;
    });
  }

  static Failure decaps(const Batch& batch) {
    [[maybe_unused]] const TilesIf<kIsOnTiles<P>> tiles;
    typename Keys::SecretFactor factor;
    PublicKey h;
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      // A bad f is reported in the second loop, since an earlier record may have a bad h.
      size_t first_bad_f = group.count;
      Messages messages;
      for (size_t way = 0; way < group.count; way++) {
        if (has_new_key(batch, start + way)) {
          Poly f;
          SecretKey::read_f(group.keys[way], f);
          if (!SecretKey::f_is_valid(group.keys[way], f)) first_bad_f = lesser(first_bad_f, way);
          Keys::prepare(f, factor);
        }
        prefetch_next(batch, start + way);
        decrypt(factor, group.inputs[way], messages[way]);
      }

      const Column<const u8> public_keys = part(group.keys, P::kPublicKeyOffset, P::kPublicKeyBytes);
      Rows<P::kSharedSecretBytes> accepted;
      Rows<P::kSharedSecretBytes> rejected;
      Noise noise;
      hash_messages(group.count, public_keys, messages, accepted.out(), noise);
      Sponge(kSha3_512, group.count)
          .absorb(part(public_keys, 0, P::kKeyPrefixBytes))
          .absorb(part(group.keys, P::kZOffset, P::kSeedBytes))
          .absorb(group.inputs)
          .squeeze(rejected.out());

      for (size_t way = 0; way < group.count; way++) {
        if (way == first_bad_f) return bad_key(way);
        if (has_new_key(batch, start + way) && !Keys::parse(public_keys[way], h)) return bad_key(way);
        u8 again[P::kCiphertextBytes];
        encrypt(h, messages[way], noise[way], again);
        choose_secret<P>(any_difference<sizeof again>(again, group.inputs[way]), accepted[way], rejected[way],
                         group.secrets[way]);
      }
      return kNoFailure;
    });
  }

  // The hashing half of Encrypt.
  static void hash_messages(size_t ways, Column<const u8> public_keys, const Messages& messages,
                            Column<u8> shared_secrets, Noise& noise) {
    Rows<P::kSeedBytes> coins;
    Sponge(kSha3_512, ways)
        .absorb(part(public_keys, 0, P::kKeyPrefixBytes))
        .absorb(messages.in())
        .squeeze(shared_secrets)
        .squeeze(coins.out());
    Sponge(kShake256, ways).absorb(coins.in()).squeeze(noise.out());
  }

  // Compression needs no division: it gives the c with q2 sigma = c q + rest for |rest| <= q / 2, so c is
  // -rest / q modulo q2. Adding (q + 1) / 2 to sigma adds q2 / 2 to the rest.
  [[gnu::noinline]] static void encrypt(const PublicKey& h, const u8* message, const u8* noise,
                                        u8* ciphertext) {
    constexpr auto kMinusQInverse = static_cast<i16>(0 - inverse_mod_word(P::kQ));
    constexpr i16 kMask = P::kQ2 - 1;
    const Codewords<P::kN> codewords(message);
    Poly small;
    Poly c;
    binomial_noise<P::kEta>(noise, small);
    Keys::times(h, small, c);
    if constexpr (P::kAddsError) binomial_noise<P::kEta>(noise + P::kNoiseBytes, small);
    c.fill([&](int i) {
      const I16 half = codewords[i] & i16{P::kQ2 / 2};
      if constexpr (P::kAddsError) {
        return Field16<P::kQ>::centre(c[i] + (small[i] << P::kD) + half) * kMinusQInverse & kMask;
      } else {
        return (Field16<P::kQ>::centre(c[i]) * kMinusQInverse + half) & kMask;
      }
    });
    pack<P::kD>(c, ciphertext);
  }

  [[gnu::noinline]] static void decrypt(const typename Keys::SecretFactor& f, const u8* ciphertext,
                                        u8* message) {
    Poly c;
    unpack<P::kD>(ciphertext, c);
    Keys::times_f(f, c);
    decode_message<P::kD>(c, message);
  }
};

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET

namespace ctrugpu::simd {

#define CTRUGPU_DEFINE(P) \
  template <>             \
  const CpuKem For<P, CTRUGPU_TARGET::kTarget>::kKem = CTRUGPU_TARGET::Ctru<P>::kem()
CTRUGPU_DEFINE(CtruPrime653);
CTRUGPU_DEFINE(CtruPrime761);
CTRUGPU_DEFINE(CtruPrime1277);
CTRUGPU_DEFINE(Ctru768);
CTRUGPU_DEFINE(Cntr768);
#ifndef CTRUGPU_TARGET_AVX2
CTRUGPU_DEFINE(OnTiles<CtruPrime653>);
CTRUGPU_DEFINE(OnTiles<CtruPrime761>);
CTRUGPU_DEFINE(OnTiles<CtruPrime1277>);
#endif
#undef CTRUGPU_DEFINE

}  // namespace ctrugpu::simd

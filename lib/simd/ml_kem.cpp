// ML-KEM, with the algorithm numbers of FIPS 203. A group of records hashes together, and then takes turns at
// the ring. A small group's long hashes run beside its first matrix, which therefore comes before them.
#include "simd/implicit_rejection.hpp"
#include "simd/ml_kem_sampling.hpp"
#include "simd/scratch.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::ml_kem_ring {
namespace {

template <class P>
class MlKem {
  static constexpr int kK = P::kK;
  static constexpr size_t kSeedBytes = ml_kem::kSeedBytes;
  static constexpr size_t kPolynomialBytes = ml_kem::kPolynomialBytes;
  using SeedRows = Rows<kSeedBytes>;
  using Vector = Poly[kK];
  using Factors = Factor[kK];

  struct PublicKey {
    Vector t;
    Vector transposed_a[kK];
  };

  // A public key that has just been made from its seed. Its bytes are needed only for their hash.
  struct MadeKey {
    PublicKey key;
    u8 bytes[P::kPublicKeyBytes];
  };

  // Decapsulation goes deepest. It holds both keys and one set of factors, and for each way hashes and
  // samples. Plain C++ keeps its vectors on the stack as well.
  static constexpr size_t kWayBytes = 4096;
  static constexpr size_t kStackBytes =
      kTarget == Target::kGeneric512
          ? kWipedStackBytes
          : sizeof(Vector) + sizeof(PublicKey) + sizeof(Factors) + kWays * kWayBytes + kSpareStackBytes;

 public:
  static constexpr CpuKem kem() {
    return {keygen, encaps, decaps, kWays, nullptr, kStackBytes, decaps_from_seeds};
  }

 private:
  // Algorithm 16.
  static Failure keygen(const Batch& batch) {
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      Rows<P::kKeySeedBytes> derived;
      const Column<const u8> seeds = seeds_of(group, derived.out());
      SeedRows rho;
      SeedRows sigma;
      split_seeds(seeds, group.count, rho, sigma);

      BackgroundHash key_hash(kSha3_256, group.count,
                              {group.outputs.data, group.outputs.size, group.outputs.stride});
      key_hash.wait_for(P::kPublicKeyBytes);
      MatrixSampler matrix(rho.in(), group.count, kK, MatrixSampler::kPlain, key_hash);
      NoiseSampler<P::kEta1> noise(sigma.in(), group.count, 0, 2 * kK);
      for (size_t way = 0; way < group.count; way++) {
        u8* public_key = group.outputs[way];
        u8* secret_key = group.secrets[way];
        prefetch_next(batch, start + way);
        Vector s;
        Factors factors;
        make_s(noise, s, factors);
        for (size_t i = 0; i < kK; i++) encode_entry(s[i], i, secret_key);
        for (size_t i = 0; i < kK; i++) {
          if (way + 1 == group.count) key_hash.wait_for(P::kPublicKeyBytes - i * kPolynomialBytes);
          Vector row;
          Poly t;
          make_t(matrix, noise, factors, row, t);
          encode_entry(t, i, public_key);
        }
        std::memcpy(public_key + P::kRhoOffset, rho[way], kSeedBytes);
        std::memcpy(secret_key + P::kPublicKeyOffset, public_key, P::kPublicKeyBytes);
        std::memcpy(secret_key + P::kZOffset, seeds[way] + kSeedBytes, kSeedBytes);
      }
      key_hash.finish(part(group.secrets, P::kKeyHashOffset, kSeedBytes));
      return kNoFailure;
    });
  }

  // Algorithm 17, with the modulus check of section 7.2. It also refuses a blank key.
  static Failure encaps(const Batch& batch) {
    PublicKey key;
    SeedRows hashes;
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      const size_t new_keys = count_new_keys(group, start);
      BackgroundHash key_hash(kSha3_256, new_keys, group.keys);
      MatrixSampler matrix = matrix_of(group.keys, new_keys, key_hash);
      if (new_keys != 0) {
        expand(group.keys[0], matrix, key);
        key_hash.finish(hashes.out());
      }
      Rows<P::kEncapsSeedBytes> derived;
      const Column<const u8> messages = seeds_of(group, derived.out());
      const Column<const u8> shared_hash = {hashes[0], kSeedBytes, 0};
      Encryptor encryptor(group.keys.shared() ? shared_hash : hashes.in(), messages, group.count,
                          group.secrets);
      for (size_t way = 0; way < group.count; way++) {
        if (way < new_keys) {
          if (way != 0) expand(group.keys[way], matrix, key);
          if (!is_reduced(key.t) || is_blank(group.keys[way])) return bad_key(way);
        }
        prefetch_next(batch, start + way);
        encryptor.encrypt(key, messages[way], group.outputs[way]);
      }
      return kNoFailure;
    });
  }

  // Algorithm 18, with the hash check of section 7.3. It also refuses a blank public key. Coefficients are
  // read modulo q.
  static Failure decaps(const Batch& batch) {
    Vector s;
    PublicKey key;
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      const size_t new_keys = count_new_keys(group, start);
      const Column<const u8> public_keys = part(group.keys, P::kPublicKeyOffset, P::kPublicKeyBytes);
      const Column<const u8> hashes = part(group.keys, P::kKeyHashOffset, kSeedBytes);
      BackgroundHash rejection(kShake256, group.count, group.inputs);
      rejection.prefix(part(group.keys, P::kZOffset, kSeedBytes));
      BackgroundHash key_hash(kSha3_256, new_keys, public_keys, &rejection);
      MatrixSampler matrix = matrix_of(public_keys, new_keys, key_hash);
      SeedRows true_hashes;
      if (new_keys != 0) {
        expand(public_keys[0], matrix, key);
        key_hash.finish(true_hashes.out());
      }
      Rows<P::kSharedSecretBytes> rejected;
      rejection.finish(rejected.out());

      SeedRows messages;
      for (size_t way = 0; way < group.count; way++) {
        if (way < new_keys) {
          if (std::memcmp(true_hashes[way], hashes[way], kSeedBytes) != 0 || is_blank(public_keys[way]))
            return bad_key(way);
          decode_vector(group.keys[way], s);
        }
        decrypt(s, group.inputs[way], messages[way]);
      }

      Rows<P::kSharedSecretBytes> accepted;
      Encryptor encryptor(hashes, messages.in(), group.count, accepted.out());
      for (size_t way = 0; way < group.count; way++) {
        if (way != 0 && way < new_keys) expand(public_keys[way], matrix, key);
        prefetch_next(batch, start + way);
        encryptor.check(key, messages[way], group.inputs[way], accepted[way], rejected[way],
                        group.secrets[way]);
      }
      return kNoFailure;
    });
  }

  // Algorithms 16 and 18 as one, which samples each matrix and hashes each public key only once. Encryption
  // needs that hash, so all of a group's public keys wait for it in scratch memory.
  static Failure decaps_from_seeds(const Batch& batch) {
    return with_scratch(lesser(batch.count, kWays) * sizeof(MadeKey), batch, make_keys_and_decaps);
  }

  static Failure make_keys_and_decaps(const Batch& batch, void* scratch) {
    auto* made = static_cast<MadeKey*>(scratch);
    const Column<const u8> public_keys = {made->bytes, P::kPublicKeyBytes, sizeof(MadeKey)};
    return for_each_group(batch, [&](const Batch& group, size_t start) {
      SeedRows messages;
      Rows<P::kSharedSecretBytes> rejected;
      make_keys_and_decrypt(group, made, messages, rejected.out());
      SeedRows hashes;
      Sponge(kSha3_256, group.count).absorb(public_keys).squeeze(hashes.out());

      Rows<P::kSharedSecretBytes> accepted;
      Encryptor encryptor(hashes.in(), messages.in(), group.count, accepted.out());
      for (size_t way = 0; way < group.count; way++) {
        prefetch_next(batch, start + way);
        encryptor.check(made[way].key, messages[way], group.inputs[way], accepted[way], rejected[way],
                        group.secrets[way]);
      }
      return kNoFailure;
    });
  }

  // Makes a group's public keys, messages and rejection secrets.
  [[gnu::noinline]] static void make_keys_and_decrypt(const Batch& group, MadeKey* made, SeedRows& messages,
                                                      Column<u8> rejected) {
    SeedRows rho;
    SeedRows sigma;
    split_seeds(group.keys, group.count, rho, sigma);
    BackgroundHash rejection(kShake256, group.count, group.inputs);
    rejection.prefix(part(group.keys, kSeedBytes, kSeedBytes));
    MatrixSampler matrix(rho.in(), group.count, kK, MatrixSampler::kPlain, rejection);
    NoiseSampler<P::kEta1> noise(sigma.in(), group.count, 0, 2 * kK);
    for (size_t way = 0; way < group.count; way++) {
      PublicKey& key = made[way].key;
      Vector s;
      Factors factors;
      make_s(noise, s, factors);
      decrypt(s, group.inputs[way], messages[way]);
      for (size_t i = 0; i < kK; i++) {
        Vector row;
        make_t(matrix, noise, factors, row, key.t[i]);
        encode_entry(key.t[i], i, made[way].bytes);
        for (size_t j = 0; j < kK; j++) key.transposed_a[j][i].fill([&](int at) { return row[j][at]; });
      }
      std::memcpy(made[way].bytes + P::kRhoOffset, rho[way], kSeedBytes);
    }
    rejection.finish(rejected);
  }

  // Algorithm 13, line 1.
  static void split_seeds(Column<const u8> seeds, size_t count, SeedRows& rho, SeedRows& sigma) {
    static constexpr u8 kRank = kK;
    Sponge(kSha3_512, count)
        .absorb(part(seeds, 0, kSeedBytes))
        .absorb({&kRank, 1, 0})
        .squeeze(rho.out())
        .squeeze(sigma.out());
    declassify_bytes(&rho, sizeof rho);  // it is part of the public key
  }

  // Algorithm 13's secret vector, as residues and as factors.
  [[gnu::noinline]] static void make_s(NoiseSampler<P::kEta1>& noise, Vector& s, Factors& factors) {
    for (size_t j = 0; j < kK; j++) {
      noise.next(s[j]);
      transform(s[j]);
      prepare<1>(s[j], factors[j]);
      s[j].fill([&](int i) { return residue(s[j][i]); });
    }
  }

  // The next row of A, and the next entry of t = A s + e as residues.
  [[gnu::noinline]] static void make_t(MatrixSampler& matrix, NoiseSampler<P::kEta1>& noise, const Factors& s,
                                       Vector& row, Poly& t) {
    static_assert(kSumBound + kTransformBound <= Field::kMaxMagnitude);
    Poly error;
    noise.next(error);
    transform(error);
    for (Poly& entry : row) matrix.next(entry);
    inner_product(row, s, t);
    t.fill([&](int i) { return residue(t[i] + error[i]); });
  }

  static MatrixSampler matrix_of(Column<const u8> public_keys, size_t count, BackgroundHash& background) {
    return {part(public_keys, P::kRhoOffset, kSeedBytes), count, kK, MatrixSampler::kTransposed, background};
  }

  // Algorithm 14, lines 2 to 8, on the matrix's next key.
  [[gnu::noinline]] static void expand(const u8* bytes, MatrixSampler& matrix, PublicKey& key) {
    decode_vector(bytes, key.t);
    for (Vector& row : key.transposed_a) {
      for (Poly& entry : row) matrix.next(entry);
    }
  }

  // The rest of algorithm 14, for the records of a group in turn.
  class Encryptor {
   public:
    // Also derives the shared secrets.
    [[gnu::noinline]] Encryptor(Column<const u8> hashes, Column<const u8> messages, size_t records,
                                Column<u8> shared_secrets)
        : y_(coins(hashes, messages, records, shared_secrets), records, 0, kK),
          errors_(r_.in(), records, kK, kK + 1) {}

    // The products come out 2^du times too large, as compress() wants them.
    [[gnu::noinline]] void encrypt(const PublicKey& key, const u8* message, u8* ciphertext) {
      static_assert(kProductBound + (P::kEta2 << P::kDu) <= kCompressBound);
      Factors y;
      Poly small;
      for (Factor& factor : y) {
        y_.next(small);
        transform(small);
        prepare<kInverseScale << P::kDu>(small, factor);
      }
      Poly product;
      size_t at = 0;
      for (const Vector& row : key.transposed_a) {
        dot(row, y, product);
        errors_.next(small);
        encode<P::kDu>(ciphertext + at, P::kCiphertextBytes - at,
                       [&](int i) { return compress<P::kDu>(product[i] + (small[i] << P::kDu)); });
        at += P::kUBytes;
      }

      // A message bit decompresses to (q + 1) / 2, which is a half modulo q.
      constexpr i64 kRescale = inverse_mod_prime(1 << (P::kDu - P::kDv), kQ);
      u8 bits[kSeedBytes + kVectorBytes] = {};
      std::memcpy(bits, message, kSeedBytes);
      dot(key.t, y, product);
      errors_.next(small);
      encode<P::kDv>(ciphertext + at, P::kVBytes, [&](int i) {
        const I16 halves = small[i] + small[i] + unpack_vector<1>(bits, sizeof bits, i);
        return compress<P::kDv>(Field::multiply(product[i], Field::kConstant<kRescale>) +
                                (halves << (P::kDv - 1)));
      });
    }

    // Algorithm 18, lines 8 to 12.
    void check(const PublicKey& key, const u8* message, const u8* ciphertext, const u8* accepted,
               const u8* rejected, u8* shared_secret) {
      u8 again[P::kCiphertextBytes];
      encrypt(key, message, again);
      choose_secret<P>(any_difference<sizeof again>(again, ciphertext), accepted, rejected, shared_secret);
    }

   private:
    Column<const u8> coins(Column<const u8> hashes, Column<const u8> messages, size_t records,
                           Column<u8> shared_secrets) {
      Sponge(kSha3_512, records).absorb(messages).absorb(hashes).squeeze(shared_secrets).squeeze(r_.out());
      return r_.in();
    }

    SeedRows r_;
    NoiseSampler<P::kEta1> y_;
    NoiseSampler<P::kEta2> errors_;
  };

  // Algorithm 15.
  [[gnu::noinline]] static void decrypt(const Vector& s, const u8* ciphertext, u8* message) {
    static_assert(kProductBound + kQ <= kCompressBound);
    Factors u;
    Poly values;
    size_t at = 0;
    for (Factor& factor : u) {
      values.fill([&](int i) { return decompress<P::kDu>(ciphertext + at, P::kCiphertextBytes - at, i); });
      transform(values);
      prepare<kInverseScale>(values, factor);
      at += P::kUBytes;
    }
    dot(s, u, values);
    u8 bits[kSeedBytes + kVectorBytes];
    encode<1>(bits, sizeof bits, [&](int i) {
      const I16 w = Field::centre(decompress<P::kDv>(ciphertext + at, P::kVBytes, i) - values[i]);
      return as<I16>(as<U16>(i16{kQ / 4} - magnitude(w)) >> 15);
    });
    std::memcpy(message, bits, kSeedBytes);
  }

  // How many of a group's records, from its first on, bring a key that the batch has not yet seen.
  static size_t count_new_keys(const Batch& group, size_t start) {
    if (!group.keys.shared()) return group.count;
    return start == 0 ? 1 : 0;
  }

  // Either key starts with a vector, and is at least as long as a public key.
  static void decode_vector(const u8* key, Vector& vector) {
    for (size_t j = 0; j < kK; j++) {
      decode(key + j * kPolynomialBytes, P::kPublicKeyBytes - j * kPolynomialBytes, vector[j]);
    }
  }

  // Writes one entry of the vector with which a key starts, and may spoil the bytes after it.
  [[gnu::noinline]] static void encode_entry(const Poly& residues, size_t index, u8* key) {
    const size_t at = index * kPolynomialBytes;
    encode<12>(key + at, P::kPublicKeyBytes - at, [&](int i) { return residues[i]; });
  }

  static bool is_reduced(const Vector& t) {
    u32 faults = 0;
    for (const Poly& a : t) faults |= Poly::any([&](int i) { return (i16{kQ - 1} - a[i]) >> 15; });
    return faults == 0;
  }

  // Whether t is zero. The key is public, so this may stop at the first word that is not.
  static bool is_blank(const u8* public_key) {
    for (size_t at = 0; at < P::kVectorBytes; at += sizeof(u64)) {
      if (load<u64>(public_key + at) != 0) return false;
    }
    return true;
  }

  static CTRUGPU_INLINE void dot(const Vector& a, const Factors& b, Poly& product) {
    inner_product(a, b, product);
    inverse_transform(product);
  }
};

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET::ml_kem_ring

namespace ctrugpu::simd {

#define CTRUGPU_DEFINE(P) \
  template <>             \
  const CpuKem For<P, CTRUGPU_TARGET::kTarget>::kKem = CTRUGPU_TARGET::ml_kem_ring::MlKem<P>::kem()
CTRUGPU_DEFINE(MlKem512);
CTRUGPU_DEFINE(MlKem768);
CTRUGPU_DEFINE(MlKem1024);
#undef CTRUGPU_DEFINE

}  // namespace ctrugpu::simd

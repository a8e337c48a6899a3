// The hybrids of scheme/hybrid.hpp. ML-KEM takes the whole batch, so that it expands a shared key once.
// X25519 then takes it in runs of records that share an inversion.
#include "scheme/hybrid_halves.hpp"
#include "simd/curve.hpp"
#include "simd/sponge.hpp"
#include "simd/x25519.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace {

using hybrid::x25519_part;

template <class P>
class Hybrid {
  using MlKem = For<typename P::MlKem, kTarget>;
  static constexpr size_t kMlKemSecretBytes = P::MlKem::kSharedSecretBytes;
  static constexpr Column<const u8> kBasePoint = {};

  // Scratch space for each record in a run.
  template <size_t kBytes>
  struct RunRows {
    u8 bytes[curve::kMaxRecords][kBytes];
    Column<u8> column() { return {bytes[0], kBytes, kBytes}; }
  };
  using CurveRows = RunRows<x25519::kBytes>;

 public:
  static constexpr CpuKem kem() {
    return {keygen, encaps, decaps, kWays, public_key_of, kWipedStackBytes, decaps_from_seeds};
  }

 private:
  static Failure keygen(const Batch& batch) {
    for_each_run(batch, [](const Batch& run) {
      for_each_group(run, start_keys);
      const Column<u8> points = x25519_part(run.outputs);
      curve::multiply(run.count, scalars_in(run.secrets), kBasePoint, points);
      if constexpr (P::kIsXWing) copy(run.count, points, hybrid::key_points<P>(run.secrets));
    });
    return kNoFailure;
  }

  static Failure start_keys(const Batch& group, size_t /*start*/) {
    Rows<P::kKeySeedBytes> derived;
    const Column<const u8> seeds = seeds_of(group, derived.out());
    if constexpr (P::kIsXWing) {
      Rows<P::kKeyMaterialBytes> material;
      Sponge(kShake256, group.count).absorb(seeds).squeeze(material.out());
      copy(group.count, seeds, group.secrets);
      hybrid::start_keygen<P>(MlKem::kKem, group, material.in());
    } else {
      hybrid::start_keygen<P>(MlKem::kKem, group, seeds);
    }
    return kNoFailure;
  }

  static Failure encaps(const Batch& batch) {
    const Failure failure = hybrid::start_exchange<P>(MlKem::kKem, batch);
    if (!failure) for_each_run(batch, finish_encaps);
    return failure;
  }

  [[gnu::noinline]] static void finish_encaps(const Batch& run) {
    CurveRows e;
    for_each_group(run, [&](const Batch& group, size_t start) {
      Rows<P::kEncapsSeedBytes> derived;
      copy(group.count, x25519_part(seeds_of(group, derived.out())), e.column().from(start));
      return kNoFailure;
    });
    const Column<const u8> scalars = e.column();
    const Column<const u8> key_points = x25519_part(run.keys);
    const Column<u8> ciphertext_points = x25519_part(run.outputs);
    CurveRows curve_secrets;
    curve::multiply_with_base(run.count, scalars, key_points, curve_secrets.column(), ciphertext_points);
    combine(run, curve_secrets.column(), ciphertext_points, key_points);
  }

  static Failure decaps(const Batch& batch) {
    const Failure failure = hybrid::start_exchange<P>(MlKem::kKem, batch);
    if (!failure) for_each_run(batch, finish_decaps);
    return failure;
  }

  [[gnu::noinline]] static void finish_decaps(const Batch& run) {
    const Column<const u8> ciphertext_points = x25519_part(run.inputs);
    CurveRows curve_secrets;
    curve::multiply(run.count, scalars_in(run.keys), ciphertext_points, curve_secrets.column());
    combine(run, curve_secrets.column(), ciphertext_points, hybrid::key_points<P>(run.keys));
  }

  // A key that has just been made is never bad, so only the ciphertexts are checked.
  static Failure decaps_from_seeds(const Batch& batch) {
    for (size_t i = 0; i < batch.count; i++) {
      if (hybrid::has_low_order(x25519_part(batch.inputs)[i])) return {i, Status::kBadCiphertext};
    }
    for_each_run(batch, [](const Batch& run) {
      if constexpr (P::kIsXWing) {
        RunRows<P::kKeyMaterialBytes> material;
        for_each_group(run, [&](const Batch& group, size_t start) {
          Sponge(kShake256, group.count).absorb(group.keys).squeeze(material.column().from(start));
          return kNoFailure;
        });
        decaps_from_material(run, material.column());
      } else {
        decaps_from_material(run, run.keys);
      }
    });
    return kNoFailure;
  }

  static void decaps_from_material(const Batch& run, Column<const u8> material) {
    Batch half = hybrid::ml_kem_half<P>(run);
    half.keys = hybrid::ml_kem_part(material);
    MlKem::kKem.decaps_from_seeds(half);
    finish_from_scalars(run, x25519_part(material));
  }

  [[gnu::noinline]] static void finish_from_scalars(const Batch& run, Column<const u8> scalars) {
    const Column<const u8> ciphertext_points = x25519_part(run.inputs);
    CurveRows curve_secrets;
    CurveRows key_points;  // only X-Wing has a use for them
    if constexpr (P::kIsXWing) {
      curve::multiply_with_base(run.count, scalars, ciphertext_points, curve_secrets.column(),
                                key_points.column());
    } else {
      curve::multiply(run.count, scalars, ciphertext_points, curve_secrets.column());
    }
    combine(run, curve_secrets.column(), ciphertext_points, key_points.column());
  }

  // Completes shared secrets that start with ML-KEM's.
  static void combine(const Batch& run, Column<const u8> curve_secrets, Column<const u8> ciphertext_points,
                      Column<const u8> key_points) {
    if constexpr (P::kIsXWing) {
      for_each_group(run, [&](const Batch& group, size_t start) {
        Sponge(kSha3_256, group.count)
            .absorb(part(group.secrets, 0, kMlKemSecretBytes))
            .absorb(curve_secrets.from(start))
            .absorb(ciphertext_points.from(start))
            .absorb(key_points.from(start))
            .absorb({P::kLabel, sizeof P::kLabel, 0})
            .squeeze(group.secrets);
        return kNoFailure;
      });
    } else {
      copy(run.count, curve_secrets, x25519_part(run.secrets));
    }
  }

  static void public_key_of(const u8* secret_key, u8* public_key) {
    const auto multiply_base = [](const u8* scalar, u8* point) {
      curve::multiply(1, {scalar, x25519::kBytes, 0}, kBasePoint, {point, x25519::kBytes, 0});
    };
    hybrid::public_key_of<P>(keygen, multiply_base, secret_key, public_key);
  }

  static Column<const u8> scalars_in(Column<const u8> secret_keys) {
    return part(secret_keys, P::kScalarOffset, x25519::kBytes);
  }

  static CTRUGPU_INLINE void copy(size_t count, Column<const u8> from, Column<u8> to) {
    for (size_t i = 0; i < count; i++) std::memcpy(to[i], from[i], from.size);
  }

  static CTRUGPU_INLINE void for_each_run(const Batch& batch, void (*work)(const Batch&)) {
    for (size_t start = 0; start < batch.count; start += curve::kMaxRecords)
      work(batch.slice(start, lesser(curve::kMaxRecords, batch.count - start)));
  }
};

void multiply_in_runs(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results) {
  for (size_t start = 0; start < count; start += curve::kMaxRecords) {
    curve::multiply(lesser(curve::kMaxRecords, count - start), scalars.from(start), points.from(start),
                    results.from(start));
  }
}

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET

namespace ctrugpu::simd {

template <>
const CpuKem For<XWing, CTRUGPU_TARGET::kTarget>::kKem = CTRUGPU_TARGET::Hybrid<XWing>::kem();
template <>
const CpuKem For<X25519MlKem768, CTRUGPU_TARGET::kTarget>::kKem =
    CTRUGPU_TARGET::Hybrid<X25519MlKem768>::kem();

template <>
const CurveMultiply CurveFor<CTRUGPU_TARGET::kTarget>::kMultiply = CTRUGPU_TARGET::multiply_in_runs;

}  // namespace ctrugpu::simd

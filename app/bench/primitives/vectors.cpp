// The primitives of the vector back ends, compiled once for each target.
#include "app/bench/primitives/operations.hpp"
#include "simd/field32.hpp"
#include "simd/ntt.hpp"
#include "simd/ring_product.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace {

using primitives::Call;
using primitives::CpuFunction;

template <class Op>
void multiply_in_ring(const Call& call) {
  [[maybe_unused]] const TilesIf<kIsOnTiles<Op>> tiles;
  using Products = RingModulo<Op::kRing, Op::kN, Op::kQ, kIsOnTiles<Op>>;
  using Field = typename Products::Field;
  static_assert(Op::kMaxSmall <= Products::Product::kMaxSmall);
  Polynomial<Op::kN> small{};
  Polynomial<Op::kN> large{};
  Polynomial<Op::kN> product;
  using HalfVector [[gnu::vector_size(kLanes)]] = i8;
  for (size_t record = 0; record < call.count; record++) {
    if (record == 0 || !call.shared_key) {
      std::memcpy(large.vectors, call.key<Op>(record).at, sizeof(typename Op::Key));
      large.fill([&](int i) { return Field::lower(large[i]); });
    }
    i8 bytes[Polynomial<Op::kN>::kUsedVectors * kLanes] = {};
    std::memcpy(bytes, call.input<Op>(record).at, sizeof(typename Op::Input));
    small.fill([&](int i) { return __builtin_convertvector(load<HalfVector>(bytes + i * kLanes), I16); });
    const typename Products::Product values(small, large);
    product.fill([&](int i) { return Field::lift(Products::template scaled<1>(values, i)); });
    std::memcpy(call.output<Op>(record).at, product.vectors, sizeof(typename Op::Output));
  }
}

template <class T>
struct Steps {
  using Field = std::conditional_t<sizeof(typename T::Value) == 2, Field16<T::kQ>, Field32<T::kQ>>;
  using Vector = typename Field::Vector;
  static constexpr int kSize = T::kN;
  static constexpr int kFactors = 1;
  static constexpr int kLayers = std::countr_zero(unsigned{kSize});
  static constexpr int kVectors = kSize / kLanesOf<Vector>;
  static constexpr i64 root(int layer, int index) { return T::twiddle((1 << layer) + index); }

  static void forward(const Call& call) {
    for (size_t record = 0; record < call.count; record++) {
      Vector* values = copy_to_output(call, record);
      Ntt<Steps>::template forward<kInputBound>(values);
      CTRUGPU_UNROLL_BY(4)
      for (int i = 0; i < kVectors; i++) values[i] = Field::lift(Field::centre(values[i]));
    }
  }

  static void pointwise(const Call& call) {
    for (size_t record = 0; record < call.count; record++) {
      const auto* a = reinterpret_cast<const Vector*>(call.key<T>(record).at);
      const auto* b = reinterpret_cast<const Vector*>(call.input<T>(record).at);
      auto* product = reinterpret_cast<Vector*>(call.output<T>(record).at);
      CTRUGPU_UNROLL_BY(4)
      for (int i = 0; i < kVectors; i++) product[i] = Field::lift(Field::multiply(a[i], b[i]));
    }
  }

  static void inverse(const Call& call) {
    for (size_t record = 0; record < call.count; record++) {
      Vector* values = copy_to_output(call, record);
      Ntt<Steps>::template inverse<kInputBound>(values);
      CTRUGPU_UNROLL_BY(4)
      for (int i = 0; i < kVectors; i++) {
        values[i] = Field::lift(Field::multiply(values[i], Field::template kConstant<T::kInverseScale>));
      }
    }
  }

 private:
  static constexpr bool kCentresInput = 2 * i64{T::kQ} > Field::kMaxMagnitude;
  static constexpr i64 kInputBound = kCentresInput ? Field::kCentredBound : T::kQ - 1;

  static CTRUGPU_INLINE Vector* copy_to_output(const Call& call, size_t record) {
    const auto* input = reinterpret_cast<const Vector*>(call.input<T>(record).at);
    auto* output = reinterpret_cast<Vector*>(call.output<T>(record).at);
    CTRUGPU_UNROLL_BY(16)
    for (int i = 0; i < kVectors; i++) output[i] = kCentresInput ? Field::centre(input[i]) : input[i];
    return output;
  }
};

template <class Op>
consteval std::array<CpuFunction, 3> functions_of() {
  if constexpr (requires { Op::kRing; }) {
    return {multiply_in_ring<Op>};
  } else {
    return {Steps<Op>::forward, Steps<Op>::pointwise, Steps<Op>::inverse};
  }
}

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET

namespace ctrugpu::primitives {

template <class Op, simd::Target kFor>
const std::array<CpuFunction, 3> OnVectors<Op, kFor>::kFunctions = simd::CTRUGPU_TARGET::functions_of<Op>();

using simd::CTRUGPU_TARGET::kTarget;
template struct OnVectors<PrimeProduct<CtruPrime653>, kTarget>;
template struct OnVectors<PrimeProduct<CtruPrime761>, kTarget>;
template struct OnVectors<PrimeProduct<CtruPrime1277>, kTarget>;
#ifndef CTRUGPU_TARGET_AVX2
template struct OnVectors<simd::OnTiles<PrimeProduct<CtruPrime653>>, kTarget>;
template struct OnVectors<simd::OnTiles<PrimeProduct<CtruPrime761>>, kTarget>;
template struct OnVectors<simd::OnTiles<PrimeProduct<CtruPrime1277>>, kTarget>;
#endif
template struct OnVectors<Dilithium, kTarget>;
template struct OnVectors<Falcon<512>, kTarget>;
template struct OnVectors<Falcon<1024>, kTarget>;
template struct OnVectors<FalconKeygen<512>, kTarget>;
template struct OnVectors<FalconKeygen<1024>, kTarget>;

}  // namespace ctrugpu::primitives

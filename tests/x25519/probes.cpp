#include "tests/x25519/probes.hpp"

#include "simd/x25519.hpp"
#include "simd/x25519_field.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {
namespace {

using Number = test::FieldProbe::Number;
using Factor = Field::Factor;
using Product = Field::Product;

template <class T>
T read(const Number* numbers) {
  return each_limb<T>([&](int i) {
    U64 limb = {};
    for (int lane = 0; lane < kLanesOf<U64>; lane++) limb[lane] = numbers[lane].limbs[i];
    return limb;
  });
}

template <class T>
void write(const T& value, Number* numbers) {
  for (size_t i = 0; i < std::extent_v<decltype(value.limbs)>; i++) {
    for (int lane = 0; lane < kLanesOf<U64>; lane++) numbers[lane].limbs[i] = value.limbs[i][lane];
  }
}

template <auto kFunction, class A>
void unary(const Number* a, const Number* /*b*/, Number* result) {
  write(kFunction(read<A>(a)), result);
}

template <auto kFunction, class A, class B>
void binary(const Number* a, const Number* b, Number* result) {
  write(kFunction(read<A>(a), read<B>(b)), result);
}

constexpr test::CurveProbe kCurveProbe = {
    {kLanesOf<U64>, Field::kLimbs, Field::offset, Field::factor_bound, Field::product_bound,
     binary<Field::multiply, Factor, Factor>, unary<Field::square, Factor>,
     binary<Field::add, Product, Product>, binary<Field::subtract, Product, Product>,
     unary<Field::factor, Product>, binary<Field::add_a24_times, Product, Factor>,
     unary<Field::from_51, Limbs51>, unary<Field::to_51, Product>},
    kMaxRecords,
    multiply,
    multiply_with_base};

}  // namespace
}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

template <>
const ctrugpu::test::CurveProbe ctrugpu::test::CurveProbeFor<ctrugpu::simd::CTRUGPU_TARGET::kTarget>::kProbe =
    ctrugpu::simd::CTRUGPU_TARGET::curve::kCurveProbe;

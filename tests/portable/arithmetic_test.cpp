// Portable's arithmetic against its definitions. Every other back end is held against portable.
#include "portable/ctru_ntt.hpp"
#include "portable/division_steps.hpp"
#include "scheme/ctru.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/polynomials.hpp"

namespace ctrugpu::test {
namespace {

namespace ntt = portable::ctru_ntt;

template <size_t kN>
portable::Polynomial<kN> polynomial_of(const Values& values) {
  portable::Polynomial<kN> polynomial;
  std::ranges::copy(values, polynomial.begin());
  return polynomial;
}

// Also requires what each routine promises: that no value is larger than the modulus.
Values centred(std::span<const i16> values, int modulus, i64 factor = 1) {
  REQUIRE(std::ranges::all_of(values, [&](i16 value) { return std::abs(value) <= modulus; }));
  Values result;
  for (const i16 value : values) result.push_back(static_cast<i16>(centred_mod(value * factor, modulus)));
  return result;
}

template <Ring kRing, int kN>
void check_ring_product(int largest_small, int largest) {
  CAPTURE(kN);
  for (const Values& a : extreme_operands(kN, largest_small)) {
    for (const Values& b : extreme_operands(kN, largest)) {
      const auto found = portable::ring_product<kRing>(polynomial_of<kN>(a), polynomial_of<kN>(b));
      REQUIRE(std::ranges::equal(found, schoolbook(kRing, a, b)));
    }
  }
}

template <int kN, int kQ>
void check_inverses(const std::vector<Values>& elements) {
  CAPTURE(kN, kQ);
  portable::Polynomial<kN + 1> modulus = {-1, -1};
  modulus.back() = 1;
  Values one(kN);
  one[0] = 1;
  for (const Values& a : elements) {
    const Values inverse = centred(portable::invert<kQ>(polynomial_of<kN>(a), modulus), kQ);
    const bool zero = centred(a, kQ) == Values(kN);
    REQUIRE((zero ? inverse == Values(kN) : schoolbook(Ring::kPrime, a, inverse, kQ) == one));
  }
}

// The estimate of a quotient only worsens as the value grows, and fails first beside a multiple.
template <u32 kDivisor>
void check_division() {
  CAPTURE(kDivisor);
  constexpr i64 kEnd = i64{1} << 31;
  constexpr i64 kMaxReduced = kEnd / 2 - kDivisor;
  int wrong = 0;
  for (const i64 start : {i64{0}, kEnd / 2 - kDivisor, kEnd - 2 * kDivisor}) {
    for (i64 value = start; value < start + 2 * kDivisor; value++) {
      wrong += divide<kDivisor>(static_cast<u32>(value)) != value / kDivisor;
    }
  }
  for (const i64 start : {-kMaxReduced, -i64{kDivisor}, kMaxReduced - 2 * kDivisor}) {
    for (i64 value = start; value <= start + 2 * kDivisor; value++) {
      wrong += reduce<kDivisor>(static_cast<i32>(value)) != positive_mod(value, kDivisor);
    }
  }
  CHECK(wrong == 0);
}

template <u32 kModulus, i32 kMax>
void check_small_reduction() {
  CAPTURE(kModulus, kMax);
  int wrong = 0;
  for (i32 value = -kMax; value <= kMax; value++)
    wrong += reduce<kModulus, kMax>(value) != positive_mod(value, kModulus);
  CHECK(wrong == 0);
}

template <int kQ>
void check_montgomery() {
  using Field = Montgomery16<kQ>;
  CAPTURE(kQ);
  int wrong = 0;
  for (int a = INT16_MIN; a <= INT16_MAX; a++) {
    const int small = Field::shrink(static_cast<i16>(a));
    wrong += (small - a) % kQ != 0 || std::abs(small) > 3 * kQ / 4 + 1;
    if (std::abs(a) > kQ) continue;
    const int inverse = Field::invert(static_cast<i16>(a));
    wrong += std::abs(inverse) > kQ;
    wrong += a % kQ == 0 ? inverse % kQ != 0 : (inverse * a - (i64{1} << 32)) % kQ != 0;
  }
  CHECK(wrong == 0);
}

template <class P>
void check_compression() {
  CAPTURE(P::kScheme.name);
  int wrong = 0;
  for (u32 sigma = 0; sigma < P::kQ; sigma++) {
    for (const u32 bit : {0, 1}) {
      const u32 before = P::kAddsError ? bit * ((P::kQ + 1) / 2) : 0;
      const u32 after = P::kAddsError ? 0 : bit * P::kQ2 / 2;
      const u32 nearest = (2 * (sigma + before) * P::kQ2 + P::kQ) / (2 * P::kQ);
      wrong += P::compress(sigma, bit) != (nearest + after) % P::kQ2;
    }
  }
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("ring products equal schoolbook at extreme values") {
  check_ring_product<Ring::kPrime, 653>(15, 4095);
  check_ring_product<Ring::kPrime, 761>(15, 4095);
  check_ring_product<Ring::kPrime, 1277>(15, 4095);
  check_ring_product<Ring::kTrinomial, 768>(15, 4095);
  check_ring_product<Ring::kCyclic, 509>(2047, 2047);
  check_ring_product<Ring::kCyclic, 677>(1024, 2047);
  check_ring_product<Ring::kNegacyclic, 256>(1664, 3329);
}

TEST_CASE("the 768 sets' slots are the residues that keys are defined by") {
  using namespace ctru_transform;
  for (const Values& a : extreme_operands(kN, kQ - 1)) {
    Values expected(kN);
    for (int slot = 0; slot < kSlots; slot++) {
      const i64 x_squared = root_power(slot_exponent(slot));
      for (int i = kN - 1; i >= 0; i--) {
        i16& sum = expected[2 * slot + i % 2];
        sum = static_cast<i16>((sum * x_squared + a[i]) % kQ);
      }
    }
    const ntt::Slots slots = ntt::forward(polynomial_of<kN>(a));
    REQUIRE(centred(slots.values, kQ) == centred(expected, kQ));
    REQUIRE(centred(ntt::inverse(slots), kQ) == centred(a, kQ));
  }
}

TEST_CASE("products and quotients of slots equal schoolbook at extreme values") {
  using namespace ctru_transform;
  int quotients = 0;
  for (const Values& a_values : extreme_operands(kN, kQ - 1)) {
    for (const Values& b_values : extreme_operands(kN, kQ - 1)) {
      const ntt::Slots a = {polynomial_of<kN>(a_values)};
      const ntt::Slots b = {polynomial_of<kN>(b_values)};
      const Values expected =
          schoolbook(Ring::kTrinomial, centred(ntt::inverse(a), kQ), centred(ntt::inverse(b), kQ), kQ);
      REQUIRE(centred(ntt::inverse(ntt::multiply(a, b)), kQ, 1 << 16) == expected);

      bool invertible = true;
      for (int i = 0; i < kN; i += 2) invertible &= b.values[i] != 0 || b.values[i + 1] != 0;
      ntt::Slots quotient;
      REQUIRE(ntt::divide(a, b, quotient) == invertible);
      if (!invertible) continue;
      REQUIRE(centred(ntt::multiply(quotient, b).values, kQ) == centred(a.values, kQ));
      quotients++;
    }
  }
  CHECK(quotients > 0);
}

TEST_CASE("division steps invert every element of a small field, and extreme ones of CTRU-Prime's") {
  std::vector<Values> field;  // x^5 - x - 1 is irreducible modulo 5
  for (int index = 0; index < 5 * 5 * 5 * 5 * 5; index++) {
    Values& element = field.emplace_back();
    for (int rest = index; element.size() < 5; rest /= 5) element.push_back(static_cast<i16>(rest % 5));
  }
  check_inverses<5, 5>(field);
  check_inverses<653, 4621>(extreme_operands(653, -4621, 4620));
  check_inverses<761, 4591>(extreme_operands(761, 4591 / 2));
  check_inverses<1277, 7879>(extreme_operands(1277, 7878));
}

TEST_CASE("divide and reduce are exact at both ends of their ranges") {
  check_division<3>();
  check_division<2048>();
  check_division<3329>();
  check_division<3457>();
  check_division<4591>();
  check_division<4621>();
  check_division<7879>();
}

TEST_CASE("reduction is exact for every value within a small bound") {
  check_small_reduction<251, 1024 * 251>();
  // The largest bounds that take the short method, and one that it would get wrong.
  check_small_reduction<4591, 919'133>();
  check_small_reduction<7879, 528'729>();
  check_small_reduction<7879, 4'000'000>();
}

TEST_CASE("Montgomery arithmetic keeps its residues and ranges for every input") {
  check_montgomery<3329>();
  check_montgomery<3457>();
  check_montgomery<4591>();
  check_montgomery<4621>();
  check_montgomery<7879>();
}

TEST_CASE("CTRU's compression rounds every value to the nearest") {
  check_compression<CtruPrime653>();
  check_compression<CtruPrime761>();
  check_compression<CtruPrime1277>();
  check_compression<Ctru768>();
  check_compression<Cntr768>();
}

}  // namespace ctrugpu::test

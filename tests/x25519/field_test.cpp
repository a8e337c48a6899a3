// Each field against libcrypto's big integers. Limbs are drawn mostly from the ends of their stated ranges,
// where the carries are, and each result must also lie in its own stated range.
#include <openssl/bn.h>

#include <functional>
#include <memory>
#include <random>

#include "scheme/x25519_field.hpp"
#include "tests/x25519/targets.hpp"

namespace ctrugpu::test {
namespace {

using Number = FieldProbe::Number;
using x25519::Element;

// A residue modulo p.
class Residue {
 public:
  explicit Residue(u64 word, int shift = 0) {
    BN_set_word(get(), word);
    BN_mod_lshift(get(), get(), shift, p(), context());
  }

  Residue operator+(const Residue& other) const { return apply(BN_mod_add, other); }
  Residue operator-(const Residue& other) const { return apply(BN_mod_sub, other); }
  Residue operator*(const Residue& other) const { return apply(BN_mod_mul, other); }
  bool operator==(const Residue& other) const { return BN_cmp(get(), other.get()) == 0; }

  [[nodiscard]] std::array<u8, x25519::kBytes> bytes() const {
    std::array<u8, x25519::kBytes> result;
    BN_bn2lebinpad(get(), result.data(), result.size());
    return result;
  }

 private:
  [[nodiscard]] BIGNUM* get() const { return value_.get(); }

  static BN_CTX* context() {
    static BN_CTX* const kContext = BN_CTX_new();
    return kContext;
  }

  static const BIGNUM* p() {
    static const BIGNUM* const kP = [] {
      BIGNUM* number = BN_new();
      BN_set_bit(number, 255);
      BN_sub_word(number, 19);
      return number;
    }();
    return kP;
  }

  template <class Function>
  Residue apply(Function function, const Residue& other) const {
    Residue result(0);
    function(result.get(), get(), other.get(), p(), context());
    return result;
  }

  std::shared_ptr<BIGNUM> value_{BN_new(), BN_free};
};

// A kind of number: how many limbs it has, where each lies, and its greatest value.
struct Range {
  int limbs;
  std::function<int(int)> offset;
  std::function<u64(int)> max;

  [[nodiscard]] Residue value_of(const Number& number) const {
    Residue sum(0);
    for (int i = 0; i < limbs; i++) sum = sum + Residue(number.limbs[i], offset(i));
    return sum;
  }

  [[nodiscard]] bool holds(const Number& number) const {
    for (int i = 0; i < limbs; i++) {
      if (number.limbs[i] > max(i)) return false;
    }
    return true;
  }

  // One number in two has the same kind of limb throughout, which gives the extremes, and p and its
  // neighbours.
  Number draw(std::mt19937_64& random) const {
    constexpr u64 kKinds = 6;
    const u64 plan = random() % (2 * kKinds);
    Number number = {};
    for (int i = 0; i < limbs; i++) {
      const u64 full = (u64{1} << (offset(i + 1) - offset(i))) - 1;
      const u64 near_p = i == 0 ? full - random() % 40 : full;
      const u64 kinds[kKinds] = {0, max(i), max(i) - random() % 4, near_p, full + 1, random() & max(i)};
      number.limbs[i] = std::min(kinds[plan < kKinds ? plan : random() % kKinds], max(i));
    }
    return number;
  }
};

Range radix_51(u64 max) {
  return {x25519::kLimbs, [](int i) { return x25519::kLimbBits * i; }, [max](int) { return max; }};
}

constexpr int kDraws = 2000;

void check_field(const FieldProbe& field) {
  using Rule = std::function<Residue(const Residue&, const Residue&)>;
  const auto check = [&](const char* name, FieldProbe::Function function, const Range& first,
                         const Range& second, const Range& range, const Rule& rule) {
    std::mt19937_64 random(1);
    for (int draw = 0; draw < kDraws; draw += field.lanes) {
      Number a[FieldProbe::kMaxLanes], b[FieldProbe::kMaxLanes], result[FieldProbe::kMaxLanes];
      for (int lane = 0; lane < field.lanes; lane++) {
        a[lane] = first.draw(random);
        b[lane] = second.draw(random);
      }
      function(a, b, result);
      for (int lane = 0; lane < field.lanes; lane++) {
        CAPTURE(name, draw, lane);
        REQUIRE(range.holds(result[lane]));
        REQUIRE(range.value_of(result[lane]) == rule(first.value_of(a[lane]), second.value_of(b[lane])));
      }
    }
  };
  const Range factor = {field.limbs, field.offset, [&](int i) { return field.factor_bound(i) - 1; }};
  const Range product = {field.limbs, field.offset, [&](int i) { return field.product_bound(i) - 1; }};
  const Range both = {field.limbs, field.offset,
                      [&](int i) { return std::min(factor.max(i), product.max(i)); }};
  const Rule same = [](const Residue& a, const Residue&) { return a; };
  check("multiply", field.multiply, factor, factor, product, std::multiplies());
  check("square", field.square, factor, factor, product,
        [](const Residue& a, const Residue&) { return a * a; });
  check("add", field.add, product, product, factor, std::plus());
  check("subtract", field.subtract, product, product, factor, std::minus());
  check("factor", field.factor, product, product, factor, same);
  check("add_a24_times", field.add_a24_times, product, factor, factor,
        [](const Residue& a, const Residue& b) { return a + Residue(121665) * b; });
  check("from_51", field.from_51, radix_51(x25519::kLimbMask), product, both, same);
  check("to_51", field.to_51, product, product, radix_51(~u64{0}), same);
}

void check_field_of(const CurveProbe& probe) {
  check_field(probe.field);
}

Element element_of(const Number& number) {
  return x25519::Element{
      {number.limbs[0], number.limbs[1], number.limbs[2], number.limbs[3], number.limbs[4]}};
}

Number number_of(const Element& a) {
  return {{a.limbs[0], a.limbs[1], a.limbs[2], a.limbs[3], a.limbs[4]}};
}

template <auto kFunction>
void on_elements(const Number* a, const Number* b, Number* result) {
  *result = number_of(kFunction(element_of(*a), element_of(*b)));
}

// Its factors are loose elements, and its products tight ones.
constexpr FieldProbe kScalarField = {
    1,
    x25519::kLimbs,
    [](int i) { return x25519::kLimbBits * i; },
    [](int) { return x25519::kLooseLimb; },
    [](int) { return x25519::kTightLimb; },
    on_elements<[](const Element& a, const Element& b) { return a * b; }>,
    on_elements<[](const Element& a, const Element&) { return square(a); }>,
    on_elements<[](const Element& a, const Element& b) { return a + b; }>,
    on_elements<[](const Element& a, const Element& b) { return a - b; }>,
    on_elements<[](const Element& a, const Element&) { return carry(a); }>,
    on_elements<[](const Element& a, const Element& b) { return a + times_a24(b); }>,
    on_elements<[](const Element& a, const Element&) { return reduce(a); }>,
    on_elements<[](const Element& a, const Element&) { return reduce(a); }>};

}  // namespace

TEST_CASE("the scalar field matches big integers", "[portable]") {
  check_field(kScalarField);
}

TEST_CASE("any limbs carry, reduce and encode to their residue", "[portable]") {
  std::mt19937_64 random(2);
  const Range any = radix_51(~u64{0}), tight = radix_51(x25519::kTightLimb - 1);
  int zeros = 0;
  for (int draw = 0; draw < 2 * kDraws; draw++) {
    CAPTURE(draw);
    const Number number = (draw % 2 == 0 ? any : tight).draw(random);
    const Element a = element_of(number);
    const Residue value = any.value_of(number);
    REQUIRE(tight.holds(number_of(carry(a))));
    REQUIRE(any.value_of(number_of(carry(a))) == value);
    REQUIRE((is_zero(a) == 1) == (value == Residue(0)));
    zeros += number.limbs[0] != 0 && is_zero(a) == 1 ? 1 : 0;
    std::array<u8, x25519::kBytes> bytes;
    encode(a, bytes.data());
    REQUIRE(bytes == value.bytes());
    bytes.back() |= 0x80;
    REQUIRE(any.value_of(number_of(x25519::decode(bytes.data()))) == value);
  }
  CHECK(zeros > 0);  // p itself was drawn
}

TEST_CASE("inverses are inverses, and zero's is zero", "[portable]") {
  std::mt19937_64 random(3);
  const Range loose = radix_51(x25519::kLooseLimb - 1), tight = radix_51(x25519::kTightLimb - 1);
  for (int draw = 0; draw < 200; draw++) {
    CAPTURE(draw);
    const Number a = loose.draw(random);
    const Number inverse = number_of(invert(element_of(a)));
    REQUIRE(tight.holds(inverse));
    if (loose.value_of(a) == Residue(0)) {
      REQUIRE(tight.value_of(inverse) == Residue(0));
    } else {
      REQUIRE(tight.value_of(inverse) * loose.value_of(a) == Residue(1));
    }
  }
}

TEST_CASE("the logic of the 512-bit field matches big integers", "[generic512]") {
  check_field_of(CurveProbeFor<simd::Target::kGeneric512>::kProbe);
}

#ifdef CTRUGPU_HAVE_VECTORS
TEST_CASE("the AVX2 field matches big integers", "[avx2]") {
  check_if_available<simd::Target::kAvx2>(check_field_of);
}

TEST_CASE("the IFMA field matches big integers", "[avx512]") {
  if (!__builtin_cpu_supports("avx512ifma")) return skip("this CPU lacks AVX-512 IFMA");
  check_if_available<simd::Target::kAvx512>(check_field_of);
}
#endif

}  // namespace ctrugpu::test

// X25519's field arithmetic against libcrypto's big integers. Random numbers almost never make a carry run
// far, so these are built from the ends of the ranges.
#include <openssl/bn.h>

#include <algorithm>
#include <random>

#include "gpu/device.hpp"
#include "tests/kernels/field_probes.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::test {
namespace {

constexpr u32 kHighBit = 1U << 31;
constexpr u32 kOnes = ~0U;

// A residue modulo p.
class Residue {
 public:
  explicit Residue(const FieldWords& words)
      : value_(BN_lebin2bn(reinterpret_cast<const u8*>(words.data()), sizeof words, nullptr), BN_free) {}

  Residue operator+(const Residue& other) const { return apply(BN_mod_add, other); }
  Residue operator-(const Residue& other) const { return apply(BN_mod_sub, other); }
  Residue operator*(const Residue& other) const { return apply(BN_mod_mul, other); }
  bool operator==(const Residue& other) const { return (*this - other).words() == FieldWords{}; }

  [[nodiscard]] FieldWords words() const {
    FieldWords words{};
    BN_bn2lebinpad(value_.get(), reinterpret_cast<u8*>(words.data()), sizeof words);
    return words;
  }

 private:
  Residue apply(decltype(BN_mod_add) operation, const Residue& other) const {
    static const Residue p({kOnes - 18, kOnes, kOnes, kOnes, kOnes, kOnes, kOnes, kOnes >> 1});
    static const std::shared_ptr<BN_CTX> context(BN_CTX_new(), BN_CTX_free);
    Residue result({});
    operation(result.value_.get(), value_.get(), other.value_.get(), p.value_.get(), context.get());
    return result;
  }

  std::shared_ptr<BIGNUM> value_;
};

// Numbers within 40 of 0, 2^224, 2^255, 2^255 + 2^224 and 2^256, and so also near p and 2p.
std::vector<FieldWords> boundaries() {
  std::vector<FieldWords> numbers;
  for (const u32 top : {0U, 1U, kHighBit, kHighBit + 1}) {
    for (const u32 step : {0, 1, 18, 19, 20, 37, 38}) {
      numbers.push_back({step, 0, 0, 0, 0, 0, 0, top});
      numbers.push_back({kOnes - step, kOnes, kOnes, kOnes, kOnes, kOnes, kOnes, top - 1});
    }
  }
  return numbers;
}

// Most words are all zeros or all ones.
FieldWords awkward_number(std::mt19937& generator) {
  constexpr std::array<u32, 7> kEdges = {1, 2, kHighBit - 1, kHighBit, kOnes - 1, kOnes / 38, kOnes / 38 + 1};
  FieldWords words;
  for (u32& word : words) {
    const u32 choices[] = {
        0, 0, kOnes, kOnes, kOnes, kEdges[generator() % kEdges.size()], static_cast<u32>(generator())};
    word = choices[generator() % std::size(choices)];
  }
  return words;
}

FieldCase case_of(const FieldWords& a, const FieldWords& b) {
  FieldCase made{};
  made.r = made.a = a;
  made.s = made.b = b;
  for (u32* top : {&made.r[7], &made.s[7]}) *top = std::min(*top, kHighBit);
  return made;
}

void run_probe(const kernels::Kernel& kernel, std::vector<FieldCase>& cases) {
  cases.resize(round_up(cases.size(), kernels::kWarpSize));
  const gpu::Device& device = gpu::device_at(0);
  const Buffer memory = device.allocate(gpu::Memory::kDevice, cases.size() * sizeof(FieldCase));
  const u8* argument = memory.data();
  const auto stream = device.make_stream();
  stream->copy(memory.data(), cases.data(), memory.size());
  stream->launch(kernel, cases.size() / kernels::kWarpSize, static_cast<const void*>(&argument));
  stream->copy(cases.data(), memory.data(), memory.size());
  stream->wait();
}

}  // namespace

TEST_CASE("field arithmetic is exact and stays in its ranges at their extremes") {
  if (gpu::survey().devices.empty()) return skip(gpu::survey().problem);
  std::vector<FieldCase> cases;
  for (const FieldWords& a : boundaries()) {
    for (const FieldWords& b : boundaries()) cases.push_back(case_of(a, b));
  }
  std::mt19937 generator(1);
  while (cases.size() < 20000) {
    const FieldWords a = awkward_number(generator);
    cases.push_back(case_of(a, awkward_number(generator)));
  }
  run_probe(*kFieldProbe, cases);

  u32 largest_top = 0;
  for (const FieldCase& found : cases) {
    const Residue a(found.a), b(found.b), r(found.r), s(found.s);
    const std::array right = {Residue(found.a_times_b) == a * b,
                              Residue(found.a_squared) == a * a,
                              Residue(found.a_plus_a24_b) == a + Residue({121665}) * b,
                              Residue(found.r_plus_s) == r + s,
                              Residue(found.a_minus_s) == a - s,
                              found.r_encoded == (r + Residue({})).words()};
    if (std::ranges::count(right, false) != 0) {
      CAPTURE(found.a, found.b, right);
      FAIL("a result is wrong");
    }
    largest_top = std::max({largest_top, found.a_times_b[7], found.a_squared[7], found.a_plus_a24_b[7]});
  }
  CHECK(largest_top == kHighBit);
}

TEST_CASE("inversion is right near 0, p and 2p") {
  if (gpu::survey().devices.empty()) return skip(gpu::survey().problem);
  std::vector<FieldCase> cases;
  for (const FieldWords& a : boundaries()) cases.push_back(case_of(a, a));
  run_probe(*kInversionProbe, cases);
  for (const FieldCase& found : cases) {
    CAPTURE(found.a);
    const Residue a(found.a), inverse(found.a_inverted), zero({});
    CHECK((a == zero ? inverse == zero : a * inverse == Residue({1})));
  }
}

}  // namespace ctrugpu::test

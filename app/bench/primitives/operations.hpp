// The arithmetic that `bench primitives` measures, as every back end sees it. docs/primitives.md describes
// it.
//
// An operation makes an Output from a Key, which a batch may share, and an Input. Residues are in [0, q), and
// all padding is zero, in outputs too.
#pragma once

#include <type_traits>

#include "kernels/kernel.hpp"
#include "scheme/ctru.hpp"
#include "simd/simd.hpp"

namespace ctrugpu::primitives {

inline constexpr int kRowMultiple = 16;

template <class T, int kN>
struct alignas(16) Row {
  using Value = T;
  static constexpr int kPadded = round_up(kN, kRowMultiple);
  T at[kPadded];
};

// Records lie back to back, in columns that start at multiples of 64 bytes.
struct Call {
  const u8* keys;
  const u8* inputs;
  u8* outputs;
  size_t count;
  bool shared_key;

  template <class Op>
  [[nodiscard]] CTRUGPU_INLINE const auto& key(size_t record) const {
    return reinterpret_cast<const typename Op::Key*>(keys)[shared_key ? 0 : record];
  }
  template <class Op>
  [[nodiscard]] CTRUGPU_INLINE const auto& input(size_t record) const {
    return reinterpret_cast<const typename Op::Input*>(inputs)[record];
  }
  template <class Op>
  [[nodiscard]] CTRUGPU_INLINE auto& output(size_t record) const {
    return reinterpret_cast<typename Op::Output*>(outputs)[record];
  }
};

// ---- Ring operations: finish() maps each coefficient of small() times large(), under 2^29 in size ----

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the arguments are records of a Call

template <Ring kRingModulus, int kDegree, int kModulus, int kSmallBound = 1>
struct Product {
  static constexpr Ring kRing = kRingModulus;
  static constexpr int kN = kDegree;
  static constexpr int kQ = kModulus;
  static constexpr int kMaxSmall = kSmallBound;
  static constexpr bool kKeyIsLarge = true;
  using Small = Row<i8, kN>;
  using Large = Row<std::conditional_t<(kQ > 256), u16, u8>, kN>;
  using Key = Large;
  using Input = Small;
  using Output = Large;

  static CTRUGPU_INLINE const Small& small(const Key& /*key*/, const Input& input) { return input; }
  static CTRUGPU_INLINE const Large& large(const Key& key, const Input& /*input*/) { return key; }
  static CTRUGPU_INLINE u32 finish(i32 value, const Input& /*input*/, int /*i*/) {
    constexpr i64 kMaxTerms = i64{kRing == Ring::kPrime ? 2 : 1} * kN;
    return (kQ & (kQ - 1)) == 0 ? value & (kQ - 1) : reduce<kQ, kMaxTerms * kMaxSmall * kQ>(value);
  }
};

template <class P>
using PrimeProduct = Product<Ring::kPrime, P::kN, P::kQ, P::kEta>;
template <int kN>
using Cyclic = Product<Ring::kCyclic, kN, 2048>;
template <int kN>
using Lac = Product<Ring::kNegacyclic, kN, 251>;

// NTRUEncrypt's ees1171ep1, without padding.
struct Ees {
  static constexpr Ring kRing = Ring::kCyclic;
  static constexpr int kN = 1171;
  static constexpr int kQ = 2048;
  static constexpr int kP = 3;
  static constexpr int kOnes = 106;  // in r and F, with as many minus ones
  using Ternary = Row<i8, kN>;
  using Large = Row<u16, kN>;
};

// factor 0 * factor 1 + factor 2. Each lists the distinct places of its ones, and then of its minus ones.
struct alignas(16) ProductForm {
  static constexpr int kOnes = 5;
  static constexpr int kTerms = 2 * kOnes;
  u16 places[3][kTerms];
};

// r h + m, where r is an Ees::Ternary or a ProductForm.
template <class Form>
struct Encrypt : Ees {
  static constexpr bool kKeyIsLarge = true;
  using Small = Form;
  using Key = Large;
  struct Input {
    Form r;
    Ternary m;
  };
  using Output = Large;

  static CTRUGPU_INLINE const Small& small(const Key& /*key*/, const Input& input) { return input.r; }
  static CTRUGPU_INLINE const Large& large(const Key& h, const Input& /*input*/) { return h; }
  static CTRUGPU_INLINE u32 finish(i32 value, const Input& input, int i) {
    return (value + input.m.at[i]) & (kQ - 1);
  }
};

// (1 + 3F) c, centred modulo q and then modulo 3.
template <class Form>
struct Decrypt : Ees {
  static constexpr bool kKeyIsLarge = false;
  using Small = Form;
  using Key = Form;
  using Input = Large;
  using Output = Ternary;

  static CTRUGPU_INLINE const Small& small(const Key& key, const Input& /*c*/) { return key; }
  static CTRUGPU_INLINE const Large& large(const Key& /*key*/, const Input& c) { return c; }
  static CTRUGPU_INLINE u32 finish(i32 value, const Input& c, int i) {
    static_assert(kQ / 2 % kP == 1);
    constexpr u32 kThird = (1 << 16) / kP + 1;                      // exact below 2^15
    const u32 raised = (c.at[i] + kP * value + kQ / 2) & (kQ - 1);  // m + 1 modulo 3
    return raised - (raised * kThird >> 16) * kP - 1;
  }
};

// NOLINTEND(bugprone-return-const-ref-from-parameter)

// ---- A square matrix modulo q, by rows, times kVectors error vectors ----

template <int kCount>
struct MatrixProduct {
  static constexpr int kSide = 576;  // both 560 and 570, padded
  static constexpr int kVectors = kCount;
  static constexpr int kQ = 2048;
  static constexpr int kMaxError = 4;
  struct Key {
    Row<u16, kSide> rows[kSide];
  };
  struct Input {
    Row<i8, kSide> vectors[kVectors];
  };
  struct Output {
    Row<u16, kSide> vectors[kVectors];
  };
};

// ---- Complete transforms modulo x^n + 1 ----

// A root of x^n + 1 modulo the prime q.
constexpr i64 negacyclic_root(i64 n, i64 q) {
  i64 base = 2;
  while (power_mod(base, (q - 1) / 2, q) == 1) base++;
  return power_mod(base, (q - 1) / (2 * n), q);
}

// `index` with its log2(n) bits in reverse.
constexpr int bit_reversed(int index, int n) {
  int reversed = 0;
  for (; n > 1; n /= 2, index /= 2) reversed = 2 * reversed + index % 2;
  return reversed;
}

// Forward gives the values at root^(2 bit_reversed(i) + 1). Pointwise is Montgomery's product, which divides
// by R, and inverse multiplies by R again, so that the three make a ring product. Only pointwise reads a key.
enum class Step : u8 { kForward, kPointwise, kInverse };

template <int kDegree, int kModulus>
struct Transform {
  static constexpr int kN = kDegree;
  static constexpr int kQ = kModulus;
  static constexpr i64 kRoot = negacyclic_root(kN, kQ);
  using Value = std::conditional_t<(kQ < 1 << 14), u16, u32>;
  static constexpr i64 kR = i64{1} << 8 * sizeof(Value);
  static constexpr i64 kInverseScale = kR % kQ * inverse_mod_prime(kN, kQ) % kQ;
  using Key = Row<Value, kN>;
  using Input = Key;
  using Output = Key;

  // Butterflies are numbered from 1, layer by layer.
  static constexpr i64 twiddle(int butterfly) { return power_mod(kRoot, bit_reversed(butterfly, kN), kQ); }
};

using Dilithium = Transform<256, 8380417>;
template <int kN>
using Falcon = Transform<kN, 12289>;
template <int kN>
using FalconKeygen = Transform<kN, 2147473409>;

// ---- The back ends. Each of their source files defines these for its operations ----

template <class Op>
struct Portable {
  static void run(const Call& call);
};

template <class T>
struct PortableTransform {
  static void forward(const Call& call);
  static void pointwise(const Call& call);
  static void inverse(const Call& call);
};

using CpuFunction = void (*)(const Call&);

// One function for a product, or one for each Step. Ask why_cpu_cannot_run() before a call.
template <class Op, simd::Target kTarget>
struct OnVectors {
  static const std::array<CpuFunction, 3> kFunctions;
};

struct GpuProgram {
  void (*enqueue)(kernels::Launcher& launcher, const Call& call);  // of at least one record
  const kernels::Kernel* kernel;
  int mmas;  // for a record, as kernels::Cost counts them
};

template <class Op, kernels::Cores kCores>
struct OnGpu {
  static const GpuProgram kProgram;
};

}  // namespace ctrugpu::primitives

// The objects that ship must run the same instructions on the same addresses for each variant of the secrets.
// This sees machine code that Valgrind cannot run.
#include <fmt/format.h>
#include <immintrin.h>

#include <cstring>
#include <deque>

#include "base/constant_time.hpp"
#include "engine/choice.hpp"
#include "engine/records.hpp"
#include "tests/leaks/planted_curve.hpp"
#include "tests/leaks/tracer.hpp"
#include "tests/leaks/variants.hpp"
#include "tests/support/tested_backend.hpp"

namespace {
bool holds_rho = false;
}

// All that ML-KEM's keygen makes public is rho. Changing it here lets the secret vector vary under one
// matrix.
void ctrugpu::declassify_bytes(const void* data, size_t size) {
  if (holds_rho) std::memset(const_cast<void*>(data), 1, size);
}

namespace ctrugpu::test {
namespace {

using Code = std::function<void()>;

// Both parts run in the child: the first puts a variant's inputs where every variant has them.
struct Case {
  std::string name;
  std::function<Code(int variant)> prepare;
};

// For each case, how its variants differ.
std::vector<std::string> compare(const std::vector<Case>& cases) {
  const std::vector<Trace> traces = trace_each(cases.size() * kVariants, [&](size_t i) {
    return cases[i / kVariants].prepare(static_cast<int>(i % kVariants));
  });
  std::vector<std::string> found(cases.size());
  for (size_t i = 0; i < cases.size(); i++) {
    const Trace& first = traces[i * kVariants];
    REQUIRE(first.steps != 0);
    for (int k = 1; k < kVariants && found[i].empty(); k++)
      found[i] = differences(first, traces[i * kVariants + k]);
    fmt::print("{:<48} {:>9} steps, {:>6} instructions: {}\n", cases[i].name, first.steps, first.sites.size(),
               found[i].empty() ? "equal" : "different");
  }
  return found;
}

class Subject {
 public:
  Subject(const SchemeEntry& scheme, const CpuKem& kem)
      : scheme_(scheme),
        kem_(kem),
        records_(scheme, kMaxRecords, kMaxRecords),
        expanded_keys_(kMaxRecords * scheme.expanded_key_bytes),
        seeds_(kMaxRecords * std::max(scheme.key_seed_bytes, scheme.encaps_seed_bytes)) {
    for (int number = 0; number < kVariants; number++)
      variants_.emplace_back(std::string(scheme.name), number, kMaxRecords);
  }

  // A batch with one key is given its seeds, and any other derives them.
  [[nodiscard]] Case operation(Operation operation, size_t count, bool one_key = false) const {
    return {
        fmt::format("{} {} of {}{}", scheme_.name, name_of(operation), count, one_key ? " with one key" : ""),
        [=, this](int number) -> Code {
          load(variants_[number], operation, one_key);
          const size_t seed_bytes = scheme_.seed_bytes(operation);
          Batch batch =
              records_.batch(operation, Seeds::given(seeds_.bytes().first(kMaxRecords * seed_bytes)));
          batch.count = count;
          if (scheme_.secret_key_is_seed()) use_expanded_keys(batch);
          if (one_key) batch.keys.stride = 0;
          if (!one_key && operation != Operation::kDecaps) {
            batch.inputs = {};
            batch.master_seed = seeds_.data();
          }
          holds_rho = operation == Operation::kKeygen && has_public_matrix(scheme_.name);
          const CpuKem::Call call =
              std::array{kem_.keygen, kem_.encaps, kem_.decaps}[static_cast<size_t>(operation)];
          return [=] {
            if (call(batch)) std::abort();
          };
        }};
  }

  // Holding rho still changes the keys, so this makes its own ciphertexts, and changes them as variants.hpp
  // says.
  [[nodiscard]] Case decaps_from_seeds(size_t count) const {
    return {fmt::format("{} decaps of {} from seeds", scheme_.name, count), [=, this](int number) -> Code {
              holds_rho = true;
              const auto seeded_batch = [&](Operation operation, const std::vector<u8>& seeds) {
                std::ranges::copy(seeds, seeds_.data());
                Batch batch = records_.batch(operation, Seeds::given(seeds_.bytes().first(seeds.size())));
                batch.count = count;
                return batch;
              };
              Batch keygen = seeded_batch(Operation::kKeygen, variants_[number].free_seeds);
              use_expanded_keys(keygen);
              kem_.keygen(keygen);
              const Batch encaps = seeded_batch(Operation::kEncaps, variants_[number].encaps_seeds);
              kem_.encaps(encaps);
              for (size_t i = 0; i < count; i++)
                encaps.outputs[i][i] ^= number == 2 || (number == 1 && i % 2 == 1) ? 1 : 0;
              Batch batch = seeded_batch(Operation::kDecaps, variants_[number].free_seeds);
              batch.keys = keygen.inputs;
              return [=, this] {
                if (kem_.decaps_from_seeds(batch)) std::abort();
              };
            }};
  }

  // The part of a key pair's check that is no round trip.
  [[nodiscard]] Case public_key_of() const {
    const auto derive = kem_.public_key_of != nullptr ? kem_.public_key_of : scheme_.key_tools->public_key_of;
    return {fmt::format("{} public key from secret key", scheme_.name), [=, this](int number) -> Code {
              std::ranges::copy(variants_[number].secret_keys, records_.secret_keys.data());
              return [=, this] { derive(records_.secret_keys.data(), records_.public_keys.data()); };
            }};
  }

 private:
  static constexpr size_t kMaxRecords = 32;

  void load(const Variant& variant, Operation operation, bool one_key) const {
    std::ranges::copy(operation == Operation::kKeygen ? variant.free_seeds : variant.encaps_seeds,
                      seeds_.data());
    std::ranges::copy(variants_[0].public_keys, records_.public_keys.data());
    std::ranges::copy(variant.decaps_keys, records_.secret_keys.data());
    std::ranges::copy(one_key ? variant.ciphertexts_to_one_key : variant.ciphertexts,
                      records_.ciphertexts.data());
  }

  // Back ends take only expanded keys.
  void use_expanded_keys(Batch& batch) const {
    const Column<u8> keys = {expanded_keys_.data(), scheme_.expanded_key_bytes, scheme_.expanded_key_bytes};
    if (batch.operation == Operation::kKeygen) batch.secrets = keys;
    if (batch.operation != Operation::kDecaps) return;
    Batch keygen = records_.batch(Operation::kKeygen, Seeds::given(records_.secret_keys.bytes()));
    keygen.secrets = keys;
    kem_.keygen(keygen);
    batch.keys = keys;
  }

  const SchemeEntry& scheme_;
  const CpuKem& kem_;
  Records records_;
  Buffer expanded_keys_;
  Buffer seeds_;
  std::vector<Variant> variants_;
};

void require_no_leak(const std::vector<Case>& cases) {
  REQUIRE_FALSE(cases.empty());
  const std::vector<std::string> found = compare(cases);
  for (size_t i = 0; i < cases.size(); i++) {
    INFO(cases[i].name << ": " << found[i]);
    CHECK(found[i].empty());
  }
}

// The planted leaks, each of one number below 8.

alignas(64) std::array<int, 1024> table;

void honest(int secret) {
  asm volatile("lea (%q0,%q0), %0; mov %0, %1" : "+r"(secret), "=m"(table[0]));
}

void branch(int secret) {
  asm volatile("test %0, %0; jz 1f; nop; 1:" : : "r"(secret) : "cc");
}

void address(int secret) {
  static_cast<volatile int&>(table[secret]) = 0;
}

// The vectors differ only in their last lane.

[[gnu::target("avx2")]] void gather(int secret) {
  const __m256i got = _mm256_i32gather_epi32(table.data(), _mm256_set_epi32(secret, 0, 0, 0, 0, 0, 0, 0), 4);
  asm volatile("" : : "x"(got));
}

[[gnu::target("avx2")]] void vector_mask(int secret) {
  _mm256_maskstore_epi32(table.data(), _mm256_set_epi32(-secret, 0, 0, 0, 0, 0, 0, 0), __m256i{});
}

[[gnu::target("avx512f")]] void wide_gather(int secret) {
  const __m512i indices = _mm512_set_epi64(secret, 0, 0, 0, 0, 0, 0, 0);
  asm volatile("kxnorw %%k0, %%k0, %%k1; vpgatherqq (%0,%1), %%zmm20%{%%k1%}"
               :
               : "r"(table.data()), "x"(indices)
               : "k1", "xmm20");
}

[[gnu::target("avx512f")]] void mask_register(int secret) {
  _mm512_mask_storeu_epi32(table.data(), static_cast<__mmask16>(secret), __m512i{});
}

void tile_stride(int secret) {
  // Palette 1, whose tile 0 has two rows of four bytes.
  alignas(64) std::array<u8, 64> shapes = {1};
  shapes[16] = 4;
  shapes[48] = 2;
  asm volatile("ldtilecfg %0; tileloadd (%1,%2), %%tmm0; tilerelease"
               :
               : "m"(shapes), "r"(table.data()), "r"(size_t{64} * secret));
}

Case planted(const char* name, void (*code)(int)) {
  return {name, [=](int variant) -> Code { return [=] { code(variant); }; }};
}

}  // namespace

TEST_CASE("planted leaks are caught", "[quick][all]") {
  const Backend backend = tested_backend();
  if (const auto reason = why_unavailable(backend)) return skip(*reason);
  std::vector cases = {planted("no leak", honest), planted("planted branch", branch),
                       planted("planted address", address)};
  if (backend >= Backend::kAvx2)
    cases.insert(cases.end(),
                 {planted("planted gather", gather), planted("planted vector mask", vector_mask)});
  if (backend >= Backend::kAvx512)
    cases.insert(cases.end(), {planted("planted wide gather", wide_gather),
                               planted("planted mask register", mask_register)});
  if (name_of(backend) == "amx") cases.push_back(planted("planted tile stride", tile_stride));
  const std::vector<std::string> found = compare(cases);
  CHECK(found[0].empty());
  CHECK(found[1].starts_with("other instructions"));
  for (size_t i = 2; i < cases.size(); i++) CHECK(found[i].starts_with("the same instructions touched"));
}

TEST_CASE("a table index planted in the source of X25519's comb is caught", "[.][planted_curve]") {
  if (const auto reason = why_unavailable(Backend::kAvx2)) return skip(*reason);
  const SchemeEntry& scheme = find_scheme("x25519-ml-kem-768");
  const Subject subject(scheme, *scheme.cpu_kem(Backend::kAvx2));
  require_no_leak({subject.public_key_of()});
  planted_curve_leak = CurveLeak::kCombIndex;
  CHECK(compare({subject.public_key_of()})[0].starts_with("the same instructions touched"));
}

TEST_CASE("one decapsulation leaks nothing", "[quick]") {
  const Backend backend = tested_backend();
  if (const auto reason = why_unavailable(backend)) return skip(*reason);
  const SchemeEntry& scheme = find_scheme("ctru-prime-653");
  const Subject subject(scheme, *scheme.cpu_kem(backend));
  require_no_leak({subject.operation(Operation::kDecaps, 1)});
}

TEST_CASE("no operation of any scheme leaks", "[.][all]") {
  const Backend backend = tested_backend();
  if (const auto reason = why_unavailable(backend)) return skip(*reason);
  const char* only = std::getenv("CTRUGPU_TEST_SCHEME");
  std::deque<Subject> subjects;
  std::vector<Case> cases;
  for (const SchemeEntry& scheme : all_schemes()) {
    const CpuKem* kem = scheme.cpu_kem(backend);
    if (kem == nullptr || (only != nullptr && scheme.name != only)) continue;
    const Subject& subject = subjects.emplace_back(scheme, *kem);
    // A whole group of records, and one that hashes alone.
    for (const Operation operation : kOperations)
      cases.push_back(subject.operation(operation, kem->lanes + 1));
    for (const Operation operation : {Operation::kEncaps, Operation::kDecaps})
      cases.push_back(subject.operation(operation, 2, true));
    if (kem->decaps_from_seeds != nullptr)
      cases.insert(cases.end(), {subject.decaps_from_seeds(1), subject.decaps_from_seeds(kem->lanes + 1)});
    // From a seed, that is a key generation.
    if (!scheme.secret_key_is_seed()) cases.push_back(subject.public_key_of());
  }
  require_no_leak(cases);
}

}  // namespace ctrugpu::test

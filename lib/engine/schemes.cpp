// A new scheme is its own source files and one row here.
#include "engine/schemes.hpp"

#include "scheme/ctru.hpp"
#include "scheme/hybrid.hpp"
#include "scheme/ml_kem.hpp"
#include "scheme/ntru_hps.hpp"
#include "simd/simd.hpp"

namespace ctrugpu {
namespace {

// What a scheme has besides `portable`. `cpu` prefers tiles, so give it them only if they are quicker.
// Key generation is slow if an H100 makes fewer public keys than PCIe 5 could carry, by a third or more.
enum Has : u8 {
  kVectors = 1,
  kCudaCores = 2,
  kTensorCores = 4,
  kTiles = 8,
  kSlowCudaKeygen = 16,
  kSlowTensorKeygen = 32
};

template <KemParameters P, unsigned kHas>
constexpr SchemeEntry row(size_t cases, std::string_view digest, std::string_view of_first_cases,
                          [[maybe_unused]] gpu::Tuning tuning = {}) {
  const portable::Implementation& plain = portable::For<P>::kImplementation;
  SchemeEntry entry = {P::kScheme, {cases, digest, of_first_cases}, &plain.key_tools, {&plain.kem}, {}};
  for_each_backend([&]<size_t kIndex>() {
    [[maybe_unused]] constexpr BackendEntry kRow = kBackendTable[kIndex];
    if constexpr (kRow.vectors && (kHas & (kRow.tiles ? kTiles : kVectors)) != 0) {
      using Set [[maybe_unused]] = simd::OnTilesIf<kRow.tiles, P>;
#if defined(CTRUGPU_GENERIC512)  // the tests' copy of this file
      entry.cpu[kIndex] = &simd::For<Set, simd::Target::kGeneric512>::kKem;
#elif defined(CTRUGPU_HAVE_VECTORS)
      entry.cpu[kIndex] = &simd::For<Set, *kRow.vectors>::kKem;
#endif
    }
#ifdef CTRUGPU_HAVE_KERNELS
    if constexpr (kRow.cores &&
                  (kHas & (kRow.cores == kernels::Cores::kCuda ? kCudaCores : kTensorCores)) != 0) {
      entry.gpu[kIndex] = &kernels::For<P, *kRow.cores>::kProgram;
      constexpr Has kSlowKeygen = kRow.cores == kernels::Cores::kCuda ? kSlowCudaKeygen : kSlowTensorKeygen;
      entry.tuning[kIndex] = tuning;
      entry.tuning[kIndex].slow_keygen |= (kHas & kSlowKeygen) != 0;
      entry.key_program = &kernels::kKeyProgram;
    }
#endif
  });
  return entry;
}

constexpr unsigned kAllButTiles = kVectors | kCudaCores | kTensorCores;
constexpr unsigned kAsCtruPrime = kAllButTiles | kTiles | kSlowCudaKeygen;
constexpr unsigned kAsNtruHps = kAsCtruPrime | kSlowTensorKeygen;

constexpr gpu::Tuning kMlKemTuning = {.large_blocks = true};
// A long chain of steps sets the time of a small batch: the hash that gives NTRU-HPS its coins, or X25519's
// ladder.
constexpr gpu::Tuning kNtruTuning = {.min_slice = 3300};
constexpr gpu::Tuning kHybridTuning = {.min_slice = 4096, .long_encaps = true};

constexpr std::array kSchemes = {
    row<CtruPrime653, kAsCtruPrime>(1000, "dfb1a135f067661554add07eb8915cacd0d7caf25737ad3abadf2c58447e24bd",
                                    "28b719d91a81def3"),
    row<CtruPrime761, kAsCtruPrime>(1000, "2cdb01533d570753a9aec06c2416c07d049ab5baecee6cdcdbfc993443585924",
                                    "7798a38ae536ac81"),
    row<CtruPrime1277, kAsCtruPrime>(1000, "dcb4dbfbae2c95cd111cd6c713549e0d6f90bac305904c767655df2d55c12a29",
                                     "c01955ee2d3093f4"),
    row<Ctru768, kAllButTiles>(1000, "a555297863566d4c1d3a9be2ac8ee6e7d8a21679a79ef53c4c1c9ddb17bcf1e4",
                               "f37e8ed9aa96c112"),
    row<Cntr768, kAllButTiles>(1000, "f0d41352ea5ae5118048b6b50a7fc6fe48ecd45a238bbe467c8703842d49fa58",
                               "5294d167366e6655"),
    row<MlKem512, kVectors | kCudaCores>(1000,
                                         "3ebeb418dfc570108011fd5c4aa3a8b01347498ed106f251c4704b5813b22c8a",
                                         "7eeac2205b2664e3", kMlKemTuning),
    row<MlKem768, kVectors | kCudaCores>(1000,
                                         "81fda8f8f30ade18c57fa7f81e7d5d8f3e7dacffe4899aece82a0071e6b1a3ec",
                                         "30d6ad903fcfd931", kMlKemTuning),
    row<MlKem1024, kVectors | kCudaCores>(1000,
                                          "db07bc18de1c5591ccf83afef61c15fdb89191ab9b7a5742d713b28934752059",
                                          "2231bf68e610f912", kMlKemTuning),
    row<NtruHps509, kAsNtruHps>(100, "9ff05794bcaae8c95931bef67e9f63ab7df6e6a669f63f0bcb87b11088e9ae1d",
                                "acbf916bb372099a", kNtruTuning),
    row<NtruHps677, kAsNtruHps>(100, "4dc5335ed355219c7a8b872383c17199483217767e0485c59cbc83f2ef6f29d8",
                                "04978c1d041779f9", kNtruTuning),
    row<XWing, kVectors | kCudaCores>(1000,
                                      "4f70bd43def9c67afeaad0571b1eb6e86d49359bbeedfa33ecf2cb4179c9690a",
                                      "453caee92add0b55", kHybridTuning),
    row<X25519MlKem768, kVectors | kCudaCores>(
        1000, "543e5c1c25d42d01c39625338f58ffc04f4d7da9f0300188c4c0bf33d588406e", "c8d00407d74dad0d",
        kHybridTuning),
};

}  // namespace

std::span<const SchemeEntry> all_schemes() {
  return kSchemes;
}

}  // namespace ctrugpu

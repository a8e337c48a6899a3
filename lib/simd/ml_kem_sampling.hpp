// ML-KEM's samplers (FIPS 203, section 4.2.2). Each hands out a group's polynomials in the order of their
// use, record after record, and hashes the next kWays of them whenever it runs out. So even a single record
// uses several ways of the sponge, and little output waits in memory.
#pragma once

#include "simd/ml_kem_ring.hpp"
#include "simd/sponge.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::ml_kem_ring {

// The inputs to hash: the seed of each record, followed by each of the suffixes in turn.
class SuffixedSeeds {
 public:
  SuffixedSeeds(Column<const u8> seeds, size_t records, const u16* suffixes, size_t suffix_count)
      : seeds_(seeds), records_(records), suffixes_(suffixes), suffix_count_(suffix_count) {}

  // Moves on to the next inputs, at most `max_ways`, and returns their number.
  size_t advance(size_t max_ways = kWays) {
    size_t way = 0;
    for (; way < max_ways && record_ < records_; way++) {
      std::memcpy(inputs_[way], seeds_[record_], ml_kem::kSeedBytes);
      store(inputs_[way] + ml_kem::kSeedBytes, suffixes_[suffix_]);
      if (++suffix_ == suffix_count_) {
        suffix_ = 0;
        record_++;
      }
    }
    return way;
  }

  [[nodiscard]] Column<const u8> inputs(size_t suffix_bytes) const {
    return part(inputs_.in(), 0, ml_kem::kSeedBytes + suffix_bytes);
  }

 private:
  Rows<ml_kem::kSeedBytes + sizeof(u16)> inputs_;
  Column<const u8> seeds_;
  size_t records_;
  const u16* suffixes_;
  size_t suffix_count_;
  size_t record_ = 0;
  size_t suffix_ = 0;
};

// Algorithm 8 on PRF(seed, nonce), for `count` nonces from `first` on.
template <int kEta>
class NoiseSampler {
 public:
  NoiseSampler(Column<const u8> seeds, size_t records, size_t first, size_t count)
      : seeds_(seeds, records, kNonces + first, count) {}

  [[gnu::noinline]] void next(Poly& noise) {
    if (way_ == kWays) hash();
    const u8* bytes = bytes_[way_++];
    CTRUGPU_UNROLL
    for (int i = 0; i < Poly::kVectors; i++) noise[i] = binomial_vector<kEta>(bytes, kRoom, i);
  }

 private:
  static constexpr u16 kNonces[2 * kMaxTerms + 1] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  static constexpr size_t kBytes = kPackedBytes<2 * kEta, kN>;
  static constexpr size_t kRoom = kBytes + kVectorBytes;  // so that every load is whole

  [[gnu::noinline]] void hash() {
    Sponge(kShake256, seeds_.advance()).absorb(seeds_.inputs(1)).squeeze(part(bytes_.out(), 0, kBytes));
    way_ = 0;
  }

  SuffixedSeeds seeds_;
  Rows<kRoom> bytes_;
  size_t way_ = kWays;
};

// Algorithm 7 on each entry of the matrix, row by row. What it skips depends on rho alone, which is public.
// This is most of the hashing that can run in parallel, so a small group's long hashes run in the background
// here.
class MatrixSampler {
 public:
  enum Order : u8 { kPlain, kTransposed };

  MatrixSampler(Column<const u8> rho, size_t records, size_t rank, Order order, BackgroundHash& background)
      : seeds_(rho, records, indices_, rank * rank), background_(&background) {
    for (size_t i = 0; i < rank; i++) {
      for (size_t j = 0; j < rank; j++) {
        indices_[i * rank + j] = static_cast<u16>(order == kPlain ? i << 8 | j : j << 8 | i);
      }
    }
  }

  [[gnu::noinline]] void next(Poly& entry) {
    if (way_ == ways_) sample();
    CTRUGPU_UNROLL
    for (int i = 0; i < Poly::kVectors; i++) entry[i] = accepted_[way_][i];
    way_++;
  }

 private:
  static constexpr int kBlockBytes = kShake128.rate;
  static constexpr int kCandidatesInBlock = kBlockBytes * 8 / 12;
  static constexpr int kFirstBlocks = 3;  // enough for over 99 entries in 100

  [[gnu::noinline]] void sample() {
    ways_ = seeds_.advance(BackgroundHash::ways_beside(background_));
    Sponge sponge(kShake128, ways_, background_);
    sponge.absorb(seeds_.inputs(2));
    int counts[kWays] = {};
    bool full = add_blocks<kFirstBlocks>(sponge, counts);
    while (!full) full = add_blocks<1>(sponge, counts);
    way_ = 0;
  }

  // Returns whether every way now has its kN values.
  template <int kBlocks>
  CTRUGPU_INLINE bool add_blocks(Sponge& sponge, int* counts) {
    constexpr int kBytes = kBlocks * kBlockBytes;
    constexpr int kCandidates = kBlocks * kCandidatesInBlock;
    constexpr int kVectors = ceil_div(kCandidates, kLanes);
    constexpr I16 kLastLanes = tabulate<I16>([](int i) { return i < kCandidates % kLanes ? -1 : 0; });
    constexpr int kRoom = kBytes + kVectorBytes;
    Rows<kRoom> bytes;
    sponge.squeeze(part(bytes.out(), 0, kBytes));
    bool full = true;
    for (size_t way = 0; way < ways_; way++) {
      int count = counts[way];
      if (count >= kN) continue;
      CTRUGPU_UNROLL
      for (int i = 0; i < kVectors; i++) {
        I16 candidates = unpack_vector<12>(bytes[way], kRoom, i);
        if (i == kCandidates / kLanes) candidates = (candidates & kLastLanes) | (~kLastLanes & i16{kQ});
        count += store_lanes_below(reinterpret_cast<i16*>(accepted_[way]) + count, candidates, kQ);
      }
      counts[way] = count;
      full &= count >= kN;
    }
    return full;
  }

  I16 accepted_[kWays][ceil_div(kN + kCandidatesInBlock, kLanes) + 1];
  static_assert(kFirstBlocks * kCandidatesInBlock <= kN + kCandidatesInBlock);
  u16 indices_[kMaxTerms * kMaxTerms];
  SuffixedSeeds seeds_;
  BackgroundHash* background_;
  size_t ways_ = 0;
  size_t way_ = 0;
};

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::ml_kem_ring

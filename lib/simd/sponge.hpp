// SHA-3 and SHAKE on several messages of one length. Each message has its own 64-bit lane, which is called a
// way, as in "4-way Keccak".
#pragma once

#include "scheme/keccak.hpp"
#include "simd/vector.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {

inline constexpr size_t kWays = kLanesOf<U64>;

// Scratch space with one row for each way. It starts uninitialised.
template <size_t kBytes>
class Rows {
 public:
  u8* operator[](size_t way) { return bytes_ + way * kStride; }
  const u8* operator[](size_t way) const { return bytes_ + way * kStride; }
  [[nodiscard]] Column<const u8> in() const { return {bytes_, kBytes, kStride}; }
  Column<u8> out() { return {bytes_, kBytes, kStride}; }

 private:
  static constexpr size_t kStride = round_up(kBytes, kVectorBytes);
  alignas(kVectorBytes) u8 bytes_[kWays * kStride];
};

class BackgroundHash;

// Works on the first `ways` records of each column, from 1 to kWays, and touches no other byte. Absorb any
// number of times, and then squeeze any number of times. Background hashes, if there are any, use the
// remaining ways.
class Sponge {
 public:
  Sponge(SpongeKind kind, size_t ways, BackgroundHash* background = nullptr);

  Sponge& absorb(Column<const u8> input);
  Sponge& squeeze(Column<u8> output);

 private:
  friend class BackgroundHash;

  [[nodiscard]] size_t room() const { return kind_.rate - position_; }
  // Without a vector rotation, one state is quicker in scalars. Its words then lie back to back.
  [[nodiscard]] bool is_scalar() const {
    return kTarget == Target::kAvx2 && ways_ == 1 && background_ == nullptr;
  }
  u8* bytes() { return reinterpret_cast<u8*>(state_); }

  size_t add(const Column<const u8>& input, size_t start, size_t end);
  size_t take(const Column<u8>& output, size_t start);
  void copy_way(size_t way, Sponge& to, size_t to_way) const;
  void pad();
  void permute();
  void permute_with(BackgroundHash* background, size_t taken);

  U64 state_[kKeccakLanes + kWays + 1];  // a vector's worth of words may start at any word of the rate
  SpongeKind kind_;
  size_t ways_;
  BackgroundHash* background_;
  size_t position_ = 0;
  bool squeezing_ = false;
};

// A hash of long messages, which may be too few to fill the ways. It advances by one block whenever a sponge
// that was given it permutes with enough ways to spare. Background hashes form a list through `next`.
class BackgroundHash {
 public:
  BackgroundHash(SpongeKind kind, size_t ways, Column<const u8> messages, BackgroundHash* next = nullptr)
      : sponge_(kind, ways), rest_(messages), next_(next) {}

  // Puts bytes before the messages. Call it first.
  void prefix(Column<const u8> bytes) { sponge_.absorb(bytes); }

  // The messages' last `size` bytes are not written yet.
  void wait_for(size_t size) { missing_ = size; }

  // Hashes the remaining blocks without another sponge, and writes the output.
  void finish(Column<u8> output);

  // Returns how many ways a sponge should use, so as to leave room for the listed hashes that have work and
  // fit.
  static size_t ways_beside(const BackgroundHash* background);

 private:
  friend class Sponge;

  [[nodiscard]] bool can_advance(size_t free_ways) const;
  void add_block();

  Sponge sponge_;
  Column<const u8> rest_;
  size_t missing_ = 0;
  BackgroundHash* next_;
};

// The seeds of a group of at most kWays records: its inputs, or else derived into `room`, which sets their
// size.
Column<const u8> seeds_of(const Batch& group, Column<u8> room);

// Whether a record's key is a different one from the previous record's.
CTRUGPU_INLINE bool has_new_key(const Batch& batch, size_t record) {
  return record == 0 || !batch.keys.shared();
}

// Prefetches the record at the same position in the next group. A group touches many short stretches of
// memory, which the CPU's own prefetcher follows too late.
CTRUGPU_INLINE void prefetch_next(const Batch& batch, size_t record) {
  constexpr size_t kCacheLineBytes = 64;
  if (record + kWays >= batch.count) return;
  const auto fetch = [record](const auto& column) __attribute__((always_inline)) {
    for (size_t i = 0; i < column.stride; i += kCacheLineBytes)
      __builtin_prefetch(column[record + kWays] + i, 0, 2);
  };
  fetch(batch.keys);
  fetch(batch.inputs);
  fetch(batch.outputs);
  fetch(batch.secrets);
}

// Calls work(group, start) on consecutive groups of at most kWays records. Each call returns its group's
// first bad record, or kNoFailure, and this returns the same for the batch.
template <class Work>
CTRUGPU_INLINE Failure for_each_group(const Batch& batch, Work work) {
  for (size_t start = 0; start < batch.count; start += kWays) {
    const Failure failure = work(batch.slice(start, lesser(kWays, batch.count - start)), start);
    if (failure) return {start + failure.record, failure.status};
  }
  return kNoFailure;
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

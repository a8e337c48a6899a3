// A whole warp reads or writes one record in global memory, at any alignment, in coalesced aligned words.
#pragma once

#include <numeric>

#include "kernels/warp/lane_bytes.cuh"

namespace ctrugpu::kernels {

template <int kBytes>
CTRUGPU_DEVICE void prefetch_record(const u8* record) {
  constexpr int kLine = 128;
  across_lanes<ceil_div(kBytes, kLine) + 1>(
      [&](int i) { prefetch(record + minimum(kLine * i, kBytes - 1)); });
}

inline constexpr int kAnySkew = -1;

// Reads a string of kTotalBits bits as fields of kBits <= 32, and calls use(i, field) for each i < kFields,
// in lane i mod 32. Bits past the end are zero; those of `field` above kBits are junk. All loads go out
// first. kSkew is how far the string starts past a word, if that is known.
template <int kBits, int kTotalBits, int kFields, int kSkew = kAnySkew, class Use>
CTRUGPU_DEVICE void read_fields(const u8* record, Use use) {
  constexpr int kTurns = ceil_div(kFields, kWarpSize);
  const int skew = kSkew == kAnySkew ? misalignment<4>(record) : kSkew;
  const int bit = 8 * skew + kBits * lane_id();
  const u32* words = view_as<u32>(record - skew) + (bit >> 5);
  const auto field_in = [&](u32 low, u32 high) {
    return kSkew == 0 && kBits == 32 ? low : funnel_right(low, high, bit);
  };
  u32 fields[kTurns];
  CTRUGPU_UNROLL
  for (int turn = 0; turn < kTurns; turn++) {  // 32 fields are kBits words, so the shift never changes
    const u32* at = words + kBits * turn;
    if (kBits * kWarpSize * (turn + 1) + 32 <= kTotalBits) {
      fields[turn] = field_in(at[0], at[1]);
    } else {
      const int left = kTotalBits - kBits * (kWarpSize * turn + lane_id());
      const u32 field = field_in(left > 0 ? at[0] : 0, left > 32 - (bit & 31) ? at[1] : 0);
      fields[turn] = left > 0 && left < 32 ? field & ((1U << left) - 1) : field;
    }
  }
  CTRUGPU_UNROLL
  for (int turn = 0; turn < kTurns; turn++) {
    const int i = kWarpSize * turn + lane_id();
    if (kWarpSize * (turn + 1) <= kFields || i < kFields) use(i, fields[turn]);
  }
}

// Unpacks kCount values of kBits <= 16 bits, and zeros up to kPadded, into shared memory.
template <int kBits, int kCount, int kPadded>
CTRUGPU_DEVICE void unpack(const u8* record, u16* values) {
  constexpr u32 kMask = (1U << kBits) - 1;
  read_fields<2 * kBits, kBits * kCount, kPadded / 2>(record, [&](int i, u32 two) {
    view_as<u32>(values)[i] = (two & kMask) | (two << (16 - kBits) & kMask << 16);
  });
}

// A source of a record's bytes lies in shared memory. Its words_from(offset)(turn) gives the four bytes that
// start kTurnWords * turn words after `offset`, which is at least -3.

// Bytes, with a spare word on each side.
template <int kBytes>
struct ByteSource {
  static constexpr int kTurnWords = kWarpSize;
  u32 words[ceil_div(kBytes, 4) + 2];

  CTRUGPU_DEVICE u8* bytes() { return view_as<u8>(words + 1); }
  [[nodiscard]] CTRUGPU_DEVICE auto words_from(int offset) const {
    return [at = words + ((offset + 4) >> 2), offset](int turn) {
      return funnel_right(at[kTurnWords * turn], at[kTurnWords * turn + 1], 8 * offset);
    };
  }
};

// kCount values below 2^kBits, packed lowest bit first.
template <int kBits, int kCount>
struct PackedSource {
  static constexpr int kMargin = 8;
  // A turn covers a whole number of values, so that a lane's shifts are the same in every turn.
  static constexpr int kTurnWords = kWarpSize - kWarpSize % (kBits / std::gcd(kBits, 32));
  static_assert(3 * kBits >= 30 && kBits <= 16, "four values must cover a word that starts at any byte");
  alignas(16) u16 padded[round_up(kCount, 8) + 2 * kMargin];

  CTRUGPU_DEVICE u16* values() { return padded + kMargin; }
  // Call this once, before any value is set.
  CTRUGPU_DEVICE void clear_margins() {
    across_lanes<kMargin>([&](int i) { padded[i] = values()[kCount + i] = 0; });
  }
  [[nodiscard]] CTRUGPU_DEVICE auto words_from(int offset) const {
    constexpr u32 kReciprocal = ceil_div(1U << 20, kBits);
    static_assert(kBits * (kCount + 2 * kMargin) < (1 << 20) / kBits);
    const u32 bit = 8 * offset + kBits * kMargin;
    const u32 index = bit * kReciprocal >> 20;
    return [first = padded + index, skipped = bit - index * kBits](int turn) {
      const u16* at = first + 32 * kTurnWords / kBits * turn;
      const u32 upper = at[1] + ((at[2] + (u32{at[3]} << kBits)) << kBits);
      return (at[0] >> skipped) + upper * (1U << kBits >> skipped);
    };
  }
};

namespace record_detail {

// Calls visit(it, mask, word) for each aligned word that holds a byte of the record. The mask has those
// bytes, and `word` the source's.
template <int kBytes, class Byte, class Source, class Visit>
CTRUGPU_DEVICE void for_each_word(Byte* record, const Source& source, Visit visit) {
  constexpr int kTurnBytes = 4 * Source::kTurnWords;
  if (lane_id() >= Source::kTurnWords) return;
  const int start = 4 * lane_id() - misalignment<4>(record);
  auto* const words = view_as<u32>(record + start);
  const auto word = source.words_from(start);
  CTRUGPU_UNROLL
  for (int base = 0; base < kBytes + 3; base += kTurnBytes) {
    const int offset = base + start;
    const bool near_end = base + kTurnBytes > kBytes;
    if (near_end && offset >= kBytes) continue;
    u32 mask = ~0U;
    if (base == 0 && offset < 0) mask <<= -8 * offset;
    if (near_end && offset + 4 > kBytes) mask &= ~0U >> (8 * (offset + 4 - kBytes));
    visit(words[base / 4], mask, word(base / kTurnBytes));
  }
}

}  // namespace record_detail

template <int kBytes, class Source>
CTRUGPU_DEVICE void write_record(u8* record, const Source& source) {
  record_detail::for_each_word<kBytes>(record, source, [](u32& stored, u32 mask, u32 word) {
    if (mask == ~0U) stored = word;
  });
  // Up to three bytes at each end share their word with another record.
  const int skew = misalignment<4>(record);
  const int head = -skew & 3;
  const int offset = lane_id() < head ? lane_id() : kBytes - (kBytes + skew) % 4 + lane_id() - head;
  if (offset < kBytes) record[offset] = static_cast<u8>(source.words_from(offset)(0));
}

// Nonzero in some lane unless the record equals the source.
template <int kBytes, class Source>
CTRUGPU_DEVICE u32 difference_from(const u8* record, const Source& source) {
  u32 difference = 0;
  record_detail::for_each_word<kBytes>(
      record, source, [&](const u32& stored, u32 mask, u32 word) { difference |= (stored ^ word) & mask; });
  return difference;
}

// Zeroes `count` objects in global memory. Needs a barrier before it.
template <class T>
CTRUGPU_DEVICE void wipe_objects(T* objects, int count) {
  static_assert(alignof(T) % sizeof(Quad) == 0);
  const int quads = count * static_cast<int>(sizeof(T) / sizeof(Quad));
  for (int i = lane_id(); i < quads; i += kWarpSize) view_as<Quad>(objects)[i] = {};
}

}  // namespace ctrugpu::kernels

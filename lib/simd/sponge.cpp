#include "simd/sponge.hpp"

#include "scheme/derived_seed.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET {
namespace {

struct VectorLogic {
  static CTRUGPU_INLINE U64 xor3(U64 a, U64 b, U64 c) { return CTRUGPU_TARGET::xor3(a, b, c); }
  static CTRUGPU_INLINE U64 chi(U64 a, U64 b, U64 c) { return xor_and_not(a, b, c); }

  template <int kBits>
  static CTRUGPU_INLINE U64 rotate_left(U64 a) {
    if constexpr (kTarget == Target::kAvx2 && kBits % 8 == 0) {
      return shuffle_in_groups(a, [](int i) { return (i & 8) | ((i - kBits / 8) & 7); });
    } else {
      return a << kBits | a >> (64 - kBits);
    }
  }
};

struct ScalarLogic {
  static CTRUGPU_INLINE u64 xor3(u64 a, u64 b, u64 c) { return a ^ (b ^ c); }
  static CTRUGPU_INLINE u64 chi(u64 a, u64 b, u64 c) { return a ^ (~b & c); }

  template <int kBits>
  static CTRUGPU_INLINE u64 rotate_left(u64 a) {
    return a << kBits | a >> (64 - kBits);
  }
};

[[gnu::noinline]] void permute_vectors(U64* state) {
  keccak_rounds<VectorLogic>(state);
}

[[gnu::noinline]] void permute_scalars(u64* state) {
  keccak_rounds<ScalarLogic>(state);
}

}  // namespace

Sponge::Sponge(SpongeKind kind, size_t ways, BackgroundHash* background)
    : kind_(kind), ways_(ways), background_(background) {
  CTRUGPU_UNROLL
  for (U64& words : state_) words = U64{};
}

// Whole vectors are written, since a load of one would wait for a narrower store.
void Sponge::copy_way(size_t way, Sponge& to, size_t to_way) const {
  const u64* words = reinterpret_cast<const u64*>(state_) + way;
  if (to.is_scalar()) {
    CTRUGPU_UNROLL
    for (size_t i = 0; i < kKeccakLanes; i++) store(to.bytes() + 8 * i, words[i * kWays]);
    return;
  }
  const size_t step = is_scalar() ? 1 : kWays;
  const U64 place = as<U64>(tabulate<U64>([](int i) { return i; }) == to_way);
  CTRUGPU_UNROLL
  for (size_t i = 0; i < kKeccakLanes; i++)
    to.state_[i] = blend(place, splat<U64>(words[i * step]), to.state_[i]);
}

void Sponge::permute() {
  if (is_scalar()) {
    permute_scalars(reinterpret_cast<u64*>(state_));
  } else {
    permute_with(background_, ways_);
  }
  position_ = 0;
}

// Copies each background hash that can advance into the ways after the `taken` ones, permutes, and copies
// their states back.
void Sponge::permute_with(BackgroundHash* background, size_t taken) {
  if (background == nullptr) return permute_vectors(state_);
  if (!background->can_advance(kWays - taken)) return permute_with(background->next_, taken);
  Sponge& other = background->sponge_;
  background->add_block();
  for (size_t way = 0; way < other.ways_; way++) other.copy_way(way, *this, taken + way);
  permute_with(background->next_, taken + other.ways_);
  for (size_t way = 0; way < other.ways_; way++) copy_way(taken + way, other, way);
  other.position_ = 0;
}

Sponge& Sponge::absorb(Column<const u8> input) {
  for (size_t done = 0; done < input.size;) {
    done += add(input, done, input.size);
    if (room() == 0) permute();
  }
  return *this;
}

// Takes as many of bytes [start, end) as the block has room for, and returns their number.
size_t Sponge::add(const Column<const u8>& input, size_t start, size_t end) {
  const size_t total = lesser(end - start, room());
  const size_t position = position_;
  position_ += total;
  const u8* rows[kWays];
  CTRUGPU_UNROLL
  for (size_t way = 0; way < kWays; way++) rows[way] = input[lesser(way, ways_ - 1)] + start;

  for (size_t done = 0; done < total; done += kVectorBytes) {
    const U8 wanted = first_lanes<U8>(static_cast<int>(lesser(total - done, kVectorBytes)));
    const size_t left = end - start - done;
    const auto read = [&](size_t way) __attribute__((always_inline)) {
      const u8* from = rows[way] + done;
      return as<U64>((left >= kVectorBytes ? load<U8>(from) : load_first(from, left)) & wanted);
    };
    if (is_scalar()) {
      u8* to = bytes() + position + done;
      store(to, load<U64>(to) ^ read(0));
      continue;
    }
    U64 words[kWays];
    CTRUGPU_UNROLL
    for (size_t way = 0; way < kWays; way++) words[way] = read(way);
    transpose<8>(words);

    U64* to = state_ + (position + done) / 8;
    const size_t shift = position % 8 * 8;
    CTRUGPU_UNROLL
    for (size_t i = 0; i < kWays; i++) {
      if (shift == 0) {
        to[i] ^= words[i];
      } else {
        to[i] ^= words[i] << shift;
        to[i + 1] ^= words[i] >> (64 - shift);
      }
    }
  }
  return total;
}

void Sponge::pad() {
  const auto flip = [this](size_t at, u8 bits) {
    if (is_scalar()) {
      bytes()[at] ^= bits;
    } else {
      state_[at / 8] ^= u64{bits} << at % 8 * 8;
    }
  };
  flip(position_, kind_.suffix);
  flip(kind_.rate - 1, 0x80);
  position_ = kind_.rate;
  squeezing_ = true;
}

Sponge& Sponge::squeeze(Column<u8> output) {
  if (!squeezing_) pad();
  for (size_t done = 0; done < output.size;) {
    if (room() == 0) permute();
    done += take(output, done);
  }
  return *this;
}

// Writes from byte `start` on as far as the block goes, and returns the number of bytes.
size_t Sponge::take(const Column<u8>& output, size_t start) {
  const size_t total = lesser(output.size - start, room());
  const size_t position = position_;
  position_ += total;
  const Column<u8> rest = part(output, start, output.size - start);
  const size_t ways = ways_;

  for (size_t done = 0; done < total; done += kVectorBytes) {
    const size_t size = lesser(total - done, kVectorBytes);
    const U8 wanted = first_lanes<U8>(static_cast<int>(size));  // the capacity never leaves the state
    const auto write = [&](size_t way, U64 words) __attribute__((always_inline)) {
      if (rest.size - done >= kVectorBytes) {
        store(rest[way] + done, as<U8>(words) & wanted);
      } else {
        store_first(rest[way] + done, as<U8>(words), size);
      }
    };
    if (is_scalar()) {
      write(0, load<U64>(bytes() + position + done));
      continue;
    }
    const U64* from = state_ + (position + done) / 8;
    const size_t shift = position % 8 * 8;
    U64 words[kWays];
    CTRUGPU_UNROLL
    for (size_t i = 0; i < kWays; i++) {
      words[i] = shift == 0 ? from[i] : from[i] >> shift | from[i + 1] << (64 - shift);
    }
    transpose<8>(words);
    CTRUGPU_UNROLL
    for (size_t way = 0; way < kWays; way++) {
      if (way < ways) write(way, words[way]);
    }
  }
  return total;
}

bool BackgroundHash::can_advance(size_t free_ways) const {
  return sponge_.ways_ <= free_ways && !sponge_.squeezing_ &&
         (missing_ == 0 || rest_.size - missing_ >= sponge_.room());
}

void BackgroundHash::add_block() {
  const size_t size = sponge_.add(rest_, 0, rest_.size - missing_);
  rest_ = part(rest_, size, rest_.size - size);
  if (sponge_.room() != 0) sponge_.pad();
}

void BackgroundHash::finish(Column<u8> output) {
  sponge_.absorb(rest_).squeeze(output);
}

size_t BackgroundHash::ways_beside(const BackgroundHash* background) {
  size_t ways = kWays;
  for (; background != nullptr; background = background->next_) {
    if (background->can_advance(ways - 1)) ways -= background->sponge_.ways_;
  }
  return ways;
}

Column<const u8> seeds_of(const Batch& group, Column<u8> room) {
  if (group.master_seed == nullptr) return group.inputs;
  using Words [[gnu::vector_size(kWays * sizeof(u32))]] = u32;
  const U64 index = tabulate<U64>([](int way) { return way; }) + group.first;
  for (u32 block = 0; block * kSeedBlockBytes < room.size; block++) {
    Words words[16];
    derive_seed(
        words,
        [&](int i) __attribute__((always_inline)) { return load<u32>(group.master_seed + sizeof(u32) * i); },
        __builtin_convertvector(index, Words), __builtin_convertvector(index >> 32, Words), group.operation,
        block);
    const size_t start = block * kSeedBlockBytes;
    for (size_t way = 0; way < group.count; way++) {
      for (size_t i = 0; i < lesser(room.size - start, kSeedBlockBytes) / sizeof(u32); i++)
        store<u32>(room[way] + start + sizeof(u32) * i, words[i][way]);
    }
  }
  return {room.data, room.size, room.stride};
}

}  // namespace ctrugpu::simd::CTRUGPU_TARGET

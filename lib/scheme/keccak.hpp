// Keccak-f[1600] (FIPS 202, section 3). Scalars, vectors and the GPU share this one definition.
#pragma once

#include <array>

#include "base/inline.hpp"
#include "base/types.hpp"

namespace ctrugpu {

inline constexpr int kKeccakLanes = 25;
inline constexpr int kKeccakRounds = 24;

// A sponge function: its rate in bytes, and the byte that starts its padding.
struct SpongeKind {
  int rate;
  u8 suffix;
};
inline constexpr SpongeKind kShake128 = {168, 0x1f};
inline constexpr SpongeKind kShake256 = {136, 0x1f};
inline constexpr SpongeKind kSha3_256 = {136, 0x06};
inline constexpr SpongeKind kSha3_512 = {72, 0x06};

// Algorithms 5 and 6: bit 2^j - 1 of each constant comes from an 8-bit shift register.
constexpr std::array<u64, kKeccakRounds> keccak_round_constants() {
  std::array<u64, kKeccakRounds> constants{};
  unsigned shift_register = 1;
  for (u64& constant : constants) {
    for (int j = 0; j < 7; j++) {
      constant |= u64{shift_register & 1} << ((1 << j) - 1);
      shift_register = (shift_register << 1 ^ (shift_register >> 7) * 0x71) & 0xff;
    }
  }
  return constants;
}
inline constexpr auto kKeccakRoundConstants = keccak_round_constants();

// Where step pi moves lane x + 5y.
constexpr int keccak_pi(int lane) {
  const int x = lane % 5;
  const int y = lane / 5;
  return y + 5 * ((2 * x + 3 * y) % 5);
}

// Algorithm 2: the t-th lane on pi's cycle is rotated by the (t + 1)-th triangular number.
constexpr int keccak_rho(int lane) {
  for (int t = 0, at = 1; t < kKeccakLanes - 1; t++, at = keccak_pi(at)) {
    if (at == lane) return (t + 1) * (t + 2) / 2 % 64;
  }
  return 0;
}

// The steps of a round. Logic gives xor3(a, b, c), rotate_left<bits>(a) and chi(a, b, c) = a ^ (~b & c).
template <class Logic, class Lane>
struct KeccakSteps {
  Lane parity[5];
  Lane rotated[5];

  CTRUGPU_INLINE void sum_columns(const Lane* state) {
    CTRUGPU_UNROLL
    for (int x = 0; x < 5; x++) {
      parity[x] =
          Logic::xor3(Logic::xor3(state[x], state[x + 5], state[x + 10]), state[x + 15], state[x + 20]);
      rotated[x] = Logic::template rotate_left<1>(parity[x]);
    }
  }

  // Theta, rho and pi, for the lanes that end in rows kFirst to kLast.
  template <int kFirst, int kLast, int kAt = 0>
  CTRUGPU_INLINE void move_lanes(const Lane* state, Lane* moved) const {
    constexpr int kTo = keccak_pi(kAt);
    if constexpr (kFirst <= kTo / 5 && kTo / 5 <= kLast) {
      moved[kTo] = Logic::xor3(state[kAt], parity[(kAt + 4) % 5], rotated[(kAt + 1) % 5]);
      if constexpr (kAt != 0) moved[kTo] = Logic::template rotate_left<keccak_rho(kAt)>(moved[kTo]);
    }
    if constexpr (kAt + 1 < kKeccakLanes) move_lanes<kFirst, kLast, kAt + 1>(state, moved);
  }

  // Does every step but iota, kRows rows at a time. Call sum_columns(from) first. `to` may equal `from` only
  // if kRows is 5.
  template <int kRows, int kFirst = 0>
  CTRUGPU_INLINE void make_rows(const Lane* from, Lane* to) const {
    Lane moved[kKeccakLanes];
    move_lanes<kFirst, kFirst + kRows - 1>(from, moved);
    CTRUGPU_UNROLL
    for (int i = 5 * kFirst; i < 5 * (kFirst + kRows); i++) {
      const int row = i / 5 * 5;
      to[i] = Logic::chi(moved[i], moved[row + (i + 1) % 5], moved[row + (i + 2) % 5]);
    }
    if constexpr (kFirst + kRows < 5) make_rows<kRows, kFirst + kRows>(from, to);
  }
};

// One round in place, for a GPU, which has registers for two states.
template <class Logic, class Lane>
CTRUGPU_INLINE void keccak_round(Lane* state, u64 round_constant) {
  KeccakSteps<Logic, Lane> steps;
  steps.sum_columns(state);
  steps.template make_rows<5>(state, state);
  state[0] ^= round_constant;
}

// All rounds, for a CPU, whose registers hold only one row. The rounds alternate between the state and a
// second copy.
template <class Logic, class Lane>
CTRUGPU_INLINE void keccak_rounds(Lane* state) {
  Lane other[kKeccakLanes];
  const auto round = [](const Lane* from, Lane* to, u64 constant) __attribute__((always_inline)) {
    KeccakSteps<Logic, Lane> steps;
    steps.sum_columns(from);
    steps.template make_rows<1>(from, to);
    to[0] ^= constant;
    // The barrier makes the compiler reload scalars. That is faster than keeping them, which would spill them
    // a second time.
    if constexpr (sizeof(Lane) == sizeof(u64)) asm volatile("" : : "r"(to) : "memory");
  };
  CTRUGPU_NO_UNROLL
  for (int i = 0; i < kKeccakRounds; i += 2) {
    round(state, other, kKeccakRoundConstants[i]);
    round(other, state, kKeccakRoundConstants[i + 1]);
  }
}

}  // namespace ctrugpu

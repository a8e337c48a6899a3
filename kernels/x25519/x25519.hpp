// X25519 for a batch of records on a GPU, as a part of a scheme's Program.
#pragma once

#include "kernels/kernel.hpp"

namespace ctrugpu::kernels::x25519 {

// Each record's scalar multiplies the base point, a given point, or both. A column that is not wanted has
// size 0, and the others' records are 32 bytes. Columns lie in memory as those of a Task do.
struct Records {
  size_t count = 0;
  Column<const u8> scalars;
  Column<const u8> points;
  Column<u8> public_keys;            // X25519(scalar, 9)
  Column<u8> secrets;                // X25519(scalar, point)
  Status low_order = Status::kDone;  // what to report for a point of low order, whose secret is zeros
};

struct Multiplication : Records {
  u8* scratch;  // aligned to 16 bytes; the kernels leave no secret in it
  KeyReport report;
};

// A point that serves more records than this for each multiprocessor gets a comb table. Making one takes
// about as long as a ladder, so it pays once each of the four schedulers would run several warps of ladders.
inline constexpr size_t kMaxLaddersForOneKey = size_t{4} * kWarpSize;

// For a batch that wants these results.
size_t scratch_bytes(size_t count, bool public_keys, bool secrets);

void enqueue(Launcher& launcher, const Multiplication& multiplication);

extern const std::array<const Kernel*, 3> kKernels;

}  // namespace ctrugpu::kernels::x25519

// The function X25519 of RFC 7748, on columns of 32-byte records.
#pragma once

#include "simd/vector_types.hpp"

namespace ctrugpu::simd::CTRUGPU_TARGET::curve {

// A call takes from 1 to this many records, which share one inversion.
inline constexpr size_t kMaxRecords = 128;

// A result is zero if its point has low order. If `points` has no data, each is the base point.
void multiply(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results);

// The same, and also each scalar times the base point, in less time than two calls take.
void multiply_with_base(size_t count, Column<const u8> scalars, Column<const u8> points, Column<u8> results,
                        Column<u8> base_results);

}  // namespace ctrugpu::simd::CTRUGPU_TARGET::curve

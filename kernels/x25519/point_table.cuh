// The comb's table for a public key that serves a whole batch. Nothing here is secret.
#pragma once

#include "kernels/x25519/base_table.cuh"

namespace ctrugpu::kernels::x25519 {

struct PointTable {
  CombTable table;
  bool on_curve;  // a point on the twist has no table, and takes the ladder
};

// A kernel in which block i makes row i, and one more block makes the start.
struct MakePointTable {
  static constexpr const char* kName = "X25519 table for one key";
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = 8;
  static constexpr size_t kBlocks = kRows + 1;
  struct Argument {
    const u8* key;
    PointTable* made;
  };
  struct Shared {
    EdwardsPoint unit;  // the row's first entry
    bool on_curve;
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const Argument& argument) {
    const int row = static_cast<int>(block_id());
    if (lane_id() == 0) {
      EdwardsPoint point;
      shared.on_curve = to_edwards(decode(argument.key), point);
      if (row == kRows) argument.made->on_curve = shared.on_curve;
      if (shared.on_curve) {
        const EdwardsPoint first = doubled(point, 2);
        point = doubled(first, kWindowBits * row);
        shared.unit = point;
        if (row == kRows) argument.made->table.start = plus(point, first, ~0U);
      }
    }
    sync_warp();
    if (row == kRows || !shared.on_curve) return;

    EdwardsPoint entry = {small_element(0), small_element(1), small_element(1), small_element(0)};
    CTRUGPU_NO_UNROLL
    for (int bit = kWindowBits - 1; bit >= 0; bit--) {
      entry = entry.twice();
      if (((2 * lane_id() + 1) >> bit & 1) != 0) entry = plus(entry, shared.unit, 0);
    }
    const Reduced scale = invert(entry.z + entry.z);
    const auto [sum, difference, product] = times_2z(entry);
    argument.made->table.rows[row].set(lane_id(), {sum * scale, difference * scale, product * scale});
  }

 private:
  // Gives false if u lies on the twist. By RFC 7748, section 4.1, y = (u - 1) / (u + 1), and x^2 is
  // -(A + 2) u / (u^2 + Au + 1). Either root will do. RFC 8032, section 5.1.3, shows how to find one.
  static CTRUGPU_DEVICE bool to_edwards(const Reduced& u, EdwardsPoint& point) {
    constexpr u32 kA = 4 * kA24 + 2;
    const Reduced one = small_element(1);
    const Reduced below = add_multiple<kA>(square(u) + one, u);
    const Reduced radicand = (Element{} - add_multiple<kA + 2>({}, u)) * below;
    Reduced root = power(radicand, 0b10, 2);  // (p + 3) / 8
    const auto is_root = [&] { return difference(encode(square(root)), encode(radicand)) == 0; };
    if (!is_root()) root = root * kRootOfMinusOne;
    point = {root * (u + one), below * (u - one), below * (u + one), root * (u - one)};
    return is_root();
  }

  static CTRUGPU_DEVICE EdwardsPoint doubled(EdwardsPoint point, int times) {
    CTRUGPU_NO_UNROLL
    for (int i = 0; i < times; i++) point = point.twice();
    return point;
  }

  // The point as an Addend, with each part 2z times too large.
  static CTRUGPU_DEVICE Addend times_2z(const EdwardsPoint& point) {
    return {point.y + point.x, point.y - point.x, point.t * kTwiceD};
  }

  // Scaling z by the same factor makes up for it.
  static CTRUGPU_DEVICE EdwardsPoint plus(EdwardsPoint point, const EdwardsPoint& other, u32 negative) {
    point.z = point.z * (other.z + other.z);
    point.add(times_2z(other), negative);
    return point;
  }
};

}  // namespace ctrugpu::kernels::x25519

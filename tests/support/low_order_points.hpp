// Every encoding of a point for which X25519 gives zero.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/types.hpp"

namespace ctrugpu::test {

using CurveBytes = std::array<u8, 32>;

inline CurveBytes curve_bytes(const std::string& hex) {
  CurveBytes bytes;
  for (size_t i = 0; i < bytes.size(); i++)
    bytes[i] = static_cast<u8>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
  return bytes;
}

// They are 0, 1, p - 1, p, p + 1 and the two points of order 8, each with either top bit.
inline std::vector<CurveBytes> low_order_points() {
  std::vector<CurveBytes> points;
  for (const char* hex : {"0000000000000000000000000000000000000000000000000000000000000000",
                          "0100000000000000000000000000000000000000000000000000000000000000",
                          "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
                          "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
                          "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
                          "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800",
                          "5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157"}) {
    points.insert(points.end(), 2, curve_bytes(hex));
    points.back().back() |= 0x80;
  }
  return points;
}

}  // namespace ctrugpu::test

// X25519 (RFC 7748) on many points at once, by the code that the hybrid schemes use.
#pragma once

#include <string_view>

#include "app/age/crypto.hpp"
#include "app/age/wiped_bytes.hpp"

namespace ctrugpu::age {

inline constexpr Bytes kBasePoint;

// Scalars, points and results have 32 bytes each, back to back. One scalar may serve every point, and
// kBasePoint serves every scalar. A result is zero if its point has low order. It runs on the calling thread.
WipedBytes x25519(Bytes scalars, Bytes points, std::string_view cpu_backend);

// One of those, or of a KEM's secrets. It is empty if there are none at all.
inline Bytes key_at(Bytes keys, size_t index) {
  return keys.empty() ? keys : keys.subspan(index * kKeyBytes, kKeyBytes);
}

}  // namespace ctrugpu::age

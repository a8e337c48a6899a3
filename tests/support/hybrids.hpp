#pragma once

#include <string_view>

namespace ctrugpu::test {

// Their public keys and ciphertexts are ML-KEM-768's, followed by a point of 32 bytes.
inline bool is_hybrid(std::string_view scheme) {
  return scheme == "x-wing" || scheme == "x25519-ml-kem-768";
}

}  // namespace ctrugpu::test

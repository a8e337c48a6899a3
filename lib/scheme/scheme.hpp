// What every layer above may know of a KEM.
#pragma once

#include <array>
#include <concepts>
#include <string_view>

#include "base/types.hpp"

namespace ctrugpu {

enum class Operation : u8 { kKeygen, kEncaps, kDecaps };

inline constexpr std::array kOperations = {Operation::kKeygen, Operation::kEncaps, Operation::kDecaps};

constexpr std::string_view name_of(Operation operation) {
  constexpr std::array<std::string_view, kOperations.size()> kNames = {"keygen", "encaps", "decaps"};
  return kNames[static_cast<size_t>(operation)];
}

inline constexpr size_t kMaxSeedBytes = 128;

struct Scheme {
  std::string_view name;
  size_t public_key_bytes;
  size_t secret_key_bytes;
  size_t ciphertext_bytes;
  size_t shared_secret_bytes;
  size_t key_seed_bytes;
  size_t encaps_seed_bytes;
  // The size of a secret key as back ends and key sets hold it. It exceeds `secret_key_bytes` only where the
  // secret key is the key seed itself, and the expanded key then starts with that seed.
  size_t expanded_key_bytes;
  int category;               // the NIST security category nearest to what the designers claim: 1, 3 or 5
  std::string_view standard;  // the standard that defines it, if any

  [[nodiscard]] constexpr bool secret_key_is_seed() const { return expanded_key_bytes != secret_key_bytes; }
  // For key generation or encapsulation.
  [[nodiscard]] constexpr size_t seed_bytes(Operation operation) const {
    return operation == Operation::kKeygen ? key_seed_bytes : encaps_seed_bytes;
  }
};

// A parameter set gives its sizes as constants, and the offset of each part of its keys.
template <class P>
concept KemParameters = requires {
  { P::kScheme } -> std::convertible_to<Scheme>;
};

// The Scheme of a parameter set.
template <class P>
constexpr Scheme describe_scheme(std::string_view name, int category, std::string_view standard,
                                 size_t expanded_key_bytes = P::kSecretKeyBytes) {
  static_assert(P::kKeySeedBytes <= kMaxSeedBytes && P::kEncapsSeedBytes <= kMaxSeedBytes);
  return {.name = name,
          .public_key_bytes = P::kPublicKeyBytes,
          .secret_key_bytes = P::kSecretKeyBytes,
          .ciphertext_bytes = P::kCiphertextBytes,
          .shared_secret_bytes = P::kSharedSecretBytes,
          .key_seed_bytes = P::kKeySeedBytes,
          .encaps_seed_bytes = P::kEncapsSeedBytes,
          .expanded_key_bytes = expanded_key_bytes,
          .category = category,
          .standard = standard};
}

// For checking the sizes that a parameter set derives against the published ones.
template <KemParameters P>
constexpr bool has_sizes(int public_key, int secret_key, int ciphertext) {
  return P::kPublicKeyBytes == public_key && P::kSecretKeyBytes == secret_key &&
         P::kCiphertextBytes == ciphertext;
}

}  // namespace ctrugpu

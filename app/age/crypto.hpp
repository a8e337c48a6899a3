// The symmetric primitives, from libcrypto.
#pragma once

#include <array>
#include <memory>

#include "base/buffer.hpp"

struct evp_cipher_ctx_st;

namespace ctrugpu::age {

// Keys, seeds, digests and X25519's scalars and points all have this size.
inline constexpr size_t kKeyBytes = 32;
using Key = Secret<std::array<u8, kKeyBytes>>;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// All with SHA-256.
Key hmac(Bytes key, Bytes message);
Key hkdf(Bytes material, Bytes salt, Bytes info);
// With r = 8, p = 1 and N = 2^work.
Key scrypt(Bytes passphrase, Bytes salt, unsigned work);

// In constant time.
bool same_key(const Key& a, const Key& b);

// ChaCha20-Poly1305 under one key, with no associated data. Input and output do not overlap.
class Aead {
 public:
  static constexpr size_t kTagBytes = 16;
  using Nonce = std::array<u8, 12>;

  explicit Aead(const Key& key);

  // Writes plain.size() + kTagBytes bytes.
  void seal(const Nonce& nonce, Bytes plain, u8* sealed);
  // Writes sealed.size() - kTagBytes bytes, which mean nothing if the result is false.
  [[nodiscard]] bool open(const Nonce& nonce, Bytes sealed, u8* plain);

 private:
  Owned<evp_cipher_ctx_st> context_;
};

}  // namespace ctrugpu::age

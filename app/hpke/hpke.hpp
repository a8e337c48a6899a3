// What follows the KEM in HPKE (RFC 9180): base mode, HKDF-SHA256, one message and no associated data.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/buffer.hpp"

struct evp_cipher_ctx_st;
struct evp_md_ctx_st;

namespace ctrugpu::hpke {

inline constexpr size_t kTagBytes = 16;
inline constexpr u16 kXWingKemId = 0x647a;

// The values are RFC 9180's identifiers.
enum class Aead : u8 { kAes128Gcm = 1, kAes256Gcm, kChaCha20Poly1305 };
inline constexpr std::array kAeads = {Aead::kAes128Gcm, Aead::kAes256Gcm, Aead::kChaCha20Poly1305};

std::string_view name_of(Aead aead);
// Ignores case. Throws a usage Error.
Aead parse_aead(std::string_view name);

// Seals and opens any number of messages on one thread, each under its own shared secret. It keeps
// libcrypto's contexts, since making one updates reference counts that all threads share.
class Cipher {
 public:
  Cipher(u16 kem_id, Aead aead, Bytes info);

  using Digest = Secret<std::array<u8, 32>>;
  // The AEAD takes as many bytes as it needs from the start of each.
  struct Keys {
    Digest key, nonce;
  };
  Keys key_schedule(Bytes shared_secret);

  // Writes message.size() + kTagBytes bytes.
  void seal(Bytes shared_secret, Bytes message, u8* sealed);
  // Writes sealed.size() - kTagBytes bytes, which are zeros if the result is false.
  [[nodiscard]] bool open(Bytes shared_secret, Bytes sealed, u8* message);

 private:
  Digest hmac(Bytes key, Bytes message);
  void run(Bytes shared_secret, bool sealing, Bytes from, u8* to);

  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> hash_;
  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> aead_;
  // What the key schedule's three HMACs take as their messages. Only their keys change from one use to the
  // next.
  std::vector<u8> secret_input_, key_input_, nonce_input_;
};

}  // namespace ctrugpu::hpke

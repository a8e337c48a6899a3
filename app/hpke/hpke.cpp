#include "app/hpke/hpke.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"

namespace ctrugpu::hpke {
namespace {

// libcrypto knows them by the same names.
constexpr std::array<const char*, 3> kAeadNames = {"aes-128-gcm", "aes-256-gcm", "chacha20-poly1305"};
constexpr u8 kHkdfSha256 = 1;
constexpr u8 kBaseMode = 0;
constexpr u8 kNonceBytes = 12;
constexpr size_t kSha256BlockBytes = 64;

void require_success(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  throw Error(ErrorKind::kInternal,
              fmt::format("libcrypto failed in HPKE ({}); check that OpenSSL's configuration allows SHA-256 "
                          "and this AEAD",
                          reason == nullptr ? "no reason given" : reason));
}

std::vector<u8> concatenated(std::initializer_list<Bytes> parts) {
  std::vector<u8> whole;
  for (const Bytes part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

}  // namespace

std::string_view name_of(Aead aead) {
  return kAeadNames[static_cast<size_t>(aead) - 1];
}

Aead parse_aead(std::string_view name) {
  const auto* const found = std::ranges::find(kAeadNames, lower_case(name));
  if (found != kAeadNames.end()) return static_cast<Aead>(found - kAeadNames.begin() + 1);
  throw Error(ErrorKind::kUsage,
              fmt::format("unknown AEAD '{}'; choose from {}", name, fmt::join(kAeadNames, ", ")));
}

// Sections 4 and 5.1 of the RFC. Every output fits in one digest, so an extraction or an expansion is one
// HMAC.
Cipher::Cipher(u16 kem_id, Aead aead, Bytes info)
    : hash_(EVP_MD_CTX_new(), EVP_MD_CTX_free), aead_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> sha256(EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                                          EVP_MD_free);
  const std::unique_ptr<EVP_CIPHER, void (*)(EVP_CIPHER*)> cipher(
      EVP_CIPHER_fetch(nullptr, kAeadNames[static_cast<size_t>(aead) - 1], nullptr), EVP_CIPHER_free);
  require_success(hash_ && aead_ && sha256 && cipher &&
                  EVP_DigestInit_ex2(hash_.get(), sha256.get(), nullptr) == 1 &&
                  EVP_CipherInit_ex2(aead_.get(), cipher.get(), nullptr, nullptr, 1, nullptr) == 1);

  const std::array<u8, 6> suite = {static_cast<u8>(kem_id >> 8), static_cast<u8>(kem_id), 0, kHkdfSha256, 0,
                                   static_cast<u8>(aead)};
  const auto labeled = [&](std::string_view label, Bytes data) {
    return concatenated({bytes_of("HPKE-v1"), bytes_of("HPKE"), suite, bytes_of(label), data});
  };
  const std::vector<u8> context = concatenated(
      {std::array{kBaseMode}, hmac({}, labeled("psk_id_hash", {})), hmac({}, labeled("info_hash", info))});
  const auto expansion = [&](std::string_view label, u8 length) {
    return concatenated({std::array<u8, 2>{0, length}, labeled(label, context), std::array<u8, 1>{1}});
  };
  secret_input_ = labeled("secret", {});
  key_input_ = expansion("key", static_cast<u8>(EVP_CIPHER_get_key_length(cipher.get())));
  nonce_input_ = expansion("base_nonce", kNonceBytes);
}

// RFC 2104, for a key of at most one block. libcrypto's own HMAC copies its contexts for every key, and each
// copy updates a reference count that all threads share.
Cipher::Digest Cipher::hmac(Bytes key, Bytes message) {
  constexpr u8 kInnerPad = 0x36;
  constexpr u8 kOuterPad = 0x5c;
  Digest digest;
  Secret<std::array<u8, kSha256BlockBytes>> block;
  for (const u8 pad : {kInnerPad, kOuterPad}) {
    block.fill(pad);
    for (size_t i = 0; i < key.size(); i++) block[i] ^= key[i];
    require_success(EVP_DigestInit_ex2(hash_.get(), nullptr, nullptr) == 1 &&
                    EVP_DigestUpdate(hash_.get(), block.data(), block.size()) == 1 &&
                    EVP_DigestUpdate(hash_.get(), message.data(), message.size()) == 1 &&
                    EVP_DigestFinal_ex(hash_.get(), digest.data(), nullptr) == 1);
    message = digest;
  }
  return digest;
}

Cipher::Keys Cipher::key_schedule(Bytes shared_secret) {
  const Digest secret = hmac(shared_secret, secret_input_);
  return {hmac(secret, key_input_), hmac(secret, nonce_input_)};
}

void Cipher::run(Bytes shared_secret, bool sealing, Bytes from, u8* to) {
  const auto [key, nonce] = key_schedule(shared_secret);
  int written = 0;
  require_success(
      EVP_CipherInit_ex2(aead_.get(), nullptr, key.data(), nonce.data(), sealing ? 1 : 0, nullptr) == 1 &&
      (from.empty() ||
       EVP_CipherUpdate(aead_.get(), to, &written, from.data(), static_cast<int>(from.size())) == 1));
}

void Cipher::seal(Bytes shared_secret, Bytes message, u8* sealed) {
  u8* const tag = sealed + message.size();
  int written = 0;
  run(shared_secret, true, message, sealed);
  require_success(EVP_CipherFinal_ex(aead_.get(), tag, &written) == 1 &&
                  EVP_CIPHER_CTX_ctrl(aead_.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag) == 1);
}

bool Cipher::open(Bytes shared_secret, Bytes sealed, u8* message) {
  if (sealed.size() < kTagBytes) return false;
  const size_t size = sealed.size() - kTagBytes;
  int written = 0;
  run(shared_secret, false, sealed.first(size), message);
  require_success(EVP_CIPHER_CTX_ctrl(aead_.get(), EVP_CTRL_AEAD_SET_TAG, kTagBytes,
                                      const_cast<u8*>(&sealed[size])) == 1);
  if (EVP_CipherFinal_ex(aead_.get(), message + size, &written) == 1) return true;
  ERR_clear_error();
  wipe(message, size);
  return false;
}

}  // namespace ctrugpu::hpke

#include "app/age/crypto.hpp"

#include <fmt/format.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include <cerrno>

#include "base/error.hpp"

namespace ctrugpu::age {
namespace {

void require_success(bool succeeded, std::string_view algorithm) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  throw Error(ErrorKind::kInternal,
              fmt::format("libcrypto's {} failed ({}); check that OpenSSL's configuration allows it",
                          algorithm, reason == nullptr ? "no reason given" : reason));
}

void run_hkdf(Bytes key, Bytes salt, Bytes info, MutableBytes out) {
  static EVP_KDF* const kdf = EVP_KDF_fetch(nullptr, OSSL_KDF_NAME_HKDF, nullptr);
  require_success(kdf != nullptr, "HKDF");
  const Owned<EVP_KDF_CTX> context(EVP_KDF_CTX_new(kdf), EVP_KDF_CTX_free);
  char digest[] = "SHA256";
  std::array<OSSL_PARAM, 5> parameters = {OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest, 0)};
  size_t used = 1;  // the zeros after them end the list
  for (const auto& [name, bytes] : std::initializer_list<std::pair<const char*, Bytes>>{
           {OSSL_KDF_PARAM_KEY, key}, {OSSL_KDF_PARAM_SALT, salt}, {OSSL_KDF_PARAM_INFO, info}}) {
    if (!bytes.empty())
      parameters[used++] =
          OSSL_PARAM_construct_octet_string(name, const_cast<u8*>(bytes.data()), bytes.size());
  }
  require_success(context && EVP_KDF_derive(context.get(), out.data(), out.size(), parameters.data()) == 1,
                  "HKDF");
}

constexpr std::string_view kAeadName = "ChaCha20-Poly1305";

void run_cipher(EVP_CIPHER_CTX* context, bool seal, const Aead::Nonce& nonce, Bytes from, u8* to) {
  int written = 0;
  require_success(
      EVP_CipherInit_ex2(context, nullptr, nullptr, nonce.data(), seal ? 1 : 0, nullptr) == 1 &&
          EVP_CipherUpdate(context, to, &written, from.data(), static_cast<int>(from.size())) == 1,
      kAeadName);
}

}  // namespace

Key hmac(Bytes key, Bytes message) {
  Key tag;
  require_success(EVP_Q_mac(nullptr, OSSL_MAC_NAME_HMAC, nullptr, "SHA256", nullptr, key.data(), key.size(),
                            message.data(), message.size(), tag.data(), tag.size(), nullptr) != nullptr,
                  "HMAC");
  return tag;
}

Key hkdf(Bytes material, Bytes salt, Bytes info) {
  Key key;
  run_hkdf(material, salt, info, key);
  return key;
}

Key scrypt(Bytes passphrase, Bytes salt, unsigned work) {
  constexpr u64 kBlockSize = 8;
  constexpr u64 kAnyMemory = ~u64{0};
  Key key;
  errno = 0;
  const bool done =
      EVP_PBE_scrypt(reinterpret_cast<const char*>(passphrase.data()), passphrase.size(), salt.data(),
                     salt.size(), u64{1} << work, kBlockSize, 1, kAnyMemory, key.data(), key.size()) == 1;
  if (!done && errno == ENOMEM)
    throw OutOfMemory(
        fmt::format("the passphrase needs {} MiB of memory; raise the limit", u64{1} << work >> 10));
  require_success(done, "scrypt");
  return key;
}

bool same_key(const Key& a, const Key& b) {
  return CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

Aead::Aead(const Key& key) : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  static const EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "ChaCha20-Poly1305", nullptr);
  require_success(cipher != nullptr && context_ &&
                      EVP_CipherInit_ex2(context_.get(), cipher, key.data(), nullptr, 1, nullptr) == 1,
                  kAeadName);
}

void Aead::seal(const Nonce& nonce, Bytes plain, u8* sealed) {
  u8* const tag = sealed + plain.size();
  int written = 0;
  run_cipher(context_.get(), true, nonce, plain, sealed);
  require_success(EVP_CipherFinal_ex(context_.get(), tag, &written) == 1 &&
                      EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, tag) == 1,
                  kAeadName);
}

bool Aead::open(const Nonce& nonce, Bytes sealed, u8* plain) {
  if (sealed.size() < kTagBytes) return false;
  const size_t size = sealed.size() - kTagBytes;
  int written = 0;
  run_cipher(context_.get(), false, nonce, sealed.first(size), plain);
  require_success(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, kTagBytes,
                                      const_cast<u8*>(&sealed[size])) == 1,
                  kAeadName);
  return EVP_CipherFinal_ex(context_.get(), plain + size, &written) == 1;
}

}  // namespace ctrugpu::age

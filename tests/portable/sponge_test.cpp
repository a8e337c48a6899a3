#include "portable/sponge.hpp"

#include <openssl/evp.h>

#include "portable/seeds.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/seeded.hpp"

namespace ctrugpu::test {
namespace {

std::vector<u8> libcrypto_hash(const EVP_MD* function, Bytes message, size_t size) {
  std::vector<u8> digest(size);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  REQUIRE(EVP_DigestInit_ex(context.get(), function, nullptr) == 1);
  REQUIRE(EVP_DigestUpdate(context.get(), message.data(), message.size()) == 1);
  const bool extendable = (EVP_MD_get_flags(function) & EVP_MD_FLAG_XOF) != 0;
  REQUIRE((extendable ? EVP_DigestFinalXOF(context.get(), digest.data(), size)
                      : EVP_DigestFinal_ex(context.get(), digest.data(), nullptr)) == 1);
  return digest;
}

}  // namespace

TEST_CASE("the sponge equals libcrypto at every length around two blocks") {
  struct Case {
    SpongeKind kind;
    const EVP_MD* function;
    size_t size;
  };
  for (const Case& each : {Case{kShake128, EVP_shake128(), 505}, Case{kShake256, EVP_shake256(), 272},
                           Case{kSha3_256, EVP_sha3_256(), 32}, Case{kSha3_512, EVP_sha3_512(), 64}}) {
    for (size_t length = 0; length < 340; length++) {
      const std::vector<u8> message = seeded_bytes(length, length);
      std::vector<u8> digest(each.size);
      portable::Sponge sponge(each.kind);
      sponge.absorb(Bytes(message).first(length / 3));
      sponge.absorb(Bytes(message).subspan(length / 3));
      sponge.squeeze(MutableBytes(digest).first(length % each.size));
      sponge.squeeze(MutableBytes(digest).subspan(length % each.size));
      CAPTURE(each.kind.rate, length);
      REQUIRE(digest == libcrypto_hash(each.function, message, each.size));
    }
  }
}

TEST_CASE("a derived seed is libcrypto's ChaCha20 blocks for its index and operation") {
  const std::vector<u8> master = seeded_bytes(kMasterSeedBytes, 1);
  for (const u64 index : {u64{0}, u64{1}, u64{0xffffffff}, u64{0x123456789abcdef0}}) {
    for (const Operation operation : {Operation::kKeygen, Operation::kEncaps}) {
      std::array<u8, 96> expected{};
      for (u64 block = 0; block < 2; block++) {
        const auto counter_and_nonce =
            std::bit_cast<std::array<u8, 16>>(std::array{index, block << 32 | static_cast<u64>(operation)});
        const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(EVP_CIPHER_CTX_new(),
                                                                                      EVP_CIPHER_CTX_free);
        u8* part = &expected[64 * block];
        int written = 0;
        REQUIRE(EVP_EncryptInit(context.get(), EVP_chacha20(), master.data(), counter_and_nonce.data()) == 1);
        REQUIRE(EVP_EncryptUpdate(context.get(), part, &written, part, block == 0 ? 64 : 32) == 1);
      }

      Batch batch;
      batch.operation = operation;
      batch.first = index / 2;
      batch.master_seed = master.data();
      std::array<u8, 96> found{};
      portable::seed_of(batch, index - batch.first, found);
      CAPTURE(index, operation);
      CHECK(found == expected);
    }
  }
}

}  // namespace ctrugpu::test

#include "app/bench/workloads/libcrypto.hpp"

#include <fmt/format.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "app/bench/workloads/kem_workload.hpp"
#include "base/thread_pool.hpp"
#include "engine/choice.hpp"
#include "scheme/hybrid.hpp"

namespace ctrugpu::bench {
namespace {

// Threads take shares as they come free, so a slow core does not hold up the call.
constexpr size_t kShareRecords = 8;
constexpr size_t kSharesPerThread = 8;

struct FreeEvp {
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(EVP_PKEY_CTX* context) const { EVP_PKEY_CTX_free(context); }
};
using EvpKey = std::unique_ptr<EVP_PKEY, FreeEvp>;
using EvpContext = std::unique_ptr<EVP_PKEY_CTX, FreeEvp>;

EvpContext generator_of(const std::string& scheme) {
  const char* name = scheme == X25519MlKem768::kScheme.name ? "X25519MLKEM768" : scheme.c_str();
  return EvpContext(EVP_PKEY_CTX_new_from_name(nullptr, name, nullptr));
}

void require_success(int status) {
  if (status <= 0) throw Mismatch("one of its calls failed");
}

struct Exchange {
  EvpKey key;
  EvpContext sender;
  EvpContext receiver;
  std::vector<u8> ciphertext;
  Secret<std::array<u8, X25519MlKem768::kSharedSecretBytes>> sent, received;  // ML-KEM's fill only the start

  void generate(EVP_PKEY_CTX* generator) {
    EVP_PKEY* made = nullptr;
    require_success(EVP_PKEY_keygen(generator, &made));
    key.reset(made);
  }

  void bind() {
    if (!key) throw Mismatch("a key was not made");
    sender.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr));
    receiver.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr));
    require_success(EVP_PKEY_encapsulate_init(sender.get(), nullptr));
    require_success(EVP_PKEY_decapsulate_init(receiver.get(), nullptr));
  }

  void encapsulate() {
    size_t ciphertext_size = ciphertext.size();
    size_t secret_size = sent.size();
    require_success(
        EVP_PKEY_encapsulate(sender.get(), ciphertext.data(), &ciphertext_size, sent.data(), &secret_size));
  }

  void decapsulate() {
    size_t size = received.size();
    require_success(
        EVP_PKEY_decapsulate(receiver.get(), received.data(), &size, ciphertext.data(), ciphertext.size()));
  }
};

class LibcryptoTrial final : public Trial {
 public:
  explicit LibcryptoTrial(const Point& point)
      : scheme_(find_scheme(point.subject)),
        operation_(operation_of(point)),
        threads_(point.threads),
        exchanges_(point.batch) {
    while (generators_.size() < point.batch / kShareRecords) {
      require_success(EVP_PKEY_keygen_init(generators_.emplace_back(generator_of(point.subject)).get()));
    }
    for (Exchange& exchange : exchanges_) exchange.ciphertext.resize(scheme_.ciphertext_bytes);
    for (const Operation operation : kOperations) {
      if (operation >= operation_) break;
      run(operation);
      if (operation == Operation::kKeygen) std::ranges::for_each(exchanges_, &Exchange::bind);
    }
  }

  void run() override { run(operation_); }
  void run_copies_only() override {}

  void poison() override {
    for (Exchange& exchange : exchanges_) {
      if (operation_ == Operation::kKeygen) exchange.key.reset();
      (operation_ == Operation::kEncaps ? exchange.sent : exchange.received).fill(0);
    }
  }

  // Finishes every exchange, and has portable decapsulate the last one too.
  void verify() override {
    if (operation_ == Operation::kKeygen) std::ranges::for_each(exchanges_, &Exchange::bind);
    for (const Operation operation : kOperations) {
      if (operation > operation_) run(operation);
    }
    for (const Exchange& exchange : exchanges_) {
      if (exchange.sent != exchange.received) throw Mismatch("its decaps and encaps disagree");
    }
    Exchange& last = exchanges_.back();
    const Buffer key(scheme_.secret_key_bytes);
    size_t size = 0;
    require_success(EVP_PKEY_get_octet_string_param(last.key.get(), OSSL_PKEY_PARAM_PRIV_KEY, key.data(),
                                                    key.size(), &size));
    last.received.fill(0);
    const MutableBytes secret(last.received.data(), scheme_.shared_secret_bytes);
    Engine(scheme_, Backend::kPortable).run(decaps_batch(scheme_, key.bytes(), last.ciphertext, secret));
    if (last.sent != last.received) throw Mismatch("its secret differs from portable's");
  }

 private:
  void run(Operation operation) {
    const auto run_share = [&](size_t share) {
      for (Exchange& exchange : std::span(exchanges_).subspan(share * kShareRecords, kShareRecords)) {
        if (operation == Operation::kKeygen) exchange.generate(generators_[share].get());
        if (operation == Operation::kEncaps) exchange.encapsulate();
        if (operation == Operation::kDecaps) exchange.decapsulate();
      }
    };
    in_parallel(generators_.size(), run_share, threads_);
  }

  const SchemeEntry& scheme_;
  Operation operation_;
  unsigned threads_;
  std::vector<Exchange> exchanges_;
  std::vector<EvpContext> generators_;  // one a share
};

}  // namespace

std::string libcrypto_name() {
  return fmt::format("OpenSSL {}", OpenSSL_version(OPENSSL_VERSION_STRING));
}

bool libcrypto_has(const std::string& scheme) {
  const bool found = generator_of(scheme) != nullptr;
  ERR_clear_error();
  return found;
}

size_t libcrypto_batch(unsigned threads) {
  return threads * kSharesPerThread * kShareRecords;
}

std::unique_ptr<Trial> make_libcrypto_trial(const Point& point) {
  return std::make_unique<LibcryptoTrial>(point);
}

}  // namespace ctrugpu::bench

// X25519 by libcrypto, against which the tests check each back end's.
#pragma once

#include <openssl/evp.h>

#include <memory>

#include "tests/support/catch.hpp"
#include "tests/support/low_order_points.hpp"

namespace ctrugpu::test {

// libcrypto refuses to give a result of zero, and this then returns zero.
inline CurveBytes libcrypto_x25519(const CurveBytes& scalar, const CurveBytes& point) {
  using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
  const Key own(EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, nullptr, scalar.data(), 32), EVP_PKEY_free);
  const Key peer(EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, nullptr, point.data(), 32), EVP_PKEY_free);
  const std::shared_ptr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(own.get(), nullptr), EVP_PKEY_CTX_free);
  REQUIRE(EVP_PKEY_derive_init(context.get()) == 1);
  REQUIRE(EVP_PKEY_derive_set_peer(context.get(), peer.get()) == 1);
  CurveBytes result;
  size_t size = result.size();
  return EVP_PKEY_derive(context.get(), result.data(), &size) == 1 ? result : CurveBytes{};
}

}  // namespace ctrugpu::test

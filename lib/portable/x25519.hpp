// The function X25519 of RFC 7748.
#pragma once

#include "base/types.hpp"

namespace ctrugpu::portable {

// Each argument has 32 bytes. The result is zero if the point has low order. The caller wipes the stack.
void x25519_multiply(const u8* scalar, const u8* point, u8* result);

// The same for the base point.
void x25519_multiply_base(const u8* scalar, u8* result);

}  // namespace ctrugpu::portable

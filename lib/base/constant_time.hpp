// Constant-time masks and selection, and declassify(), which is the only way that a secret may become public.
#pragma once

#include "base/inline.hpp"
#include "base/types.hpp"

namespace ctrugpu {

// Hides a value from the optimiser, which could otherwise turn a mask back into a branch.
CTRUGPU_INLINE u32 value_barrier(u32 value) {
  asm("" : "+r"(value));
  return value;
}

// All ones if value < 0, else zero.
CTRUGPU_INLINE u32 mask_if_negative(i32 value) {
  return value_barrier(static_cast<u32>(value >> 31));
}

// All ones if value != 0, else zero.
CTRUGPU_INLINE u32 mask_if_nonzero(u32 value) {
  return mask_if_negative(static_cast<i32>(value | (0U - value)));
}

// The bits of `if_set` where the mask has ones, and of `if_clear` elsewhere.
template <class T>
CTRUGPU_INLINE T select(u32 mask, T if_set, T if_clear) {
  static_assert(sizeof(T) <= sizeof(mask));
  return static_cast<T>(static_cast<u32>(if_clear) ^ (mask & static_cast<u32>(if_set ^ if_clear)));
}

// Returns all ones if the first bytes of `other` differ from `bytes`, and zero otherwise.
inline u32 mask_if_different(Bytes bytes, const u8* other) {
  u8 difference = 0;
  for (size_t i = 0; i < bytes.size(); i++) difference |= static_cast<u8>(bytes[i] ^ other[i]);
  return mask_if_nonzero(difference);
}

// Copies the bytes if the mask is all ones, and not if it is zero.
inline void overwrite_if(u32 mask, Bytes from, u8* to) {
  for (size_t i = 0; i < from.size(); i++) to[i] = select(mask, from[i], to[i]);
}

// Does nothing. The secret-taint test links its own definition, so it checks the very objects that ship.
void declassify_bytes(const void* data, size_t size);

// Marks a value derived from secrets as public. Each call says why that is safe.
template <class T>
CTRUGPU_INLINE T declassify(T value) {
#ifndef __CUDA_ARCH__
  declassify_bytes(&value, sizeof value);
#endif
  return value;
}

}  // namespace ctrugpu

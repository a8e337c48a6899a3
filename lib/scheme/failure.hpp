// Why one record of a batch could not be done.
#pragma once

#include "base/inline.hpp"
#include "base/types.hpp"

namespace ctrugpu {

// A bad ciphertext is one that anyone can see to be bad, such as a point of low order. Any other changed
// ciphertext is no failure, and gives an unrelated secret.
enum class Status : u8 { kDone = 0, kBadSlot = 2, kBadKey = 4, kBadCiphertext = 5 };

// What a caller finds in `statuses`. The C API has one value for both kinds of bad input.
CTRUGPU_INLINE u8 status_byte(Status status) {
  return static_cast<u8>(status == Status::kBadCiphertext ? Status::kBadKey : status);
}

// Packs a record and its status into one number, so that the first failure is the smallest.
CTRUGPU_INLINE u64 failure_code(u64 record, Status status) {
  return record << 3 | static_cast<u8>(status);
}

struct Failure {
  u64 record;
  Status status;

  static Failure of(u64 code) { return {code >> 3, static_cast<Status>(code & 7)}; }
  // False for kNoFailure.
  CTRUGPU_INLINE explicit operator bool() const { return status != Status::kDone; }
};

inline constexpr Failure kNoFailure = {0, Status::kDone};

CTRUGPU_INLINE Failure bad_key(u64 record) {
  return {record, Status::kBadKey};
}

}  // namespace ctrugpu

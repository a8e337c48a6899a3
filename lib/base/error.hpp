// The one exception family of the library, which never prints or exits.
#pragma once

#include <stdexcept>
#include <string>

#include "base/types.hpp"

namespace ctrugpu {

// The values are the executable's exit codes.
enum class ErrorKind : u8 {
  kInternal = 1,     // a fault, or a check that failed
  kUsage = 2,        // a request that makes no sense
  kInputOutput = 3,  // the system refused a read or a write
  kBadInput = 4,     // truncated, damaged, invalid or mismatched data
  kWrongKey = 5,
  kUnavailable = 6,  // the back end cannot run here
};

// The message is one line: what is wrong, then what to try. It never holds key material.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// Host, pinned or device memory ran out. A smaller job may succeed.
class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(const std::string& message) : Error(ErrorKind::kUnavailable, message) {}
};

// One record of a call failed its scheme's checks.
class InvalidRecord : public Error {
 public:
  // Counts from 0, while messages count records from 1.
  [[nodiscard]] u64 index() const { return index_; }

 protected:
  InvalidRecord(u64 index, const char* noun)
      : Error(ErrorKind::kBadInput, "record " + std::to_string(index + 1) + " is not a valid " + noun),
        index_(index) {}

 private:
  u64 index_;
};

struct InvalidKey : InvalidRecord {
  explicit InvalidKey(u64 index) : InvalidRecord(index, "key") {}
};

struct InvalidCiphertext : InvalidRecord {
  explicit InvalidCiphertext(u64 index) : InvalidRecord(index, "ciphertext") {}
};

}  // namespace ctrugpu

// One scheme on one back end, with whole byte strings in and out.
#pragma once

#include <functional>
#include <vector>

#include "engine/engine.hpp"
#include "scheme/keccak.hpp"

namespace ctrugpu::test {

using Data = std::vector<u8>;

// Each argument is any number of records, and keys may be one for all.
class Subject {
 public:
  struct Keys {
    Data public_keys;
    Data secret_keys;
    bool operator==(const Keys&) const = default;
  };
  struct Sent {
    Data ciphertexts;
    Data secrets;
    bool operator==(const Sent&) const = default;
  };

  explicit Subject(const Scheme& scheme, Backend backend = Backend::kPortable);

  Keys keygen(Bytes seeds);
  Sent encaps(Bytes public_keys, Bytes seeds);
  Data decaps(Bytes secret_keys, Bytes ciphertexts);

 private:
  Engine engine_;
};

// Runs the check on tested_backend(), if the scheme has it.
void on_tested_backend(const Scheme& scheme, const std::function<void(Subject&)>& check);

inline constexpr size_t kAllKeysValid = ~size_t{0};

// The index of the key that `action` refuses, or kAllKeysValid.
size_t refused_key(const std::function<void()>& action);

Data digest_of(SpongeKind kind, std::initializer_list<Bytes> parts, size_t size = 32);
void append(Data& data, Bytes more);

// The index-th field of `bits` bits, lowest first.
int field_of(Bytes bytes, int bits, int index);
void set_field(MutableBytes bytes, int bits, int index, int value);

}  // namespace ctrugpu::test

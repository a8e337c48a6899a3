// The C API for test programs that only want it to work: any failure throws.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "ctrugpu.h"

namespace ctrugpu::test {

inline constexpr int kSkipped = 77;  // the exit status

inline void require_ok(ctrugpu_status status) {
  if (status != CTRUGPU_OK) throw std::runtime_error(ctrugpu_last_error());
}

// What ctrugpu_scheme_name or ctrugpu_backend_name lists.
inline std::vector<std::string> names_from(const char* (*name_at)(size_t)) {
  std::vector<std::string> names;
  while (const char* name = name_at(names.size())) names.emplace_back(name);
  return names;
}

inline ctrugpu_buffer buffer_of(std::vector<uint8_t>& bytes) {
  return {bytes.data(), bytes.size()};
}

// A handle, with the memory and key sets that were asked of it.
class Kem {
 public:
  Kem(const std::string& scheme, const std::string& backend, ctrugpu_options options = {}) {
    options.size = sizeof options;
    ctrugpu_kem* kem = nullptr;
    require_ok(ctrugpu_open_with(scheme.c_str(), backend.c_str(), &options, &kem));
    kem_.reset(kem, ctrugpu_close);
    public_key_size = ctrugpu_public_key_size(kem);
    secret_key_size = ctrugpu_secret_key_size(kem);
    ciphertext_size = ctrugpu_ciphertext_size(kem);
    shared_secret_size = ctrugpu_shared_secret_size(kem);
    key_seed_size = ctrugpu_key_seed_size(kem);
    encaps_seed_size = ctrugpu_encaps_seed_size(kem);
  }

  void run(ctrugpu_operation operation, size_t count, ctrugpu_call call) const {
    call.size = sizeof call;
    call.operation = operation;
    call.count = count;
    require_ok(ctrugpu_run(kem_.get(), &call));
  }

  ctrugpu_buffer allocate(uint32_t memory, size_t size) {
    void* block = nullptr;
    require_ok(ctrugpu_alloc(kem_.get(), memory, size, &block));
    owned_.emplace_back(block, ctrugpu_free);
    return {block, size};
  }

  ctrugpu_key_set* make_key_set(size_t slots) {
    ctrugpu_key_set* set = nullptr;
    require_ok(ctrugpu_key_set_create(kem_.get(), slots, &set));
    owned_.emplace_back(set, ctrugpu_key_set_destroy);
    return set;
  }

  size_t public_key_size, secret_key_size, ciphertext_size, shared_secret_size, key_seed_size,
      encaps_seed_size;

 private:
  std::shared_ptr<ctrugpu_kem> kem_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace ctrugpu::test

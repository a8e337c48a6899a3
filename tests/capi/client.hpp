// A handle, a key set and a buffer of every kind, through the C API.
#pragma once

#include <cstring>

#include "ctrugpu.h"
#include "engine/choice.hpp"
#include "tests/support/seeded.hpp"
#include "tests/support/tested_backend.hpp"

namespace ctrugpu::test {

using Data = std::vector<u8>;

inline std::string last_error() {
  return ctrugpu_last_error();
}

// kMixed has some buffers of each kind. Those on the device start at an odd address.
enum class Where : u8 { kOrdinary, kAllocated, kDevice, kMixed };

class Client {
 public:
  // The key set has twice as many slots as there are records.
  Client(std::string_view name, std::string_view backend, size_t records, Where where = Where::kOrdinary,
         const ctrugpu_options* options = nullptr)
      : scheme(find_scheme(name)), count(records), where_(where) {
    REQUIRE(ctrugpu_open_with(name.data(), backend.data(), options, &kem) == CTRUGPU_OK);
    REQUIRE(ctrugpu_key_set_create(kem, 2 * count, &set) == CTRUGPU_OK);
    public_keys = allocate(scheme.public_key_bytes);
    secret_keys = allocate(scheme.secret_key_bytes);
    ciphertexts = allocate(scheme.ciphertext_bytes);
    sent = allocate(scheme.shared_secret_bytes);
    received = allocate(scheme.shared_secret_bytes);
    statuses = allocate(1);
    slots = allocate(sizeof(u32));
    key_seeds = allocate(scheme.key_seed_bytes);
    encaps_seeds = allocate(scheme.encaps_seed_bytes);
    write(key_seeds, seeded_bytes(key_seeds.size, 1));
    write(encaps_seeds, seeded_bytes(encaps_seeds.size, 2));
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    ctrugpu_close(kem);
    ctrugpu_key_set_destroy(set);
    for (void* block : blocks_) ctrugpu_free(block);
  }

  // With the buffers that the operation takes when it has no seeds and no key set to stand in for them.
  [[nodiscard]] ctrugpu_call call(ctrugpu_operation operation) const {
    ctrugpu_call call{};
    call.size = sizeof call;
    call.operation = operation;
    call.count = count;
    if (operation == CTRUGPU_ERASE_KEYS) return call;
    if (operation != CTRUGPU_DECAPS) call.public_keys = public_keys;
    if (operation != CTRUGPU_ENCAPS) call.secret_keys = secret_keys;
    if (operation != CTRUGPU_ENCAPS && operation != CTRUGPU_DECAPS) return call;
    call.ciphertexts = ciphertexts;
    call.shared_secrets = operation == CTRUGPU_ENCAPS ? sent : received;
    return call;
  }

  [[nodiscard]] ctrugpu_call seeded(ctrugpu_operation operation) const {
    ctrugpu_call made = call(operation);
    if (operation > CTRUGPU_ENCAPS) return made;
    made.flags = operation == CTRUGPU_KEYGEN ? CTRUGPU_FROM_SEEDS : CTRUGPU_SEEDED_ENCAPS_FOR_TESTS;
    made.seeds = operation == CTRUGPU_KEYGEN ? key_seeds : encaps_seeds;
    return made;
  }

  [[nodiscard]] ctrugpu_call resident(ctrugpu_operation operation) const {
    ctrugpu_call made = seeded(operation);
    made.key_set = set;
    made.slots = slots;
    if (operation <= CTRUGPU_DECAPS) (operation == CTRUGPU_ENCAPS ? made.public_keys : made.secret_keys) = {};
    return made;
  }

  [[nodiscard]] ctrugpu_status run(const ctrugpu_call& made) const { return ctrugpu_run(kem, &made); }

  void exchange() const {
    for (const ctrugpu_operation operation : {CTRUGPU_KEYGEN, CTRUGPU_ENCAPS, CTRUGPU_DECAPS}) {
      REQUIRE(run(seeded(operation)) == CTRUGPU_OK);
    }
    REQUIRE((read(sent) == read(received)));
  }

  [[nodiscard]] Data read(const ctrugpu_buffer& buffer) const {
    Data data(buffer.size);
    copy(data.data(), buffer.data, buffer.size);
    return data;
  }
  void write(const ctrugpu_buffer& buffer, const Data& data) const {
    copy(buffer.data, data.data(), data.size());
  }
  void overwrite(const ctrugpu_buffer& buffer, size_t record, size_t offset, size_t size,
                 u8 byte = 0xff) const {
    copy(static_cast<u8*>(buffer.data) + record * (buffer.size / count) + offset, Data(size, byte).data(),
         size);
  }
  void name_slots(const std::vector<u32>& numbers) const { copy(slots.data, numbers.data(), slots.size); }

  const SchemeEntry& scheme;
  size_t count;
  ctrugpu_kem* kem = nullptr;
  ctrugpu_key_set* set = nullptr;
  ctrugpu_buffer public_keys, secret_keys, ciphertexts, sent, received, statuses, slots, key_seeds,
      encaps_seeds;

 private:
  ctrugpu_buffer allocate(size_t record_bytes) {
    const size_t size = count * record_bytes;
    const Where where =
        where_ == Where::kMixed ? static_cast<Where>((ordinary_.size() + blocks_.size()) % 3) : where_;
    if (where == Where::kOrdinary) return {ordinary_.emplace_back(size).data(), size};
    const size_t skew = where == Where::kDevice ? 1 : 0;
    REQUIRE(ctrugpu_alloc(kem, skew != 0 ? CTRUGPU_DEVICE_MEMORY : CTRUGPU_HOST_MEMORY, size + skew,
                          &blocks_.emplace_back()) == CTRUGPU_OK);
    return {static_cast<u8*>(blocks_.back()) + skew, size};
  }

  void copy(void* to, const void* from, size_t size) const {
    if (where_ < Where::kDevice) return static_cast<void>(std::memcpy(to, from, size));
    const auto stream = gpu::device_at(0).make_stream();
    stream->copy(to, from, size);
    stream->wait();
  }

  Where where_;
  std::vector<Data> ordinary_;
  std::vector<void*> blocks_;
};

// On the back end under test: every scheme in one kind of memory, and the quickest in every kind. The
// emulator is slow, so there one set stands for its family.
inline void for_each_client(size_t count, const std::function<void(Client&)>& test) {
  const Backend backend = tested_backend();
  if (const auto reason = why_unavailable(backend)) return skip(*reason);
  const bool emulated = is_gpu(backend) && gpu::device_at(0).info().name.starts_with("Emulated");
  const ctrugpu_options options = {sizeof options, nullptr, 0, 0, 2, 1};
  for (const SchemeEntry& scheme : all_schemes()) {
    if (!scheme.has(backend) || (emulated && scheme.category != 1 && scheme.name != "cntr-768")) continue;
    for (const Where where : {Where::kMixed, Where::kOrdinary, Where::kAllocated, Where::kDevice}) {
      if (where >= Where::kDevice && !is_gpu(backend)) continue;
      CAPTURE(scheme.name, where);
      Client client(scheme.name, name_of(backend), count, where, &options);
      test(client);
      if (scheme.name != "cntr-768") break;
    }
  }
}

}  // namespace ctrugpu::test

// Where "auto" puts calls, key sets and memory on the emulator, in order, and when the GPU is full or dead.
#include <random>

#include "tests/capi/client.hpp"
#include "tests/emulator/device.hpp"

namespace ctrugpu::test {
namespace {

using gpu::Memory;

constexpr const char* kScheme = "cntr-768";
constexpr size_t kRecords = 4;  // the fewest that "auto" may give to a GPU

// Runs the action while the GPU has no memory to give.
template <class Action>
auto while_full(Action action) {
  const std::shared_ptr<void> until_return(nullptr,
                                           [](void* /*unused*/) { emulated_device(0).is_full = false; });
  emulated_device(0).is_full = true;
  return action();
}

// A key set that "auto" has had to put in host memory.
std::shared_ptr<ctrugpu_key_set> host_key_set(const Client& client) {
  ctrugpu_key_set* set = nullptr;
  REQUIRE(while_full([&] { return ctrugpu_key_set_create(client.kem, kRecords, &set); }) == CTRUGPU_OK);
  return {set, ctrugpu_key_set_destroy};
}

// Makes random calls on one "auto" handle, and the same calls on `portable`. Each buffer is in a kind of
// memory of its own, and is read only at the end, so that a call which overtakes a queued one spoils the
// result.
class MixedCalls {
 public:
  explicit MixedCalls(u64 seed)
      : random_(seed), sets_{host_key_set(client_), {client_.set, [](void* /*unused*/) {}}} {
    const size_t kinds = 1 + seed % 4;
    for (const auto field : kFields) {
      const Memory memory =
          std::array{Memory::kManaged, Memory::kDevice, Memory::kPinned, Memory::kPageable}[pick(kinds)];
      const size_t size = (client_.*field).size;
      blocks_.push_back(memory == Memory::kPageable ? Buffer(size)
                                                    : emulated_device(0).allocate(memory, size));
      client_.*field = {blocks_.back().data(), size};
      client_.write(client_.*field, oracle_.read(oracle_.*field));
    }
    // Each set of the handle has a half of the oracle's, and all start with keys.
    for (const size_t set : {0, 1}) {
      oracle_.write(oracle_.key_seeds, seeded_bytes(oracle_.key_seeds.size, 10 + set));
      REQUIRE(oracle_.run(oracle_.seeded(CTRUGPU_KEYGEN)) == CTRUGPU_OK);
      ctrugpu_call load = oracle_.call(CTRUGPU_LOAD_KEYS);
      load.key_set = sets_[set].get();
      REQUIRE(client_.run(load) == CTRUGPU_OK);
      REQUIRE(oracle_.run(on_oracle(load, set)) == CTRUGPU_OK);
    }
    oracle_.write(oracle_.key_seeds, seeded_bytes(oracle_.key_seeds.size, 12));
    for (const auto field : kFields) client_.write(client_.*field, oracle_.read(oracle_.*field));
  }

  void make_call() {
    const ctrugpu_operation operation =
        std::array{CTRUGPU_KEYGEN, CTRUGPU_ENCAPS,      CTRUGPU_ENCAPS,     CTRUGPU_DECAPS,
                   CTRUGPU_DECAPS, CTRUGPU_PUBLIC_KEYS, CTRUGPU_EXPORT_KEYS}[pick(7)];
    const bool resident =
        operation == CTRUGPU_EXPORT_KEYS || (operation != CTRUGPU_PUBLIC_KEYS && pick(2) == 0);
    const size_t set = pick(2);
    const auto call_on = [&](const Client& each) {
      ctrugpu_call call = resident ? each.resident(operation) : each.seeded(operation);
      call.slots = {};
      call.statuses = each.statuses;
      return call;
    };
    ctrugpu_call call = call_on(client_);
    if (resident) call.key_set = sets_[set].get();
    if (pick(2) == 0) {
      call.flags |= CTRUGPU_ON_STREAM;
      call.stream = &streams_[pick(streams_.size())];
    }
    const bool full = pick(4) == 0;
    CAPTURE(operation, resident, set, call.flags, full);

    const size_t launches = emulated_device(0).launches;
    ctrugpu_status status = full ? while_full([&] { return client_.run(call); }) : client_.run(call);
    CAPTURE(last_error());
    if (full && status == CTRUGPU_UNAVAILABLE) status = client_.run(call);
    REQUIRE(status == (can_run(call, resident && set == 0) ? CTRUGPU_OK : CTRUGPU_USAGE));
    if (status != CTRUGPU_OK) {
      REQUIRE(emulated_device(0).launches == launches);
      return;
    }
    REQUIRE(oracle_.run(resident ? on_oracle(call_on(oracle_), set) : call_on(oracle_)) == CTRUGPU_OK);
  }

  void compare() {
    for (EmulatedQueue& stream : streams_) stream.run_all();
    for (const auto field : kFields) REQUIRE((client_.read(client_.*field) == oracle_.read(oracle_.*field)));
  }

 private:
  static constexpr std::array kFields = {&Client::public_keys, &Client::secret_keys, &Client::ciphertexts,
                                         &Client::sent,        &Client::received,    &Client::statuses,
                                         &Client::key_seeds,   &Client::encaps_seeds};

  size_t pick(size_t choices) { return random_() % choices; }

  ctrugpu_call on_oracle(ctrugpu_call call, size_t set) const {
    const auto first = static_cast<u32>(set * kRecords);
    oracle_.name_slots({first, first + 1, first + 2, first + 3});
    call.key_set = oracle_.set;
    call.slots = oracle_.slots;
    return call;
  }

  // The rules of ctrugpu.h.
  static bool can_run(const ctrugpu_call& call, bool with_host_set) {
    const auto any_in = [&](Memory memory) {
      return std::ranges::any_of(
          std::array{call.public_keys, call.secret_keys, call.ciphertexts, call.shared_secrets, call.seeds,
                     call.statuses},
          [&](const ctrugpu_buffer& buffer) {
            return buffer.size != 0 && emulated_device(0).memory_at(static_cast<u8*>(buffer.data)) == memory;
          });
    };
    if ((call.flags & CTRUGPU_ON_STREAM) == 0) return !with_host_set || !any_in(Memory::kDevice);
    const bool fills_slots = call.operation == CTRUGPU_KEYGEN && call.key_set != nullptr;
    return call.operation <= CTRUGPU_DECAPS && !fills_slots && !with_host_set && !any_in(Memory::kPinned) &&
           !any_in(Memory::kPageable);
  }

  std::mt19937_64 random_;
  std::array<EmulatedQueue, 2> streams_ = {{{.pending = {}, .held = true}, {.pending = {}, .held = true}}};
  std::vector<Buffer> blocks_;
  Client client_{kScheme, "auto", kRecords};
  Client oracle_{kScheme, "portable", kRecords};
  std::array<std::shared_ptr<ctrugpu_key_set>, 2> sets_;  // in host memory, and on the GPU
};

}  // namespace

TEST_CASE("any mix of queued and ordinary calls, memory, key sets and a full GPU gives portable's bytes") {
  for (u64 seed = 0; seed < 12; seed++) {
    CAPTURE(seed);
    MixedCalls calls(seed);
    for (int round = 0; round < 4; round++) {
      for (int call = 0; call < 5; call++) calls.make_call();
      calls.compare();
    }
  }
}

TEST_CASE("a key set in host memory waits for queued calls, and is refused on a stream") {
  EmulatedQueue stream = {.pending = {}, .held = true};
  std::vector<Buffer> blocks;
  Client client(kScheme, "auto", kRecords);
  for (ctrugpu_buffer* buffer :
       {&client.public_keys, &client.ciphertexts, &client.sent, &client.received, &client.statuses})
    buffer->data = blocks.emplace_back(emulated_device(0).allocate(Memory::kManaged, buffer->size)).data();
  const auto set = host_key_set(client);
  const auto with_set = [&](ctrugpu_operation operation) {
    ctrugpu_call call = client.resident(operation);
    call.key_set = set.get();
    call.slots = {};
    return call;
  };
  const auto queued = [&](ctrugpu_call call) {
    call.flags = CTRUGPU_ON_STREAM;
    call.stream = &stream;
    call.statuses = client.statuses;
    return call;
  };
  REQUIRE(client.run(with_set(CTRUGPU_KEYGEN)) == CTRUGPU_OK);
  REQUIRE(client.run(queued(client.call(CTRUGPU_ENCAPS))) == CTRUGPU_OK);
  REQUIRE(client.run(with_set(CTRUGPU_DECAPS)) == CTRUGPU_OK);
  stream.run_all();
  CHECK(client.read(client.sent) == client.read(client.received));

  CHECK(client.run(queued(with_set(CTRUGPU_DECAPS))) == CTRUGPU_USAGE);
  CHECK(last_error().find("this one is in host memory") != std::string::npos);
  CHECK(stream.pending.empty());
}

TEST_CASE("auto finishes a call on the CPU after a fault, and then leaves the GPU alone") {
  const EmulatedDevice& device = emulated_device(0);
  const Client client(kScheme, "auto", kRecords);
  const Client oracle(kScheme, "portable", kRecords);
  oracle.exchange();
  device.failing_launch = device.launches + 1;
  for (int i = 0; i < 5; i++) client.exchange();
  CHECK(device.launches == device.failing_launch);
  CHECK(client.read(client.secret_keys) == oracle.read(oracle.secret_keys));
  CHECK(client.read(client.received) == oracle.read(oracle.received));
}

TEST_CASE("after a reset, gpu refuses and auto goes on with the CPU") {
  const Client named(kScheme, "gpu", kRecords);
  const Client automatic(kScheme, "auto", kRecords);
  emulated_device(0).was_reset = true;
  const size_t launches = emulated_device(0).launches;
  CHECK(named.run(named.call(CTRUGPU_KEYGEN)) == CTRUGPU_UNAVAILABLE);
  CHECK(automatic.run(automatic.call(CTRUGPU_KEYGEN)) == CTRUGPU_OK);
  CHECK(emulated_device(0).launches == launches);
  emulated_device(0).was_reset = false;
}

TEST_CASE("managed memory that the CPU may not touch goes to the GPU, however small the call") {
  constexpr int kWithDisplay = 1;
  const ctrugpu_options options = {sizeof options, &kWithDisplay, 1, 0, 0, 0};
  for (const std::string_view backend : {"auto", "cpu"}) {
    const Client client(kScheme, backend, 1, Where::kOrdinary, &options);
    const Buffer managed = emulated_device(kWithDisplay).allocate(Memory::kManaged, client.public_keys.size);
    ctrugpu_call keygen = client.call(CTRUGPU_KEYGEN);
    keygen.public_keys.data = managed.data();
    const size_t launches = emulated_device(kWithDisplay).launches;
    CHECK(client.run(keygen) == (backend == "auto" ? CTRUGPU_OK : CTRUGPU_USAGE));
    CHECK((emulated_device(kWithDisplay).launches != launches) == (backend == "auto"));
  }
}

}  // namespace ctrugpu::test

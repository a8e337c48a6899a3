// What only the emulator can show of the C API: the order of queued work, and what is left in memory.
#include "capi/handle.hpp"
#include "tests/capi/client.hpp"
#include "tests/emulator/device.hpp"

namespace ctrugpu::test {
namespace {

ctrugpu_call on_stream(const Client& client, ctrugpu_call call, EmulatedQueue& stream) {
  call.flags |= CTRUGPU_ON_STREAM;
  call.stream = &stream;
  call.statuses = client.statuses;
  return call;
}

// The emulator's device memory is the host's.
Bytes bytes_in(const ctrugpu_buffer& buffer) {
  return {static_cast<const u8*>(buffer.data), buffer.size};
}

}  // namespace

TEST_CASE("queued calls return at once, keep their order across streams, and draw their own seeds") {
  EmulatedQueue first = {.pending = {}, .held = true};
  EmulatedQueue second = first;
  const Client client("cntr-768", "auto", 3, Where::kDevice);
  const Data before = client.read(client.public_keys);
  ctrugpu_call again = client.call(CTRUGPU_ENCAPS);
  again.shared_secrets = client.encaps_seeds;
  for (const ctrugpu_call& call : {client.call(CTRUGPU_KEYGEN), again, client.call(CTRUGPU_ENCAPS)}) {
    REQUIRE(client.run(on_stream(client, call, first)) == CTRUGPU_OK);
  }
  REQUIRE(client.run(on_stream(client, client.call(CTRUGPU_DECAPS), second)) == CTRUGPU_OK);
  CHECK(first.done + second.done == 0);
  CHECK(client.read(client.public_keys) == before);
  second.run_all();
  CHECK(client.read(client.statuses) == Data(3));
  CHECK(client.read(client.sent) == client.read(client.received));
  CHECK(client.read(client.sent) != client.read(client.encaps_seeds));

  client.overwrite(client.public_keys, 1, 0, 4);
  REQUIRE(client.run(on_stream(client, client.call(CTRUGPU_ENCAPS), first)) == CTRUGPU_OK);
  CHECK(client.run(client.call(CTRUGPU_KEYGEN)) == CTRUGPU_OK);  // after it, and without its report
  CHECK(client.read(client.statuses) == Data{0, CTRUGPU_BAD_INPUT, 0});

  first.capturing = true;
  CHECK(client.run(on_stream(client, client.call(CTRUGPU_KEYGEN), first)) == CTRUGPU_USAGE);
  CHECK(first.pending.empty());
}

TEST_CASE("a call can follow the work on a stream") {
  EmulatedQueue stream;
  const Client client("cntr-768", "gpu", 2, Where::kDevice);
  client.exchange();
  stream.pending.emplace_back([&] { client.overwrite(client.public_keys, 1, 0, 4); });
  ctrugpu_call call = client.call(CTRUGPU_ENCAPS);
  call.flags = CTRUGPU_AFTER_STREAM;
  call.stream = &stream;
  CHECK(client.run(call) == CTRUGPU_BAD_INPUT);
}

TEST_CASE("memory that the back end cannot reach is an error, and managed memory is not") {
  const Client owner("cntr-768", "gpu", 2, Where::kDevice);
  const int second = 1;
  const ctrugpu_options elsewhere = {sizeof elsewhere, &second, 1, 0, 0, 0};
  for (const char* backend : {"cpu", "gpu"}) {
    const Client other("cntr-768", backend, 2, Where::kOrdinary, &elsewhere);
    CHECK(other.run(owner.call(CTRUGPU_KEYGEN)) == CTRUGPU_USAGE);
    CHECK(last_error().starts_with("a buffer is on GPU 0"));
    const Buffer managed = emulated_device(0).allocate(gpu::Memory::kManaged, other.public_keys.size);
    ctrugpu_call keygen = other.call(CTRUGPU_KEYGEN);
    keygen.public_keys.data = managed.data();
    CHECK(other.run(keygen) == CTRUGPU_OK);
  }
}

TEST_CASE("resident secret keys never pass through host memory, and go when they are erased") {
  const EmulatedDevice& device = emulated_device(0);
  const Client known("cntr-768", "portable", 2);
  known.exchange();
  const Bytes f = bytes_in(known.secret_keys).first(16);
  const Client client("cntr-768", "gpu", 2);
  client.name_slots({3, 1});
  for (const ctrugpu_operation operation : {CTRUGPU_KEYGEN, CTRUGPU_ENCAPS, CTRUGPU_DECAPS}) {
    REQUIRE(client.run(client.resident(operation)) == CTRUGPU_OK);
    CHECK(device.contains(f));
    CHECK_FALSE(device.contains(f, true));
  }
  const auto leaves_nothing = [&] {
    REQUIRE(client.run(client.resident(CTRUGPU_ERASE_KEYS)) == CTRUGPU_OK);
    for (const Bytes secret : {f, bytes_in(known.sent).first(16), bytes_in(known.key_seeds).first(16)}) {
      CHECK_FALSE(device.contains(secret));
    }
  };
  REQUIRE(client.run(client.resident(CTRUGPU_EXPORT_KEYS)) == CTRUGPU_OK);
  leaves_nothing();
  REQUIRE(client.run(client.resident(CTRUGPU_LOAD_KEYS)) == CTRUGPU_OK);
  leaves_nothing();
  ctrugpu_call compact = client.call(CTRUGPU_DECAPS);
  compact.flags = CTRUGPU_FROM_SEEDS;
  compact.secret_keys = {};
  compact.seeds = client.key_seeds;
  REQUIRE(client.run(compact) == CTRUGPU_OK);
  leaves_nothing();

  REQUIRE(client.run(client.resident(CTRUGPU_KEYGEN)) == CTRUGPU_OK);
  device.failing_launch = device.launches + 1;
  CHECK(client.run(client.resident(CTRUGPU_KEYGEN)) == CTRUGPU_INTERNAL);
  CHECK(client.run(client.resident(CTRUGPU_ENCAPS)) == CTRUGPU_USAGE);  // the slots are empty
}

TEST_CASE("a queued call leaves no master seed behind") {
  EmulatedQueue stream = {.pending = {}, .held = true};
  const Client client("cntr-768", "gpu", 2, Where::kDevice);
  const MasterSeed seed;
  const auto writable = [](const ctrugpu_buffer& buffer) {
    return MutableBytes(static_cast<u8*>(buffer.data), buffer.size);
  };
  client.kem->dispatcher->queue(
      keygen_batch(client.scheme, seed, writable(client.public_keys), writable(client.secret_keys)), &stream);
  CHECK(emulated_device(0).contains({seed.data(), kMasterSeedBytes}));
  stream.run_all();
  CHECK_FALSE(emulated_device(0).contains({seed.data(), kMasterSeedBytes}));
}

TEST_CASE("auto carries on with the CPU when the GPU's memory runs out") {
  const int small = 2;
  const EmulatedDevice& device = emulated_device(small);
  const ctrugpu_options options = {sizeof options, &small, 1, 0, 0, 0};
  const Client client("cntr-768", "auto", 8, Where::kOrdinary, &options);  // whose key set starts the GPU
  const size_t launches = device.launches;
  {
    const Buffer another_program = device.allocate(gpu::Memory::kDevice, device.free_bytes());
    client.exchange();
    ctrugpu_key_set* on_host = nullptr;
    CHECK(ctrugpu_key_set_create(client.kem, 4, &on_host) == CTRUGPU_OK);
    ctrugpu_key_set_destroy(on_host);
    CHECK(device.launches == launches);
  }
  for (int i = 0; i < 20; i++) REQUIRE(client.run(client.call(CTRUGPU_ENCAPS)) == CTRUGPU_OK);
  CHECK(device.launches > launches);
}

TEST_CASE("kernels get a device column in place only where its 16-byte words lie inside it") {
  alignas(16) static u8 origin[16];
  gpu::Locations places;
  places.fill({gpu::Memory::kDevice, 0});
  for (const size_t count : {1, 8, 9, 20000, 20001}) {
    for (const size_t skew : {0, 1, 8}) {
      for (const size_t stride : {0, 1158}) {
        CAPTURE(count, skew, stride);
        const InputColumn keys = {origin + skew, 1158, stride};
        const Request call(count, Decaps{keys, {}, {}});
        size_t next = 0;
        size_t copied = 0;
        for (const gpu::Piece& piece : gpu::pieces_of(call, places)) {
          REQUIRE(piece.request.first == std::exchange(next, next + piece.request.count));
          const size_t start = skew + piece.request.first * stride;
          const bool inside = start / 16 * 16 >= skew && round_up(start + keys.extent(piece.request.count),
                                                                  16) <= skew + keys.extent(count);
          CHECK((piece.routes[Columns::kSecretKeys] == gpu::Route::kInPlace) == inside);
          copied += inside ? 0 : piece.request.count;
        }
        CHECK(next == count);
        CHECK((count < 20000 || stride == 0 || copied <= 2));
      }
    }
  }
}

}  // namespace ctrugpu::test

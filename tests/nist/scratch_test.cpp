// Kernels pass secrets to each other through scratch memory, which the emulator lets a test look into.
#include <algorithm>

#include "engine/choice.hpp"
#include "engine/records.hpp"
#include "tests/emulator/device.hpp"
#include "tests/support/catch.hpp"

namespace ctrugpu::test {
namespace {

constexpr u8 kUntouched = 0xa5;

// Runs one batch with scratch of its own, and gives how many of its bytes end up neither zero nor untouched.
size_t bytes_left_behind(const kernels::Program& program, const Batch& batch) {
  const gpu::Device& device = emulated_device(0);
  const Buffer room =
      device.allocate(gpu::Memory::kDevice, program.scratch_bytes(batch.operation, batch.count));
  std::ranges::fill(room.bytes(), kUntouched);
  u32 first_invalid = ~0U;
  u32 any_invalid = 0;
  const auto stream = device.make_stream();
  program.enqueue(*stream, {batch, room.data(), {&first_invalid, &any_invalid}});
  stream->wait();
  REQUIRE(any_invalid == 0);
  REQUIRE(std::ranges::count(room.bytes(), 0) > 0);
  return std::ranges::count_if(room.bytes(), [](u8 byte) { return byte != 0 && byte != kUntouched; });
}

}  // namespace

TEST_CASE("the kernels of ML-KEM, a hybrid and NTRU-HPS leave nothing in their scratch") {
  const auto [name, count] = GENERATE(table<std::string_view, size_t>({{"ml-kem-512", 9},
                                                                       {"ml-kem-768", 16},
                                                                       {"ml-kem-768", 17},
                                                                       {"ml-kem-1024", 9},
                                                                       {"x25519-ml-kem-768", 9},
                                                                       {"ntru-hps-2048-509", 9},
                                                                       {"ntru-hps-2048-677", 9}}));
  const SchemeEntry& scheme = find_scheme(name);
  const auto on_device = [](size_t size) { return emulated_device(0).allocate(gpu::Memory::kDevice, size); };
  const Records records(scheme, count, count, on_device);
  const Buffer master_seed = on_device(kMasterSeedBytes);
  std::ranges::fill(master_seed.bytes(), 1);
  for (const kernels::Program* program : scheme.gpu) {
    if (program == nullptr) continue;
    for (const Operation operation : kOperations) {
      INFO(scheme.name << " " << name_of(operation));
      Batch batch = records.batch(operation, MasterSeed());
      if (batch.master_seed != nullptr) batch.master_seed = master_seed.data();
      CHECK(bytes_left_behind(*program, batch) == 0);
      // Other suites also count on ML-KEM changing its kernels between 16 records and 17.
      if (name.starts_with("ml-kem") && operation == Operation::kKeygen)
        CHECK(std::string_view(emulated_device(0).last_kernel).ends_with("small batch") == (count <= 16));
    }
    CHECK(std::ranges::equal(records.sent.bytes(), records.received.bytes()));
  }
}

}  // namespace ctrugpu::test

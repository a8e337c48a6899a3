// What a program can do to CUDA behind the library's back, on a real GPU. Most of it cannot be undone, so
// each case runs in a process of its own.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/capi/client.hpp"

namespace ctrugpu::test {
namespace {

constexpr size_t kFaultRecords = 20000;

// The tests do not link the driver, so that they can start without one.
template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  REQUIRE(function != nullptr);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

void run_faulting_kernel() {
  constexpr const char* kTrap =
      ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry fault() { trap; }\n";
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  REQUIRE(cudaSetDevice(0) == cudaSuccess);
  REQUIRE(call_driver("cuModuleLoadData", &module, kTrap) == 0);
  REQUIRE(call_driver("cuModuleGetFunction", &kernel, module, "fault") == 0);
  REQUIRE(call_driver("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr) == 0);
  REQUIRE(cudaDeviceSynchronize() != cudaSuccess);
}

void check_after_fault(bool reset) {
  if (const auto reason = why_unavailable(Backend::kCudaCore)) return skip(*reason);
  const Client automatic("ctru-768", "auto", kFaultRecords);
  const Client on_device("ctru-768", "gpu", 4, Where::kDevice);
  const Client named("ctru-768", "gpu", 4);
  void* block = nullptr;
  REQUIRE(ctrugpu_alloc(named.kem, CTRUGPU_HOST_MEMORY, 64, &block) == CTRUGPU_OK);
  std::memset(block, 1, 64);
  run_faulting_kernel();
  if (reset) cudaDeviceReset();

  for (int i = 0; i < 3; i++) automatic.exchange();
  Client("ctru-768", "cpu", 4).exchange();
  Client("ctru-768", "auto", 4, Where::kAllocated).exchange();
  CHECK(named.run(named.call(CTRUGPU_KEYGEN)) != CTRUGPU_OK);
  CHECK(automatic.run(on_device.call(CTRUGPU_KEYGEN)) != CTRUGPU_OK);
  ctrugpu_free(block);
  // A small block stays mapped, for reuse.
  if (!reset) CHECK(std::ranges::count(Bytes(static_cast<u8*>(block), 64), 0) == 64);
}

}  // namespace

TEST_CASE("after a fault, the CPU still works and pinned memory is still wiped", "[.][after_fault]") {
  check_after_fault(false);
}

TEST_CASE("a reset after a fault changes nothing for the CPU", "[.][after_fault_and_reset]") {
  check_after_fault(true);
}

TEST_CASE("after a reset, the GPU is refused and handles still close", "[.][after_reset]") {
  if (const auto reason = why_unavailable(Backend::kCudaCore)) return skip(*reason);
  const Client automatic("ctru-768", "auto", kFaultRecords);
  const Client named("ctru-768", "gpu", kFaultRecords);
  const Client pinned("ctru-768", "gpu", 4, Where::kMixed);
  for (const Client* client : {&automatic, &named, &pinned}) client->exchange();
  REQUIRE(cudaSetDevice(0) == cudaSuccess);  // with no current device, a reset does nothing
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  for (const bool restarted : {false, true}) {
    if (restarted) REQUIRE(cudaFree(nullptr) == cudaSuccess);
    CHECK(named.run(named.call(CTRUGPU_KEYGEN)) == CTRUGPU_UNAVAILABLE);
    CHECK(last_error().find("has reset GPU 0") != std::string::npos);
    ctrugpu_kem* kem = nullptr;
    CHECK(ctrugpu_open("ctru-768", "gpu", &kem) == CTRUGPU_UNAVAILABLE);
    for (int i = 0; i < 3; i++) automatic.exchange();
  }
}

TEST_CASE("a program's own context stays current, and its memory and streams are refused",
          "[.][own_context]") {
  if (const auto reason = why_unavailable(Backend::kCudaCore)) return skip(*reason);
  CUcontext own = nullptr;
  CUstream stream = nullptr;
  void* memory = nullptr;
  REQUIRE(call_driver("cuCtxCreate_v2", &own, 0, 0) == 0);
  REQUIRE(call_driver("cuStreamCreate", &stream, 0) == 0);
  REQUIRE(call_driver("cuMemAlloc_v2", &memory, size_t{1} << 20) == 0);
  const Client client("ctru-768", "gpu", 4, Where::kDevice);
  client.exchange();
  ctrugpu_call call = client.call(CTRUGPU_KEYGEN);
  call.public_keys.data = memory;
  CHECK(client.run(call) == CTRUGPU_USAGE);
  for (CUstream each : {stream, CUstream{}}) {
    call = client.call(CTRUGPU_KEYGEN);
    call.flags = CTRUGPU_ON_STREAM;
    call.stream = each;
    CHECK(client.run(call) == CTRUGPU_USAGE);
    CHECK(last_error().find("context that the program made") != std::string::npos);
  }
  CUcontext current = nullptr;
  REQUIRE(call_driver("cuCtxGetCurrent", &current) == 0);
  CHECK(current == own);
  REQUIRE(call_driver("cuCtxDestroy_v2", own) == 0);
  client.exchange();
}

TEST_CASE("a key set too large for the card waits for queued calls, and is refused on a stream",
          "[.][full_card]") {
  if (const auto reason = why_unavailable(Backend::kCudaCore)) return skip(*reason);
  constexpr size_t kCount = 200000;
  Client client("ctru-768", "auto", kCount);
  for (ctrugpu_buffer* buffer :
       {&client.public_keys, &client.ciphertexts, &client.sent, &client.received, &client.statuses})
    REQUIRE(cudaMallocManaged(&buffer->data, buffer->size) == cudaSuccess);
  size_t free = 0;
  size_t total = 0;
  void* filler = nullptr;
  ctrugpu_key_set* set = nullptr;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  REQUIRE(cudaMalloc(&filler, free - (size_t{256} << 20)) == cudaSuccess);
  REQUIRE(ctrugpu_key_set_create(client.kem, kCount, &set) == CTRUGPU_OK);
  REQUIRE(cudaFree(filler) == cudaSuccess);

  std::array calls = {client.resident(CTRUGPU_KEYGEN), client.call(CTRUGPU_ENCAPS),
                      client.resident(CTRUGPU_DECAPS)};
  calls[0].key_set = calls[2].key_set = set;
  calls[0].slots = calls[2].slots = {};
  calls[1].flags = CTRUGPU_ON_STREAM;
  calls[1].statuses = calls[2].statuses = client.statuses;
  for (const ctrugpu_call& call : calls) REQUIRE(client.run(call) == CTRUGPU_OK);
  CHECK((client.read(client.sent) == client.read(client.received)));
  calls[2].flags = CTRUGPU_ON_STREAM;
  CHECK(client.run(calls[2]) == CTRUGPU_USAGE);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  ctrugpu_key_set_destroy(set);
}

}  // namespace ctrugpu::test

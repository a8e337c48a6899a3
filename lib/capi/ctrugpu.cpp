#include "ctrugpu.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <new>

#include "base/error.hpp"
#include "capi/check.hpp"
#include "engine/choice.hpp"

namespace ctrugpu {
namespace {

static_assert(CTRUGPU_INTERNAL == static_cast<int>(ErrorKind::kInternal) &&
              CTRUGPU_USAGE == static_cast<int>(ErrorKind::kUsage) &&
              CTRUGPU_INPUT_OUTPUT == static_cast<int>(ErrorKind::kInputOutput) &&
              CTRUGPU_BAD_INPUT == static_cast<int>(ErrorKind::kBadInput) &&
              CTRUGPU_UNAVAILABLE == static_cast<int>(ErrorKind::kUnavailable));

// It has a fixed size, so that reporting a failure cannot fail.
constexpr size_t kMaxMessageBytes = 512;
thread_local char last_error[kMaxMessageBytes];

ctrugpu_status fail(ErrorKind kind, const char* message) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return static_cast<ctrugpu_status>(kind);
}

template <class Action>
ctrugpu_status guarded(Action action) noexcept {
  try {
    action();
    return CTRUGPU_OK;
  } catch (const Error& error) {
    return fail(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return fail(ErrorKind::kUnavailable, "out of host memory; try a smaller batch");
  } catch (const std::exception& error) {
    return fail(ErrorKind::kInternal, error.what());
  } catch (...) {
    return fail(ErrorKind::kInternal, "an unknown exception was thrown");
  }
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw Error(ErrorKind::kUsage, fmt::format("{} is a null pointer", name));
  return pointer;
}

// A caller's structure, which may come from a later release's header if its further fields are zero.
template <class Structure>
Structure read_sized(const Structure& given, std::string_view name) {
  constexpr size_t kMaxSize = 4096;
  if (given.size < sizeof given || given.size > kMaxSize) {
    throw Error(ErrorKind::kUsage,
                fmt::format("{}.size: expected the structure's sizeof, found {}", name, given.size));
  }
  const Bytes later = Bytes(reinterpret_cast<const u8*>(&given), given.size).subspan(sizeof given);
  if (std::ranges::any_of(later, [](u8 byte) { return byte != 0; })) {
    throw Error(ErrorKind::kUsage,
                fmt::format("{} sets a field that release {} lacks", name, ctrugpu_version()));
  }
  return given;
}

EngineSettings settings_of(const ctrugpu_options& options) {
  EngineSettings settings = {options.threads, options.streams};
  settings.gpu_memory = options.gpu_memory;
  if (options.device_count == 0) return settings;
  settings.devices.clear();
  for (const int device : std::span(required(options.devices, "options.devices"), options.device_count)) {
    if (device < 0 || std::ranges::count(settings.devices, device) != 0) {
      throw Error(ErrorKind::kUsage, fmt::format("options.devices: {} is negative, or listed twice", device));
    }
    settings.devices.push_back(device);
  }
  return settings;
}

// Does what was checked. Only the caller's own stream is waited for here; the dispatcher waits for the rest.
Failure run_call(Dispatcher& dispatcher, const ctrugpu_call& call) {
  const CheckedCall checked = check_call(dispatcher, call);
  if ((call.flags & CTRUGPU_AFTER_STREAM) != 0) {
    const auto stream = dispatcher.device().borrow_stream(call.stream);
    if (!stream->is_idle()) stream->sleep();
  }
  if (call.count == 0) return kNoFailure;
  const auto run_checked = [&]<class Work>(const Work& work) {
    if constexpr (std::is_same_v<Work, Request>) {
      return work.writes_slots() ? fill_slots(dispatcher, work) : dispatcher.run(work);
    } else if constexpr (std::is_same_v<Work, OnStream>) {
      dispatcher.queue(work.request, work.stream);
      return kNoFailure;
    } else {
      return run(dispatcher, work);
    }
  };
  return std::visit(run_checked, checked);
}

// Deletes a handle or a key set once no queued call can use it.
template <class Handle>
void destroy(Handle* handle) noexcept {
  if (handle == nullptr) return;
  try {
    handle->dispatcher->wait_for_queue();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a GPU with a fault runs nothing more
  }
  delete handle;
}

// What ctrugpu_alloc() has given out. Never destroyed, since blocks may outlive static objects.
struct Blocks {
  std::mutex mutex;
  std::map<void*, Buffer> by_address;
};

Blocks& blocks() {
  static auto* const all = new Blocks;
  return *all;
}

ctrugpu_buffer buffer_of(const uint8_t* data, size_t size) {
  return {const_cast<uint8_t*>(data), size};
}

// The size of the last buffer sets the count.
ctrugpu_status run_plain(ctrugpu_kem* kem, ctrugpu_operation operation, ctrugpu_call call, size_t last_bytes,
                         size_t record_bytes) {
  call.size = sizeof call;
  call.operation = operation;
  call.count = record_bytes == 0 ? 0 : last_bytes / record_bytes;
  return ctrugpu_run(kem, &call);
}

}  // namespace
}  // namespace ctrugpu

using namespace ctrugpu;

const char* ctrugpu_version() {
  return CTRUGPU_VERSION;
}

// Both tables hold string literals.
const char* ctrugpu_scheme_name(size_t index) {
  return index < all_schemes().size() ? all_schemes()[index].name.data() : nullptr;
}

const char* ctrugpu_backend_name(size_t index) {
  return index < kBackends.size() ? name_of(kBackends[index]).data() : nullptr;
}

ctrugpu_status ctrugpu_open(const char* scheme, const char* backend, ctrugpu_kem** kem) {
  return ctrugpu_open_with(scheme, backend, nullptr, kem);
}

ctrugpu_status ctrugpu_open_with(const char* scheme, const char* backend, const ctrugpu_options* options,
                                 ctrugpu_kem** kem) {
  return guarded([&] {
    *required(kem, "kem") = nullptr;
    const EngineSettings settings =
        options != nullptr ? settings_of(read_sized(*options, "options")) : EngineSettings();
    *kem = new ctrugpu_kem{std::make_shared<Dispatcher>(find_scheme(required(scheme, "scheme")),
                                                        backend == nullptr ? "auto" : backend, settings)};
  });
}

void ctrugpu_close(ctrugpu_kem* kem) {
  destroy(kem);
}

size_t ctrugpu_public_key_size(const ctrugpu_kem* kem) {
  return kem == nullptr ? 0 : kem->dispatcher->scheme().public_key_bytes;
}

size_t ctrugpu_secret_key_size(const ctrugpu_kem* kem) {
  return kem == nullptr ? 0 : kem->dispatcher->scheme().secret_key_bytes;
}

size_t ctrugpu_ciphertext_size(const ctrugpu_kem* kem) {
  return kem == nullptr ? 0 : kem->dispatcher->scheme().ciphertext_bytes;
}

size_t ctrugpu_shared_secret_size(const ctrugpu_kem* kem) {
  return kem == nullptr ? 0 : kem->dispatcher->scheme().shared_secret_bytes;
}

size_t ctrugpu_key_seed_size(const ctrugpu_kem* kem) {
  return kem == nullptr ? 0 : kem->dispatcher->scheme().key_seed_bytes;
}

size_t ctrugpu_encaps_seed_size(const ctrugpu_kem* kem) {
  return kem == nullptr ? 0 : kem->dispatcher->scheme().encaps_seed_bytes;
}

ctrugpu_status ctrugpu_keygen(ctrugpu_kem* kem, uint8_t* public_keys, size_t public_keys_size,
                              uint8_t* secret_keys, size_t secret_keys_size) {
  ctrugpu_call call{};
  call.public_keys = {public_keys, public_keys_size};
  call.secret_keys = {secret_keys, secret_keys_size};
  return run_plain(kem, CTRUGPU_KEYGEN, call, secret_keys_size, ctrugpu_secret_key_size(kem));
}

ctrugpu_status ctrugpu_encaps(ctrugpu_kem* kem, const uint8_t* public_keys, size_t public_keys_size,
                              uint8_t* ciphertexts, size_t ciphertexts_size, uint8_t* shared_secrets,
                              size_t shared_secrets_size) {
  ctrugpu_call call{};
  call.public_keys = buffer_of(public_keys, public_keys_size);
  call.ciphertexts = {ciphertexts, ciphertexts_size};
  call.shared_secrets = {shared_secrets, shared_secrets_size};
  return run_plain(kem, CTRUGPU_ENCAPS, call, shared_secrets_size, ctrugpu_shared_secret_size(kem));
}

ctrugpu_status ctrugpu_decaps(ctrugpu_kem* kem, const uint8_t* secret_keys, size_t secret_keys_size,
                              const uint8_t* ciphertexts, size_t ciphertexts_size, uint8_t* shared_secrets,
                              size_t shared_secrets_size) {
  ctrugpu_call call{};
  call.secret_keys = buffer_of(secret_keys, secret_keys_size);
  call.ciphertexts = buffer_of(ciphertexts, ciphertexts_size);
  call.shared_secrets = {shared_secrets, shared_secrets_size};
  return run_plain(kem, CTRUGPU_DECAPS, call, shared_secrets_size, ctrugpu_shared_secret_size(kem));
}

ctrugpu_status ctrugpu_run(ctrugpu_kem* kem, const ctrugpu_call* call) {
  Failure failure = kNoFailure;
  const ctrugpu_status status = guarded([&] {
    failure = run_call(*required(kem, "kem")->dispatcher, read_sized(*required(call, "call"), "call"));
    if (failure) throw_failure(failure);  // for its message
  });
  return failure ? CTRUGPU_PARTIAL : status;
}

ctrugpu_status ctrugpu_alloc(ctrugpu_kem* kem, uint32_t memory, size_t size, void** block) {
  return guarded([&] {
    *required(block, "block") = nullptr;
    Dispatcher& dispatcher = *required(kem, "kem")->dispatcher;
    if (memory > CTRUGPU_DEVICE_MEMORY)
      throw Error(ErrorKind::kUsage, fmt::format("memory {} is unknown", memory));
    Buffer buffer = memory == CTRUGPU_HOST_MEMORY ? dispatcher.allocate(size, Dispatcher::Need::kGpuIfAny)
                                                  : dispatcher.device().allocate(gpu::Memory::kDevice, size);
    const std::scoped_lock lock(blocks().mutex);
    *block = blocks().by_address.emplace(buffer.data(), std::move(buffer)).first->first;
  });
}

void ctrugpu_free(void* block) {
  guarded([&] {
    std::unique_lock lock(blocks().mutex);
    const auto freed_after_unlocking = blocks().by_address.extract(block);
    lock.unlock();
  });
}

ctrugpu_status ctrugpu_key_set_create(ctrugpu_kem* kem, size_t slots, ctrugpu_key_set** set) {
  return guarded([&] {
    *required(set, "set") = nullptr;
    *set = new ctrugpu_key_set{required(kem, "kem")->dispatcher, {*kem->dispatcher, slots}};
  });
}

void ctrugpu_key_set_destroy(ctrugpu_key_set* set) {
  destroy(set);
}

const char* ctrugpu_last_error() {
  return last_error;
}

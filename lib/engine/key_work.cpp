#include "engine/key_work.hpp"

#include <fmt/format.h>

#include <cstring>
#include <numeric>
#include <utility>

#include "base/constant_time.hpp"
#include "base/thread_pool.hpp"
#include "engine/choice.hpp"

namespace ctrugpu {
namespace {

constexpr size_t kCheckedAtOnce = 32768;
constexpr size_t kDerivedAtOnce = 64;
constexpr u32 kNoSlot = ~u32{0};

// A column as the CPU can reach it: itself, or a copy of one that is on a device.
class OnHost {
 public:
  OnHost(Dispatcher& dispatcher, const Column<u8>& column, size_t count) : given_(column), column_(column) {
    const gpu::Place place = gpu::locate({column.data, count == 0 ? 0 : column.extent(count)});
    dispatcher.drain();
    if (place.memory != gpu::Memory::kDevice) return;
    device_ = dispatcher.require_gpu().device();
    copy_ = Buffer(column.extent(count));
    column_.data = copy_.data();
    transfer(false);
  }

  [[nodiscard]] const Column<u8>& column() const { return column_; }
  void write_back() const { transfer(true); }

 private:
  // Through pinned memory of our own, since nothing would wipe the driver's.
  void transfer(bool to_device) const {
    if (device_ == nullptr) return;
    const Buffer pinned =
        device_->allocate(gpu::Memory::kPinned, std::min(copy_.size(), gpu::kMostKeptPinnedBytes));
    const auto stream = device_->make_stream();
    for (size_t at = 0; at < copy_.size(); at += pinned.size()) {
      const size_t size = std::min(pinned.size(), copy_.size() - at);
      if (to_device) std::memcpy(pinned.data(), copy_.data() + at, size);
      stream->copy(to_device ? given_.data + at : pinned.data(), to_device ? pinned.data() : given_.data + at,
                   size);
      stream->wait();
      if (!to_device) std::memcpy(copy_.data() + at, pinned.data(), size);
    }
  }

  Column<u8> given_;
  Column<u8> column_;
  const gpu::Device* device_ = nullptr;
  Buffer copy_;
};

void write_public_halves(Dispatcher& dispatcher, const Column<u8>& secret_keys, const Column<u8>& public_keys,
                         size_t count) {
  const SchemeEntry& scheme = dispatcher.scheme();
  const Engine& first = dispatcher.first();
  const Backend cpu =
      is_gpu(first.backend()) ? choose_backend("cpu", scheme, first.settings()) : first.backend();
  auto derive = scheme.cpu_kem(cpu)->public_key_of;
  if (derive == nullptr) derive = scheme.key_tools->public_key_of;
  const auto derive_some = [&](size_t part) {
    for (size_t i = part * kDerivedAtOnce; i < std::min(count, (part + 1) * kDerivedAtOnce); i++) {
      derive(secret_keys[i], public_keys[i]);
      declassify_bytes(public_keys[i], public_keys.size);  // it is the public key
    }
    wipe_stack();
  };
  in_parallel(ceil_div(count, kDerivedAtOnce), derive_some,
              is_gpu(first.backend()) ? usable_cores() : first.settings().threads);
}

// The keys of a call on the host, with both halves where it has secret keys, and their verdicts.
class CheckedKeys {
 public:
  CheckedKeys(Dispatcher& dispatcher, const KeyCall& call, const Column<u8>& given_public_keys)
      : dispatcher_(dispatcher),
        call_(call),
        secret_keys_(dispatcher, call.secret_keys, call.count),
        given_(dispatcher, given_public_keys, call.count),
        public_keys_(given_.column()),
        verdicts_(call.count) {
    if (secret_keys().size != 0) {
      const size_t size = dispatcher.scheme().public_key_bytes;
      derived_ = Buffer(call.count * size);
      public_keys_ = {derived_.data(), size, size};
      write_public_halves(dispatcher, secret_keys(), public_keys_, call.count);
    }
    dispatcher.expect(Operation::kDecaps, call.count);
    const size_t most = std::min(call.count, kCheckedAtOnce);
    const Buffer room(
        most * (dispatcher.scheme().ciphertext_bytes + 2 * dispatcher.scheme().shared_secret_bytes + 1));
    for (size_t start = 0; start < call.count; start += most)
      check(start, std::min(most, call.count - start), room.data());
    const auto bad = std::ranges::find_if(verdicts_, [](u8 verdict) { return verdict != 0; });
    if (bad == verdicts_.end()) return;
    first_failure_ = {static_cast<u64>(bad - verdicts_.begin()), Status::kBadKey};
    if (call.statuses.size == 0) throw_failure(*first_failure_);
  }

  [[nodiscard]] const Column<u8>& public_keys() const { return public_keys_; }
  [[nodiscard]] const Column<u8>& secret_keys() const { return secret_keys_.column(); }
  [[nodiscard]] bool is_good(size_t record) const { return verdicts_[record] == 0; }

  // Writes the statuses, and gives the first bad record.
  [[nodiscard]] std::optional<Failure> report() const {
    const OnHost statuses(dispatcher_, call_.statuses, call_.count);
    if (call_.statuses.size != 0) std::ranges::copy(verdicts_, statuses.column().data);
    statuses.write_back();
    return first_failure_;
  }

 private:
  void check(size_t start, size_t count, u8* room) {
    const Scheme& scheme = dispatcher_.scheme();
    const MutableBytes ciphertexts(room, count * scheme.ciphertext_bytes);
    const MutableBytes sent(room + ciphertexts.size(), count * scheme.shared_secret_bytes);
    const MutableBytes received(sent.data() + sent.size(), sent.size());
    u8* refused = received.data() + received.size();
    const MasterSeed seed;
    Call encaps =
        encaps_batch(scheme, {public_keys_[start], count * public_keys_.size}, seed, ciphertexts, sent);
    encaps.statuses = {&verdicts_[start], 1, 1};
    dispatcher_.run(encaps);
    if (secret_keys().size == 0) return;

    declassify_bytes(ciphertexts.data(), ciphertexts.size());  // as ciphertexts always are
    Call decaps =
        decaps_batch(scheme, {secret_keys()[start], count * secret_keys().size}, ciphertexts, received);
    decaps.statuses = {refused, 1, 1};
    dispatcher_.run(decaps);
    for (size_t i = 0; i < count; i++) {
      const u32 differs = mask_if_different(
          sent.subspan(i * scheme.shared_secret_bytes, scheme.shared_secret_bytes), decaps.secrets[i]);
      const Column<u8>& given = given_.column();
      const bool is_another =
          given.size != 0 && std::memcmp(given[start + i], public_keys_[start + i], given.size) != 0;
      // The caller is told whether a key is sound.
      if (declassify(differs) != 0 || refused[i] != 0 || is_another)
        verdicts_[start + i] = static_cast<u8>(Status::kBadKey);
    }
  }

  Dispatcher& dispatcher_;
  const KeyCall& call_;
  OnHost secret_keys_;
  OnHost given_;
  Buffer derived_;
  Column<u8> public_keys_;
  std::vector<u8> verdicts_;
  std::optional<Failure> first_failure_;
};

void require_room(const KeyTable& table, size_t count) {
  if (count <= table.slots) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("expected to write at most the set's {} slots, found {}", table.slots, count));
}

// The slots that a call writes. Two records that wrote one slot at once could leave half of each key there.
std::vector<u32> distinct_slots(Dispatcher& dispatcher, const KeyTable& table, const Column<const u8>& given,
                                size_t count) {
  require_room(table, count);
  std::vector<u32> slots(count);
  if (given.size == 0) {
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
  }
  std::memcpy(slots.data(), OnHost(dispatcher, writable(given), count).column().data, count * sizeof(u32));
  std::vector<u64> named(ceil_div(table.slots, 64));
  for (const u32& slot : slots) {
    const u64 bit = u64{1} << slot % 64;
    if (slot >= table.slots || (named[slot / 64] & bit) != 0) {
      throw Error(ErrorKind::kUsage,
                  fmt::format("record {} writes slot {}, {}", &slot - slots.data() + 1, slot,
                              slot < table.slots ? "as an earlier one does" : "which is beyond the set"));
    }
    named[slot / 64] |= bit;
  }
  return slots;
}

Call store_call(const KeyTable& table, const std::vector<u32>& slots) {
  Call call;
  call.work = Call::Work::kStore;
  call.count = slots.size();
  call.table = &table;
  call.slots = {reinterpret_cast<const u8*>(slots.data()), sizeof(u32), sizeof(u32)};
  return call;
}

// After a fault, nobody could tell which of the slots hold new keys, so `erase` empties them all.
void write_slots(Dispatcher& dispatcher, const Call& call, const Call& erase) {
  try {
    dispatcher.run(call);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) dispatcher.run(erase);
    throw;
  }
}

}  // namespace

std::optional<Failure> check_key_pairs(Dispatcher& dispatcher, const KeyCall& call) {
  return CheckedKeys(dispatcher, call, call.public_keys).report();
}

std::optional<Failure> derive_public_keys(Dispatcher& dispatcher, const KeyCall& call) {
  const CheckedKeys keys(dispatcher, call, {});
  const OnHost out(dispatcher, call.public_keys, call.count);
  for (size_t i = 0; i < call.count; i++) {
    std::memcpy(out.column()[i], keys.public_keys()[i], out.column().size);
    if (!keys.is_good(i)) wipe(out.column()[i], out.column().size);
  }
  out.write_back();
  return keys.report();
}

std::optional<Failure> load_keys(Dispatcher& dispatcher, const KeyCall& call) {
  std::vector<u32> slots = distinct_slots(dispatcher, *call.table, call.slots, call.count);
  const CheckedKeys keys(dispatcher, call, call.public_keys);
  std::vector<u32> refused;
  for (size_t i = 0; i < call.count; i++) {
    if (!keys.is_good(i)) refused.push_back(std::exchange(slots[i], kNoSlot));
  }
  dispatcher.run(store_call(*call.table, refused));  // or encaps would reach the slot's last owner
  Call store = store_call(*call.table, slots);
  store.inputs = read_only(keys.public_keys());
  store.keys = read_only(keys.secret_keys());
  write_slots(dispatcher, store, store_call(*call.table, slots));
  return keys.report();
}

std::optional<Failure> export_keys(Dispatcher& dispatcher, const KeyCall& call) {
  Call fetch;
  fetch.work = Call::Work::kFetch;
  fetch.count = call.count;
  fetch.table = call.table;
  fetch.slots = call.slots;
  fetch.outputs = call.public_keys;
  fetch.secrets = call.secret_keys;
  fetch.statuses = call.statuses;
  return dispatcher.run(fetch);
}

void erase_keys(Dispatcher& dispatcher, const KeyCall& call) {
  dispatcher.run(store_call(*call.table, distinct_slots(dispatcher, *call.table, call.slots, call.count)));
}

void generate_keys(Dispatcher& dispatcher, const Call& keygen) {
  // A list of the slots in order would only keep the GPU waiting.
  const size_t named = keygen.slots.size != 0 ? keygen.count : 0;
  require_room(*keygen.table, keygen.count);
  const std::vector<u32> slots = distinct_slots(dispatcher, *keygen.table, keygen.slots, named);
  Call erase = store_call(*keygen.table, slots);
  erase.count = keygen.count;
  if (named == 0) erase.slots = {};
  write_slots(dispatcher, keygen, erase);
}

}  // namespace ctrugpu

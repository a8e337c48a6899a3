#include "capi/general_call.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/random.hpp"
#include "engine/key_work.hpp"

namespace ctrugpu {
namespace {

static_assert(CTRUGPU_USAGE == static_cast<int>(Status::kBadSlot) &&
              CTRUGPU_BAD_INPUT == static_cast<int>(Status::kBadKey));

template <class... Values>
void require(bool condition, fmt::format_string<Values...> problem, Values&&... values) {
  if (!condition) throw Error(ErrorKind::kUsage, fmt::format(problem, std::forward<Values>(values)...));
}

// Takes a call apart. What its operation has not asked for by the end is an error.
class Fields {
 public:
  enum Use : u8 { kRead = 0, kWritten = 1, kOptional = 2, kShareable = 4 };

  Fields(const Dispatcher& dispatcher, const ctrugpu_call& call) : dispatcher_(dispatcher), rest_(call) {}

  [[nodiscard]] const Scheme& scheme() const { return dispatcher_.scheme(); }
  [[nodiscard]] size_t count() const { return rest_.count; }

  bool flag(u32 bit) { return (std::exchange(rest_.flags, rest_.flags & ~bit) & bit) != 0; }

  const KeyTable* table(bool required) {
    const ctrugpu_key_set* set = std::exchange(rest_.key_set, nullptr);
    require(set != nullptr || !required, "key_set is a null pointer");
    require(set == nullptr || set->dispatcher.get() == &dispatcher_, "the key set belongs to another handle");
    return set != nullptr ? &set->keys.table() : nullptr;
  }

  Column<u8> public_keys(int use) { return take(&ctrugpu_call::public_keys, scheme().public_key_bytes, use); }
  Column<u8> secret_keys(int use) { return take(&ctrugpu_call::secret_keys, scheme().secret_key_bytes, use); }
  Column<u8> ciphertexts(int use) { return take(&ctrugpu_call::ciphertexts, scheme().ciphertext_bytes, use); }
  Column<u8> shared_secrets() {
    return take(&ctrugpu_call::shared_secrets, scheme().shared_secret_bytes, kWritten);
  }
  Column<u8> statuses() { return take(&ctrugpu_call::statuses, 1, kWritten | kOptional); }
  Column<const u8> seeds(size_t size, int use) { return read_only(take(&ctrugpu_call::seeds, size, use)); }
  Column<const u8> slots(int use) {
    return read_only(take(&ctrugpu_call::slots, sizeof(u32), use | kOptional));
  }

  void finish() const {
    for (const auto& [field, name] : kBuffers) {
      require((rest_.*field).data == nullptr && (rest_.*field).size == 0,
              "{} was given, and this operation, with its flags and key set, has no use for it", name);
    }
    require(rest_.key_set == nullptr, "this operation has no use for a key set");
    require(rest_.flags == 0, "flags {:#x} are unknown, or not for this operation", rest_.flags);
  }

 private:
  using Field = ctrugpu_buffer ctrugpu_call::*;
  static constexpr std::pair<Field, std::string_view> kBuffers[] = {
      {&ctrugpu_call::public_keys, "public_keys"},
      {&ctrugpu_call::secret_keys, "secret_keys"},
      {&ctrugpu_call::ciphertexts, "ciphertexts"},
      {&ctrugpu_call::shared_secrets, "shared_secrets"},
      {&ctrugpu_call::seeds, "seeds"},
      {&ctrugpu_call::statuses, "statuses"},
      {&ctrugpu_call::slots, "slots"}};

  Column<u8> take(Field field, size_t size, int use) {
    const std::string_view name =
        std::ranges::find(kBuffers, field, [](const auto& each) { return each.first; })->second;
    const ctrugpu_buffer buffer = std::exchange(rest_.*field, {});
    auto* data = static_cast<u8*>(buffer.data);
    if (data == nullptr && buffer.size == 0 && ((use & kOptional) != 0 || count() == 0)) return {};
    require(data != nullptr, "{} is a null pointer", name);
    const bool shared = (use & kShareable) != 0 && buffer.size == size;
    require(shared || (buffer.size % size == 0 && buffer.size / size == count()),
            "{}: expected {} records of {} bytes{}, found {} bytes", name, count(), size,
            (use & kShareable) != 0 ? ", or one" : "", buffer.size);
    const Taken mine = {data, data + buffer.size, (use & kWritten) != 0};
    for (const Taken& other : std::span(taken_).first(taken_count_)) {
      const bool apart =
          std::max(mine.start, other.start, std::less<>()) >= std::min(mine.end, other.end, std::less<>());
      require(apart || !(mine.written || other.written), "an output overlaps another buffer");
    }
    taken_[taken_count_++] = mine;
    return {data, size, shared ? 0 : size};
  }

  struct Taken {
    const u8* start;
    const u8* end;
    bool written;
  };

  const Dispatcher& dispatcher_;
  ctrugpu_call rest_;
  std::array<Taken, std::size(kBuffers)> taken_{};
  size_t taken_count_ = 0;
};

// Keygen, encaps or decaps, still without a master seed.
Call kem_call(Operation operation, Fields& fields) {
  Call call;
  call.operation = operation;
  call.count = fields.count();
  call.table = fields.table(false);
  if (call.table != nullptr)
    call.slots = fields.slots(operation == Operation::kKeygen ? Fields::kRead : Fields::kShareable);
  if (operation == Operation::kKeygen) {
    if (fields.flag(CTRUGPU_FROM_SEEDS))
      call.inputs = fields.seeds(fields.scheme().key_seed_bytes, Fields::kRead);
    if (call.table == nullptr) call.secrets = fields.secret_keys(Fields::kWritten);
    call.outputs = fields.public_keys(Fields::kWritten);
  } else if (operation == Operation::kEncaps) {
    if (fields.flag(CTRUGPU_SEEDED_ENCAPS_FOR_TESTS))
      call.inputs = fields.seeds(fields.scheme().encaps_seed_bytes, Fields::kRead);
    call.secrets = fields.shared_secrets();
    if (call.table == nullptr) call.keys = read_only(fields.public_keys(Fields::kShareable));
    call.outputs = fields.ciphertexts(Fields::kWritten);
  } else {
    call.secrets = fields.shared_secrets();
    if (call.table == nullptr && fields.flag(CTRUGPU_FROM_SEEDS)) {
      call.work = Call::Work::kFromSeeds;
      call.keys = fields.seeds(fields.scheme().key_seed_bytes, Fields::kShareable);
    } else if (call.table == nullptr) {
      call.keys = read_only(fields.secret_keys(Fields::kShareable));
    }
    call.inputs = read_only(fields.ciphertexts(Fields::kRead));
  }
  call.statuses = fields.statuses();
  return call;
}

KeyCall key_call(u32 operation, Fields& fields) {
  KeyCall call = {fields.count()};
  if (operation >= CTRUGPU_LOAD_KEYS) {
    call.table = fields.table(true);
    call.slots = fields.slots(Fields::kRead);
  }
  if (operation == CTRUGPU_ERASE_KEYS) return call;
  if (operation == CTRUGPU_PUBLIC_KEYS) {
    call.secret_keys = fields.secret_keys(Fields::kRead);
    call.public_keys = fields.public_keys(Fields::kWritten);
  } else {
    const int use = Fields::kOptional | (operation == CTRUGPU_EXPORT_KEYS ? Fields::kWritten : Fields::kRead);
    call.secret_keys = fields.secret_keys(use);
    call.public_keys = fields.public_keys(use);
    require(call.count == 0 || call.secret_keys.size + call.public_keys.size != 0,
            "expected public_keys, secret_keys or both, found neither");
  }
  call.statuses = fields.statuses();
  return call;
}

std::optional<Failure> run_key_call(Dispatcher& dispatcher, u32 operation, const KeyCall& call) {
  if (call.count == 0) return std::nullopt;
  if (operation == CTRUGPU_PUBLIC_KEYS) return derive_public_keys(dispatcher, call);
  if (operation == CTRUGPU_CHECK_KEYS) return check_key_pairs(dispatcher, call);
  if (operation == CTRUGPU_LOAD_KEYS) return load_keys(dispatcher, call);
  if (operation == CTRUGPU_EXPORT_KEYS) return export_keys(dispatcher, call);
  erase_keys(dispatcher, call);
  return std::nullopt;
}

void wait_for_stream(Dispatcher& dispatcher, void* stream) {
  const auto borrowed = dispatcher.require_gpu().device()->borrow_stream(stream);
  if (!borrowed->is_idle()) borrowed->sleep();
}

}  // namespace

std::optional<Failure> run_general_call(Dispatcher& dispatcher, const ctrugpu_call& call, bool copies_only) {
  require(call.operation >= CTRUGPU_KEYGEN && call.operation <= CTRUGPU_ERASE_KEYS, "operation {} is unknown",
          call.operation);
  Fields fields(dispatcher, call);
  const bool is_kem = call.operation <= CTRUGPU_DECAPS;
  const bool queued = is_kem && fields.flag(CTRUGPU_ON_STREAM);
  const bool follows = !queued && fields.flag(CTRUGPU_AFTER_STREAM);
  Call kem = is_kem ? kem_call(kOperations[call.operation - CTRUGPU_KEYGEN], fields) : Call();
  const KeyCall keys = is_kem ? KeyCall() : key_call(call.operation, fields);
  fields.finish();
  require(call.stream == nullptr || queued || follows,
          "a stream needs CTRUGPU_ON_STREAM or CTRUGPU_AFTER_STREAM");
  if (follows) wait_for_stream(dispatcher, call.stream);
  if (!is_kem) return run_key_call(dispatcher, call.operation, keys);

  // To a CPU, deriving a lone record's seed costs more than drawing it whole.
  Secret<std::array<u8, 128>> lone_seed;
  if (kem.inputs.size == 0 && kem.count == 1 && !queued && !is_gpu(dispatcher.first().backend())) {
    const size_t size = dispatcher.scheme().seed_bytes(kem.operation);
    fill_random(MutableBytes(lone_seed).first(size));
    kem.inputs = {lone_seed.data(), size, size};
  }
  std::optional<MasterSeed> seed;
  if (kem.inputs.size == 0) kem.master_seed = seed.emplace().data();
  const bool fills_slots = kem.operation == Operation::kKeygen && kem.table != nullptr;
  if (queued) {
    require(!fills_slots, "a call on a stream cannot fill a key set; use CTRUGPU_AFTER_STREAM");
    require(kem.operation == Operation::kKeygen || kem.statuses.size != 0 || kem.count == 0,
            "a call on a stream needs statuses, since it cannot report a bad key in any other way");
    dispatcher.queue(kem, call.stream);
    return std::nullopt;
  }
  if (copies_only) kem.work = Call::Work::kCopiesOnly;
  if (!fills_slots) return dispatcher.run(kem);
  generate_keys(dispatcher, kem);
  return std::nullopt;
}

}  // namespace ctrugpu

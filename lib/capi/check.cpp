#include "capi/check.hpp"

#include <fmt/format.h>

#include <utility>

namespace ctrugpu {
namespace {

static_assert(CTRUGPU_USAGE == static_cast<int>(Status::kBadSlot) &&
              CTRUGPU_BAD_INPUT == static_cast<int>(Status::kBadKey));

template <class... Values>
void require(bool condition, fmt::format_string<Values...> problem, Values&&... values) {
  if (!condition) throw Error(ErrorKind::kUsage, fmt::format(problem, std::forward<Values>(values)...));
}

// Hands out the fields of a call one at a time, checked. A field that is left over at the end is an error.
class Fields {
 public:
  enum Use : u8 { kRead = 0, kWritten = 1, kOptional = 2, kShareable = 4 };

  Fields(const Dispatcher& dispatcher, const ctrugpu_call& call) : dispatcher_(dispatcher), rest_(call) {}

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
  InputColumn seeds(Operation of, int use) {
    return take(&ctrugpu_call::seeds, scheme().seed_bytes(of), use);
  }
  InputColumn slots(int use) { return take(&ctrugpu_call::slots, sizeof(u32), use | kOptional); }

  Request request(const Request::Kind& kind) { return {count(), kind, statuses()}; }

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

  [[nodiscard]] const Scheme& scheme() const { return dispatcher_.scheme(); }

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

Request keygen_request(Fields& fields) {
  const KeyTable* table = fields.table(false);
  const InputColumn seeds =
      fields.flag(CTRUGPU_FROM_SEEDS) ? fields.seeds(Operation::kKeygen, Fields::kRead) : InputColumn();
  if (table != nullptr) {
    return fields.request(
        KeygenIntoSet{table, fields.slots(Fields::kRead), seeds, fields.public_keys(Fields::kWritten)});
  }
  const OutputColumn secret_keys = fields.secret_keys(Fields::kWritten);
  return fields.request(Keygen{seeds, fields.public_keys(Fields::kWritten), secret_keys});
}

Request encaps_request(Fields& fields) {
  const OutputColumn secrets = fields.shared_secrets();
  const InputColumn seeds = fields.flag(CTRUGPU_SEEDED_ENCAPS_FOR_TESTS)
                                ? fields.seeds(Operation::kEncaps, Fields::kRead)
                                : InputColumn();
  if (const KeyTable* table = fields.table(false)) {
    return fields.request(EncapsFromSet{table, fields.slots(Fields::kShareable), seeds,
                                        fields.ciphertexts(Fields::kWritten), secrets});
  }
  return fields.request(
      Encaps{fields.public_keys(Fields::kShareable), seeds, fields.ciphertexts(Fields::kWritten), secrets});
}

Request decaps_request(Fields& fields) {
  const OutputColumn secrets = fields.shared_secrets();
  const InputColumn ciphertexts = fields.ciphertexts(Fields::kRead);
  if (const KeyTable* table = fields.table(false))
    return fields.request(DecapsFromSet{table, fields.slots(Fields::kShareable), ciphertexts, secrets});
  if (fields.flag(CTRUGPU_FROM_SEEDS))
    return fields.request(
        DecapsFromSeeds{fields.seeds(Operation::kKeygen, Fields::kShareable), ciphertexts, secrets});
  return fields.request(Decaps{fields.secret_keys(Fields::kShareable), ciphertexts, secrets});
}

// Only the three operations of a KEM can be queued.
CheckedCall now_or_queued(const Request& request, Fields& fields, void* stream) {
  if (!fields.flag(CTRUGPU_ON_STREAM)) return request;
  require(!request.writes_slots(), "a call on a stream cannot fill a key set; use CTRUGPU_AFTER_STREAM");
  require(request.operation() == Operation::kKeygen || request.statuses.size != 0 || request.count == 0,
          "a call on a stream needs statuses, since it cannot report a bad key in any other way");
  return OnStream{request, stream};
}

// The public keys and the secret keys, of which one may be absent.
std::array<OutputColumn, 2> either_keys(Fields& fields, int use) {
  const std::array keys = {fields.public_keys(use | Fields::kOptional),
                           fields.secret_keys(use | Fields::kOptional)};
  require(fields.count() == 0 || keys[0].size + keys[1].size != 0,
          "expected public_keys, secret_keys or both, found neither");
  return keys;
}

CheckKeys keys_to_check(Fields& fields) {
  const auto [public_keys, secret_keys] = either_keys(fields, Fields::kRead);
  return {fields.count(), public_keys, secret_keys, fields.statuses()};
}

CheckedCall take_fields(const ctrugpu_call& call, Fields& fields) {
  switch (call.operation) {
    case CTRUGPU_KEYGEN:
      return now_or_queued(keygen_request(fields), fields, call.stream);
    case CTRUGPU_ENCAPS:
      return now_or_queued(encaps_request(fields), fields, call.stream);
    case CTRUGPU_DECAPS:
      return now_or_queued(decaps_request(fields), fields, call.stream);
    case CTRUGPU_PUBLIC_KEYS:
      return DerivePublicKeys{call.count, fields.secret_keys(Fields::kRead),
                              fields.public_keys(Fields::kWritten), fields.statuses()};
    case CTRUGPU_CHECK_KEYS:
      return keys_to_check(fields);
    case CTRUGPU_LOAD_KEYS:
      return LoadKeys{fields.table(true), fields.slots(Fields::kRead), keys_to_check(fields)};
    case CTRUGPU_EXPORT_KEYS: {
      const KeyTable* table = fields.table(true);
      const auto [public_keys, secret_keys] = either_keys(fields, Fields::kWritten);
      return fields.request(ExportKeys{table, fields.slots(Fields::kRead), public_keys, secret_keys});
    }
    case CTRUGPU_ERASE_KEYS:
      return Request(call.count, StoreKeys{fields.table(true), fields.slots(Fields::kRead)});
    default:
      throw Error(ErrorKind::kUsage, fmt::format("operation {} is unknown", call.operation));
  }
}

}  // namespace

CheckedCall check_call(const Dispatcher& dispatcher, const ctrugpu_call& call) {
  Fields fields(dispatcher, call);
  const CheckedCall checked = take_fields(call, fields);
  const bool uses_stream = std::holds_alternative<OnStream>(checked) || fields.flag(CTRUGPU_AFTER_STREAM);
  fields.finish();
  require(call.stream == nullptr || uses_stream, "a stream needs CTRUGPU_ON_STREAM or CTRUGPU_AFTER_STREAM");
  return checked;
}

}  // namespace ctrugpu

#include <fmt/format.h>

#include <cstring>

#include "app/records/formats.hpp"
#include "app/records/pkix_objects.hpp"
#include "base/constant_time.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::files {
namespace {

// One key, from one object or from several neighbours.
struct PkixKey : PkixObject {
  explicit PkixKey(PkixObject object)
      : PkixObject(std::move(object)),
        has_secret(type == Type::kPrivateKey),
        has_public(type != Type::kPrivateKey) {}

  bool has_secret;
  bool has_public;  // in an object of its own
  bool complete = false;
};

// Sets `part` if it is missing. Otherwise returns whether it equals the derived one.
bool agrees(Buffer& part, Buffer derived) {
  if (part.size() == 0) {
    part = std::move(derived);
    return true;
  }
  return declassify(mask_if_different(part.bytes(), derived.data())) == 0;  // Damage is reported.
}

class PkixReader final : public RecordReader {
 public:
  PkixReader(Input& input, std::unique_ptr<PemReader> pem, const Expected& expected)
      : RecordReader(input, {}), objects_(input, std::move(pem), expected.passphrase) {
    read_ahead();
    next_ = gather();
    const bool secret = next_.value().has_secret && !(expected.kind == Kind::kPublicKey && next_->has_public);
    description_ = {objects_.is_binary() ? Format::kDer : Format::kPkix,
                    secret ? Kind::kSecretKey : Kind::kPublicKey, next_->scheme};
  }

  [[nodiscard]] bool at_end() const override { return !next_; }

 private:
  void fill(Block& block, size_t capacity) override {
    const bool secret = description_.kind == Kind::kSecretKey;
    std::vector<PkixKey> keys;
    for (; keys.size() < capacity && next_; next_ = gather()) {
      if (next_->scheme != description_.scheme || !(secret ? next_->has_secret : next_->has_public)) {
        throw objects_.fault(
            fmt::format("{}: record {}", next_->place, block.first + keys.size() + 1),
            fmt::format("another {} {}", description_.scheme->name, noun_of(description_.kind)),
            fmt::format("an {} {} key", next_->algorithm, next_->has_secret ? "secret" : "public"));
      }
      keys.push_back(std::move(*next_));
    }
    block.count = keys.size();
    if (secret) block.seeds.resize(keys.size());
    in_parallel(keys.size(), [&](size_t index) {
      PkixKey& key = keys[index];
      // A secret key that comes alone has no other part to agree with.
      if (key.seed.size() != 0 || key.public_key.size() != 0) complete(key);
      std::memcpy(block.record(index).data(), (secret ? key.secret_key : key.public_key).data(),
                  block.record_bytes);
      if (secret && key.seed.size() != 0)
        std::ranges::copy(key.seed.bytes(), block.seeds[index].emplace().begin());
    });
  }

  void read_ahead() {
    ahead_.reset();
    if (std::optional<PkixObject> object = objects_.next()) ahead_.emplace(std::move(*object));
  }

  // The next object, with those after it that hold the same key.
  std::optional<PkixKey> gather() {
    if (!ahead_) return std::nullopt;
    PkixKey key = std::move(*ahead_);
    for (read_ahead(); ahead_ && belong_together(key, *ahead_); read_ahead()) {
      if (ahead_->has_secret) std::swap(key, *ahead_);
      key.has_public = true;
    }
    seen_secret_ |= key.has_secret;
    if (!key.has_secret && (seen_secret_ || (ahead_ && ahead_->has_secret))) {
      throw objects_.fault(key.place, "the public half of a secret key beside it", "another key");
    }
    return key;
  }

  // Two secret keys or two public keys are always separate records, since a list may repeat a key.
  bool belong_together(PkixKey& key, PkixKey& next) const {
    if (key.scheme != next.scheme) return false;
    if (key.type == next.type && key.type != PkixObject::Type::kCertificate) return false;
    complete(key);
    complete(next);
    return std::ranges::equal(key.public_key.bytes(), next.public_key.bytes());
  }

  // Derives the parts that are missing, and compares those that are not.
  void complete(PkixKey& key) const {
    if (!key.has_secret || std::exchange(key.complete, true)) return;
    const SchemeEntry& scheme = *key.scheme;
    Buffer public_key(scheme.public_key_bytes);
    if (key.seed.size() == 0) {
      scheme.key_tools->public_key_of(key.secret_key.data(), public_key.data());
    } else {
      Buffer secret_key(scheme.secret_key_bytes);
      scheme.cpu_kem(Backend::kPortable)
          ->keygen(
              keygen_batch(scheme, Seeds::given(key.seed.bytes()), public_key.bytes(), secret_key.bytes()));
      wipe_stack();
      if (!agrees(key.secret_key, std::move(secret_key)))
        throw objects_.fault(key.place + ": damaged", "the key that its seed gives", "another");
    }
    if (!agrees(key.public_key, std::move(public_key)))
      throw objects_.fault(key.place + ": damaged", "this secret key's public key with it", "another key's");
  }

  PkixObjects objects_;
  std::optional<PkixKey> next_;
  std::optional<PkixKey> ahead_;  // the object after those of next_
  bool seen_secret_ = false;
};

class PkixWriter final : public RecordWriter {
 public:
  PkixWriter(Sink& sink, const Description& description)
      : sink_(sink), pem_(sink), description_(description) {}

  void write(const Block& block) override {
    if (description_.format == Format::kDer) {
      if (block.first + block.count > 1) {
        throw Error(ErrorKind::kUsage, "--format der holds one key, and here are more; use --format pkix");
      }
      return sink_.write(der_of(block, 0).bytes());
    }
    const auto type =
        description_.kind == Kind::kPublicKey ? PkixObject::Type::kPublicKey : PkixObject::Type::kPrivateKey;
    for (size_t i = 0; i < block.count; i++) {
      pem_.begin_block(kPkixLabels[static_cast<size_t>(type)]);
      pem_.write(der_of(block, i).bytes());
      pem_.end_block();
    }
  }

  void finish() override { pem_.finish(); }

 private:
  [[nodiscard]] Buffer der_of(const Block& block, size_t index) const {
    const SchemeEntry& scheme = *description_.scheme;
    const Bytes record = block.record(index);
    if (description_.kind == Kind::kPublicKey) return public_key_der(scheme, record);
    if (description_.compact) return private_key_der(scheme, record, {});
    if (block.seeds.empty() || !description_.keeps_seeds()) return private_key_der(scheme, {}, record);
    const std::optional<KeygenSeed>& seed = block.seeds[index];
    if (!seed) return private_key_der(scheme, {}, record);
    // PEM gets the combined form that OpenSSL writes. DER gets the seed alone, which more libraries load.
    return private_key_der(scheme, *seed, description_.format == Format::kDer ? Bytes() : record);
  }

  Sink& sink_;
  PemWriter pem_;
  Description description_;
};

}  // namespace

void require_pkix_form(const Description& description) {
  const std::string_view format = name_of(description.format);
  if (!is_key(description.kind)) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("--format {} is for keys; other programs take ciphertexts in --format raw", format));
  }
  if (!has_object_identifier(*description.scheme)) {
    throw Error(
        ErrorKind::kUsage,
        fmt::format("--format {} is for ML-KEM and X-Wing; {} has no standard form, so use --format pem, "
                    "or raw for other programs",
                    format, description.scheme->name));
  }
  if (description.format == Format::kPkixExpanded && description.holds_seeds()) {
    throw Error(ErrorKind::kUsage,
                fmt::format("an {} secret key is its seed, and is never written expanded; use --format pkix",
                            description.scheme->name));
  }
}

std::unique_ptr<RecordReader> read_pkix(Input& input, std::unique_ptr<PemReader> pem,
                                        const Expected& expected) {
  return std::make_unique<PkixReader>(input, std::move(pem), expected);
}

std::unique_ptr<RecordWriter> write_pkix(Sink& sink, const Description& description) {
  return std::make_unique<PkixWriter>(sink, description);
}

}  // namespace ctrugpu::files

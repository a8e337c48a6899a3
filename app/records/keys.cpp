#include "app/records/keys.hpp"

#include <fmt/format.h>

#include "app/records/crc32c.hpp"
#include "base/constant_time.hpp"
#include "base/thread_pool.hpp"
#include "engine/key_work.hpp"
#include "portable/sponge.hpp"
#include "scheme/hybrid.hpp"

namespace ctrugpu::files {
namespace {

std::vector<Fingerprint> fingerprints_of(const Block& public_keys) {
  std::vector<Fingerprint> fingerprints(public_keys.frames());
  const size_t size = public_keys.record_bytes;
  in_parallel(fingerprints.size(), [&](size_t frame) {
    fingerprints[frame] =
        fingerprint_of({public_keys.frame(frame).data(), size, size}, public_keys.frame_count(frame));
  });
  return fingerprints;
}

struct KeyPairs {
  Block public_keys;
  Block secret_keys;
};

KeyPairs key_pairs_of(const Block& seeds, Dispatcher& dispatcher) {
  const SchemeEntry& scheme = dispatcher.scheme();
  KeyPairs pairs = {seeds.alike(scheme.public_key_bytes), seeds.alike(scheme.secret_key_bytes)};
  dispatcher.run(
      {seeds.count, Keygen{seeds.column(), pairs.public_keys.column(), pairs.secret_keys.column()}});
  return pairs;
}

// Any bytes of the right size are a seed, so nothing else would notice --compact on a file of expanded keys.
void refuse_expanded_keys(const Block& seeds, const Source& file, Dispatcher& dispatcher) {
  const SchemeEntry& scheme = dispatcher.scheme();
  if (seeds.records().size() < scheme.secret_key_bytes) return;
  const bool valid = scheme.key_tools->secret_key_is_valid(seeds.storage.data());
  wipe_stack();
  u8 status = 0;
  const Column<u8> key = {seeds.storage.data(), scheme.secret_key_bytes, scheme.secret_key_bytes};
  if (!valid || run(dispatcher, CheckKeys{1, {}, key, rows_in(&status, 1)})) return;
  throw file.bad_input(
      "expected seeds, as --compact or --input-format says, found an expanded key, from which no seed can be "
      "recovered");
}

// An X-Wing public key is as long as 38 secret keys, and the expanded keys of other programs are whole
// numbers of them too. Both start with 768 of ML-KEM's 12-bit coefficients, and random bytes have that many
// in range less than once in 2^229 files.
void refuse_other_x_wing_keys(const Block& seeds, const Source& file) {
  constexpr size_t kVectorBytes = XWing::MlKem::kVectorBytes;
  const Bytes bytes = seeds.records();
  if (bytes.size() < kVectorBytes) return;
  u32 out_of_range = 0;
  for (size_t i = 0; i < kVectorBytes; i += 3) {
    const i32 pair = bytes[i] | bytes[i + 1] << 8 | bytes[i + 2] << 16;
    out_of_range |= mask_if_negative((ml_kem::kQ - 1 - (pair & 0xfff)) | (ml_kem::kQ - 1 - (pair >> 12)));
  }
  if (declassify(out_of_range) != 0) return;  // It is the same for all random seeds.
  throw file.bad_input(
      fmt::format("expected x-wing secret keys, which are {} random bytes each, found what looks like a "
                  "public or expanded key",
                  seeds.record_bytes));
}

// So many seeds can be as long as a whole number of keys.
std::string_view advice_if_seeds(const Description& description) {
  return may_hide_damage(description) && !is_pkix(description.format) ? kSeedAdvice : "";
}

void check_validity(const Block& keys, const Description& description, const Source& file, size_t threads) {
  const portable::KeyTools& tools = *description.scheme->key_tools;
  const auto is_valid =
      description.kind == Kind::kPublicKey ? tools.public_key_is_valid : tools.secret_key_is_valid;
  in_parallel(
      keys.frames(),
      [&](size_t frame) {
        size_t index = frame * kFrameRecords;
        const size_t end = index + keys.frame_count(frame);
        while (index < end && is_valid(keys.record(index).data())) index++;
        wipe_stack();
        if (index < end) throw invalid_key(keys.first + index, description, file);
      },
      threads);
}

}  // namespace

Fingerprint fingerprint_of(const Column<const u8>& public_keys, size_t count) {
  std::vector<u32> checksums;
  checksums.reserve(count);
  for (size_t i = 1; i < count; i++) checksums.push_back(crc32c({public_keys[i], public_keys.size}));
  const Bytes further(reinterpret_cast<const u8*>(checksums.data()), checksums.size() * sizeof(u32));
  Fingerprint fingerprint;
  portable::hash(kShake128, {Bytes(public_keys[0], public_keys.size), further}, fingerprint);
  return fingerprint;
}

void add_fingerprints(Block& keys, const Description& description, Dispatcher& dispatcher) {
  if (!keys.fingerprints.empty()) return;
  keys.fingerprints = description.kind == Kind::kPublicKey
                          ? fingerprints_of(keys)
                          : fingerprints_of(public_keys_of(keys, description, dispatcher));
}

bool may_hide_damage(const Description& description) {
  return description.kind == Kind::kSecretKey && !is_container(description.format);
}

std::optional<Block> check_keys(Block& keys, const Description& description, const Source& file,
                                Dispatcher& dispatcher) {
  if (description.holds_seeds()) {
    if (keys.first != 0 || !may_hide_damage(description)) return std::nullopt;
    if (description.scheme->secret_key_is_seed()) {
      refuse_other_x_wing_keys(keys, file);
    } else {
      refuse_expanded_keys(keys, file, dispatcher);
    }
    return std::nullopt;
  }
  // A key that came with its seed has been compared with what that gives.
  const bool seeded =
      !keys.seeds.empty() && std::ranges::all_of(keys.seeds, &std::optional<KeygenSeed>::has_value);
  if (!may_hide_damage(description) || seeded || keys.count == 0) {
    check_validity(keys, description, file, dispatcher.cpu_threads());
    return std::nullopt;
  }
  Block public_keys = keys.alike(description.scheme->public_key_bytes);
  try {
    run(dispatcher, DerivePublicKeys{keys.count, keys.column(), public_keys.column()});
  } catch (const InvalidKey& error) {
    const bool valid = description.scheme->key_tools->secret_key_is_valid(keys.record(error.index()).data());
    wipe_stack();
    if (!valid) throw invalid_key(keys.first + error.index(), description, file);
    throw file.bad_input(fmt::format(
        "record {}: damaged: expected a valid {} secret key, found one that does not fit its public half{}",
        keys.first + error.index() + 1, description.scheme->name, advice_if_seeds(description)));
  }
  keys.fingerprints = public_keys.fingerprints = fingerprints_of(public_keys);
  return public_keys;
}

Error invalid_key(u64 index, const Description& description, const Source& file) {
  return file.bad_input(
      fmt::format("record {}: expected a valid {} {}, found one that fails the scheme's checks{}", index + 1,
                  description.scheme->name, noun_of(description.kind), advice_if_seeds(description)));
}

Block public_keys_of(const Block& valid_secret_keys, const Description& description, Dispatcher& dispatcher) {
  if (description.holds_seeds()) return key_pairs_of(valid_secret_keys, dispatcher).public_keys;
  Block public_keys = valid_secret_keys.alike(description.scheme->public_key_bytes);
  in_parallel(
      public_keys.frames(),
      [&](size_t frame) {
        for (size_t i = frame * kFrameRecords; i < frame * kFrameRecords + public_keys.frame_count(frame);
             i++)
          description.scheme->key_tools->public_key_of(valid_secret_keys.record(i).data(),
                                                       public_keys.record(i).data());
        wipe_stack();
      },
      dispatcher.cpu_threads());
  return public_keys;
}

Block expanded(const Block& compact_keys, Dispatcher& dispatcher) {
  KeyPairs pairs = key_pairs_of(compact_keys, dispatcher);
  pairs.secret_keys.fingerprints = fingerprints_of(pairs.public_keys);
  return std::move(pairs.secret_keys);
}

}  // namespace ctrugpu::files

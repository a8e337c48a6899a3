#include "app/records/records.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"

namespace ctrugpu::files {
namespace {

constexpr std::array<std::string_view, 6> kKindNames = {"public-key",    "secret-key", "ciphertext",
                                                        "shared-secret", "seed",       "seed"};
constexpr size_t kKindsInContainers = 3;
constexpr std::array<std::string_view, 9> kFormatNames = {"ctru", "pem",       "hex",           "raw", "csv",
                                                          "pkix", "pkix-seed", "pkix-expanded", "der"};

size_t index_among(std::span<const std::string_view> names, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(names, lower_case(name));
  if (found != names.end()) return found - names.begin();
  throw Error(ErrorKind::kUsage,
              fmt::format("unknown {} '{}'; choose from {}", what, name, fmt::join(names, ", ")));
}

}  // namespace

std::string_view name_of(Kind kind) {
  return kKindNames[static_cast<size_t>(kind) - 1];
}

std::string_view name_of(Format format) {
  return kFormatNames[static_cast<size_t>(format)];
}

Kind parse_kind(std::string_view name) {
  return static_cast<Kind>(1 + index_among(std::span(kKindNames).first(kKindsInContainers), name, "kind"));
}

Format parse_format(std::string_view name) {
  return static_cast<Format>(index_among(kFormatNames, name, "format"));
}

std::string noun_of(Kind kind) {
  std::string noun(name_of(kind));
  std::ranges::replace(noun, '-', ' ');
  return noun;
}

size_t Description::record_bytes() const {
  if (compact) return scheme->key_seed_bytes;
  const std::array sizes = {scheme->public_key_bytes,    scheme->secret_key_bytes, scheme->ciphertext_bytes,
                            scheme->shared_secret_bytes, scheme->key_seed_bytes,   scheme->encaps_seed_bytes};
  return sizes[static_cast<size_t>(kind) - 1];
}

std::string Description::noun() const {
  return (compact ? "compact " : "") + noun_of(kind);
}

std::string Block::frame_name(size_t index) const {
  const u64 before = first + index * kFrameRecords;
  if (frame_count(index) == 1) return fmt::format("record {}", before + 1);
  return fmt::format("records {} to {}", before + 1, before + frame_count(index));
}

void Block::reset(size_t bytes_each, size_t capacity, u64 first_record) {
  if (storage.size() < bytes_each * capacity) storage = Buffer(bytes_each * capacity);
  record_bytes = bytes_each;
  count = 0;
  first = first_record;
  fingerprints.clear();
  seeds.clear();
  ids.clear();
  checksums.clear();
  checks_left = nullptr;
}

Block Block::alike(size_t bytes_each) const {
  Block other;
  other.reset(bytes_each, count, first);
  other.count = count;
  other.ids = ids;
  return other;
}

void Block::number_after(u64 before) {
  while (ids.size() < count) ids.push_back(std::to_string(before + ids.size() + 1));
}

void Block::keep_seeds(const Block& from) {
  seeds.resize(count);
  for (size_t i = 0; i < count; i++) std::ranges::copy(from.record(i), seeds[i].emplace().begin());
}

void Block::finish_checks() {
  if (checks_left) std::exchange(checks_left, nullptr)(*this);
}

}  // namespace ctrugpu::files

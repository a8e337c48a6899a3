#include "app/age/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "app/age/bech32.hpp"
#include "app/age/x25519.hpp"
#include "app/text/encoding.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "base/random.hpp"
#include "engine/choice.hpp"
#include "portable/sponge.hpp"
#include "scheme/hybrid_halves.hpp"

namespace ctrugpu::age {
namespace {

// Suite n is entry n - 1. The numbers are part of every key, so the list only grows.
constexpr std::array<std::string_view, 7> kNumberedSchemes = {
    "ctru-prime-653", "ctru-prime-761",    "ctru-prime-1277",  "ctru-768",
    "cntr-768",       "ntru-hps-2048-509", "ntru-hps-2048-677"};

// Indexed by Family.
using Prefixes = std::array<std::string_view, 3>;
constexpr Prefixes kRecipientPrefixes = {"age", "age1pq", "age1ctru"};
constexpr Prefixes kIdentityPrefixes = {"AGE-SECRET-KEY-", "AGE-SECRET-KEY-PQ-", "AGE-PLUGIN-CTRU-"};

constexpr std::string_view kWhyNotClassical =
    "a quantum computer could open the file through it, whatever its other recipients are; make a hybrid key "
    "with 'ctrugpu keygen --age'";

Error bad_key(const std::string& problem) {
  return {ErrorKind::kBadInput, problem};
}

WipedBytes key_text(const Prefixes& prefixes, const Suite& suite, Bytes key) {
  const Bytes number(&suite.number, suite.family == Family::kNtru ? 1 : 0);
  return encode_bech32(prefixes[static_cast<size_t>(suite.family)], joined({number, key}));
}

struct DecodedKey {
  const Suite* suite;
  WipedBytes bytes;  // without the suite's number
};

// Bech32's digits do not include "1", so the last "1" is the separator.
DecodedKey decode_key(const Prefixes& prefixes, std::string_view text, std::string_view what) {
  const auto* prefix = std::ranges::find_if(prefixes, [&](std::string_view each) {
    return text.rfind('1') == each.size() && has_bech32_prefix(text, each);
  });
  if (prefix == prefixes.end()) {
    throw bad_key(
        fmt::format("expected the {} to start with {}1 or {}1, found another plugin's or a damaged one", what,
                    prefixes[2], prefixes[1]));
  }
  std::optional<WipedBytes> bytes = decode_bech32(*prefix, text);
  if (!bytes || bytes->empty()) {
    throw bad_key(fmt::format(
        "the {} is damaged or cut short: it is not valid Bech32; copy it again, whole and on one line",
        what));
  }
  const auto family = static_cast<Family>(prefix - prefixes.begin());
  u8 number = 0;
  if (family == Family::kNtru) {
    number = bytes->front();
    bytes->erase(bytes->begin());
  }
  for (const Suite& suite : all_suites()) {
    if (suite.family == family && suite.number == number) return {&suite, std::move(*bytes)};
  }
  throw bad_key(fmt::format("expected a suite from 1 to {} in the {}, found {}; a later ctrugpu may know it",
                            kNumberedSchemes.size(), what, number));
}

void require_size(const DecodedKey& key, size_t size, std::string_view what) {
  if (key.bytes.size() == size) return;
  throw bad_key(
      fmt::format("expected {} bytes in a {} {}, found {}", size, key.suite->name(), what, key.bytes.size()));
}

Key last_key_of(Bytes bytes) {
  Key key;
  std::ranges::copy(bytes.last(kKeyBytes), key.begin());
  return key;
}

std::string_view lattice_half_of(const Suite& hybrid) {
  return hybrid.family == Family::kXWing ? XWing::MlKem::kScheme.name : hybrid.kem->name;
}

}  // namespace

std::string Suite::name() const {
  return kem == nullptr ? "x25519" : fmt::format("{}+x25519", lattice_half_of(*this));
}

void Suite::run(const Request& request, const Compute& compute) const {
  Engine(*kem, choose_backend(compute.backend, *kem), {.threads = 1}).run(request);
}

std::span<const Suite> all_suites() {
  static const std::vector<Suite> kSuites = [] {
    std::vector<Suite> suites = {{Family::kClassical, nullptr, "X25519", 0},
                                 {Family::kXWing, &find_scheme("x-wing"), "mlkem768x25519", 0}};
    u8 number = 0;
    for (const std::string_view name : kNumberedSchemes) {
      suites.push_back(
          {Family::kNtru, &find_scheme(name), fmt::format("ctrugpu/v1/{}+x25519", name), ++number});
    }
    return suites;
  }();
  return kSuites;
}

const Suite& suite_of(const SchemeEntry& scheme) {
  std::string known;
  for (const Suite& suite : all_suites()) {
    if (suite.kem == nullptr) continue;
    if (suite.kem == &scheme || lattice_half_of(suite) == scheme.name) return suite;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", suite.kem->name);
  }
  throw Error(ErrorKind::kUsage,
              fmt::format("{} has no age recipient type; choose from {}", scheme.name, known));
}

std::string Recipient::text() const {
  return std::string(text_of(key_text(kRecipientPrefixes, *suite, key)));
}

void Identity::expand_alike(std::span<Identity* const> identities, const Compute& compute) {
  const Suite& suite = *identities.front()->recipient_.suite;
  WipedBytes kem_seeds;
  WipedBytes scalars;
  for (Identity* identity : identities) {
    // X-Wing's secret key and X25519's are the seed itself.
    WipedBytes seeds = joined({identity->seed_});
    if (suite.family == Family::kNtru) {
      seeds.resize(suite.kem->key_seed_bytes + kKeyBytes);
      portable::hash(kShake256, {identity->seed_, bytes_of(suite.label)}, seeds);
    }
    if (suite.kem != nullptr) append(kem_seeds, {Bytes(seeds).first(suite.kem->key_seed_bytes)});
    if (!suite.adds_x25519()) continue;
    identity->scalar_ = last_key_of(seeds);
    append(scalars, {identity->scalar_});
  }
  if (const SchemeEntry* kem = suite.kem) {
    WipedBytes public_keys(identities.size() * kem->public_key_bytes);
    WipedBytes secret_keys(identities.size() * kem->secret_key_bytes);
    const Batch batch = keygen_batch(*kem, Seeds::given(kem_seeds), public_keys, secret_keys);
    suite.run(batch, compute);
    for (size_t i = 0; i < identities.size(); i++) {
      identities[i]->recipient_.key = joined({{batch.outputs[i], batch.outputs.size}});
      identities[i]->kem_key_ = joined({{batch.secrets[i], batch.secrets.size}});
    }
  }
  if (!suite.adds_x25519()) return;
  const WipedBytes points = x25519(scalars, kBasePoint, compute.backend);
  for (size_t i = 0; i < identities.size(); i++) append(identities[i]->recipient_.key, {key_at(points, i)});
}

std::vector<Identity> Identity::expand(std::span<const IdentitySeed> seeds, const Compute& compute) {
  std::vector<Identity> identities(seeds.size());
  std::map<const Suite*, std::vector<Identity*>> by_suite;
  for (size_t i = 0; i < seeds.size(); i++) {
    identities[i].seed_ = seeds[i].seed;
    identities[i].recipient_.suite = seeds[i].suite;
    by_suite[seeds[i].suite].push_back(&identities[i]);
  }
  for (const auto& entry : by_suite) {
    const std::span<Identity* const> alike = entry.second;
    in_parallel(
        ceil_div(alike.size(), kRecordsAtOnce),
        [&](size_t slice) { expand_alike(slice_of(alike, slice), compute); }, compute.threads);
  }
  return identities;
}

std::vector<Identity> Identity::generate(const Suite& suite, size_t count, const Compute& compute) {
  WipedBytes random(count * kKeyBytes);
  fill_random(random);
  std::vector<IdentitySeed> seeds;
  for (size_t i = 1; i <= count; i++)
    seeds.push_back({&suite, last_key_of(Bytes(random).first(i * kKeyBytes))});
  return expand(seeds, compute);
}

WipedBytes Identity::text() const {
  return key_text(kIdentityPrefixes, *recipient_.suite, seed_);
}

std::string expected_but_found(std::string_view what, std::optional<Kind> found, std::string_view otherwise) {
  if (found) return fmt::format("expected {}, found {}", what, kind_and_use(*found));
  return fmt::format(
      "expected {}, found {}; bare KEM keys and ciphertexts are for 'ctrugpu encaps' and 'ctrugpu decaps', "
      "and "
      "'ctrugpu keygen --age' makes keys for files",
      what, otherwise);
}

Recipient parse_recipient(std::string_view text) {
  if (text.starts_with("ssh-") || text.starts_with("ecdsa-")) {
    throw bad_key(fmt::format("an SSH key is classical: {}", kWhyNotClassical));
  }
  if (const auto kind = kind_of(text); kind != Kind::kRecipient) {
    throw bad_key(expected_but_found("a recipient", kind));
  }
  const DecodedKey key = decode_key(kRecipientPrefixes, text, "recipient");
  require_size(key, key.suite->recipient_bytes(), "recipient");
  Recipient recipient = {key.suite, key.bytes};
  if (hybrid::has_low_order(recipient.point().data()))
    throw bad_key("the recipient's X25519 key is a point of low order");
  if (const SchemeEntry* kem = key.suite->kem;
      kem != nullptr && !kem->key_tools->public_key_is_valid(recipient.key.data())) {
    throw bad_key(fmt::format("the recipient's {} key is not valid", lattice_half_of(*key.suite)));
  }
  return recipient;
}

IdentitySeed parse_identity(std::string_view text) {
  if (const auto kind = kind_of(text); kind != Kind::kIdentity) {
    throw bad_key(expected_but_found("an identity", kind));
  }
  const DecodedKey key = decode_key(kIdentityPrefixes, text, "identity");
  require_size(key, kKeyBytes, "identity");
  return {key.suite, last_key_of(key.bytes)};
}

std::optional<std::string> other_plugin_of(std::string_view text) {
  constexpr std::string_view kStart = "age-plugin-";
  constexpr size_t kMaxNameLength = 64;
  // Only a valid checksum shows where the secret part begins, so nothing is copied before that is checked.
  const std::string_view prefix = text.substr(0, text.rfind('1'));
  if (prefix.size() <= kStart.size() || lower_case(prefix.substr(0, kStart.size())) != kStart ||
      has_bech32_prefix(text, kIdentityPrefixes.back()) || !decode_bech32(prefix, text))
    return std::nullopt;
  return lower_case(prefix.substr(0, std::min(prefix.size() - 1, kMaxNameLength)));
}

void require_post_quantum(const Recipient& recipient) {
  if (recipient.suite->family != Family::kClassical) return;
  throw bad_key(fmt::format("an X25519 recipient is classical: {}", kWhyNotClassical));
}

}  // namespace ctrugpu::age

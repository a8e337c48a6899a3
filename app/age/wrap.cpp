#include "app/age/wrap.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "app/age/x25519.hpp"
#include "app/hpke/hpke.hpp"
#include "app/text/encoding.hpp"
#include "base/random.hpp"
#include "base/thread_pool.hpp"
#include "portable/sponge.hpp"
#include "scheme/hybrid_halves.hpp"

namespace ctrugpu::age {
namespace {

// What both sides know of one stanza.
struct Exchange {
  const Recipient& recipient;
  Bytes encapsulation;
  Bytes kem_secret;     // empty if the suite has no KEM
  Bytes x25519_secret;  // empty unless the suite adds X25519
};

struct WrappingKey {
  Key key;
  Secret<Aead::Nonce> nonce;
};

WrappingKey hpke_schedule(Bytes shared_secret) {
  hpke::Cipher cipher(hpke::kXWingKemId, hpke::Aead::kChaCha20Poly1305,
                      bytes_of("age-encryption.org/mlkem768x25519"));
  const hpke::Cipher::Keys keys = cipher.key_schedule(shared_secret);
  WrappingKey wrapping = {keys.key, {}};
  std::copy_n(keys.nonce.begin(), wrapping.nonce.size(), wrapping.nonce.begin());
  return wrapping;
}

WrappingKey wrapping_key(const Exchange& exchange) {
  const Recipient& to = exchange.recipient;
  if (to.suite->family == Family::kClassical) {
    return {hkdf(exchange.x25519_secret, joined({exchange.encapsulation, to.key}),
                 bytes_of("age-encryption.org/v1/X25519")),
            {}};
  }
  if (to.suite->family == Family::kXWing) return hpke_schedule(exchange.kem_secret);
  // X-Wing omits the KEM's ciphertext and key, which is safe only by a property of ML-KEM. This hash has
  // both.
  const Bytes label = bytes_of(to.suite->label);
  Key secret;
  portable::hash(kSha3_256,
                 {exchange.kem_secret, exchange.x25519_secret, exchange.encapsulation, to.key, label},
                 secret);
  return {hkdf(secret, {}, label), {}};
}

constexpr std::string_view kLowOrder = "the X25519 point has low order, so its secret would be all zeros";

Stanza stanza_for(const Suite& suite, Bytes encapsulation, Bytes sealed) {
  return Stanza(suite.label + " " + to_base64(encapsulation, Padding::kWithout), sealed);
}

// One stanza to make.
struct Order {
  const FileKey* key;
  const Recipient* recipient;
  Stanza* stanza;
};

void wrap_alike(const Suite& suite, std::span<const Order> orders, const Compute& compute) {
  WipedBytes public_keys;
  WipedBytes points;
  for (const Order& order : orders) {
    append(public_keys, {Bytes(order.recipient->key).first(suite.kem->public_key_bytes)});
    append(points, {order.recipient->point()});
  }
  WipedBytes ciphertexts(orders.size() * suite.kem->ciphertext_bytes);
  WipedBytes kem_secrets(orders.size() * kKeyBytes);
  const MasterSeed seed;
  const Batch batch = encaps_batch(*suite.kem, public_keys, seed, ciphertexts, kem_secrets);
  suite.run(batch, compute);
  WipedBytes shares;
  WipedBytes x25519_secrets;
  if (suite.adds_x25519()) {
    WipedBytes scalars(orders.size() * kKeyBytes);
    fill_random(scalars);
    shares = x25519(scalars, kBasePoint, compute.backend);
    x25519_secrets = x25519(scalars, points, compute.backend);
  }
  for (size_t i = 0; i < orders.size(); i++) {
    const WipedBytes encapsulation = joined({{batch.outputs[i], batch.outputs.size}, key_at(shares, i)});
    const WrappingKey wrapping = wrapping_key(
        {*orders[i].recipient, encapsulation, key_at(kem_secrets, i), key_at(x25519_secrets, i)});
    std::array<u8, kSealedKeyBytes> sealed{};
    Aead(wrapping.key).seal(wrapping.nonce, *orders[i].key, sealed.data());
    *orders[i].stanza = stanza_for(suite, encapsulation, sealed);
  }
}

struct Candidate {
  Search* search;
  const WrappedKey* wrapped;

  [[nodiscard]] bool still_matters() const { return wrapped->stanza < search->stanza; }
};

// The mutex guards the searches. Which stanza opens is public: it decides the command's outcome.
void try_identity(const Identity& identity, std::span<const Candidate> all, std::mutex& mutex,
                  const Compute& compute) {
  std::vector<Candidate> candidates;
  {
    const std::scoped_lock lock(mutex);
    std::ranges::copy_if(all, std::back_inserter(candidates), &Candidate::still_matters);
  }
  if (candidates.empty()) return;
  const Suite& suite = *identity.recipient().suite;
  std::vector<u8> ciphertexts;
  std::vector<u8> shares;
  for (const Candidate& each : candidates) {
    const WipedBytes& sent = each.wrapped->encapsulation;
    if (suite.kem != nullptr)
      ciphertexts.insert(ciphertexts.end(), sent.data(), sent.data() + suite.kem->ciphertext_bytes);
    shares.insert(shares.end(), sent.end() - kKeyBytes, sent.end());
  }
  WipedBytes kem_secrets;
  if (suite.kem != nullptr) {
    kem_secrets.resize(candidates.size() * kKeyBytes);
    Request request = decaps_batch(*suite.kem, identity.kem_key(), ciphertexts, kem_secrets);
    // With statuses, a share of low order fails only its own stanza, which the loop below reports.
    std::vector<u8> statuses(candidates.size());
    request.statuses = rows_in(statuses.data(), 1);
    suite.run(request, compute);
  }
  const WipedBytes x25519_secrets =
      suite.adds_x25519() ? x25519(identity.scalar(), shares, compute.backend) : WipedBytes();
  const Search* settled = nullptr;
  for (size_t i = 0; i < candidates.size(); i++) {
    const auto [search, wrapped] = candidates[i];
    if (search == settled) continue;
    std::optional<FileKey> key;
    if (!hybrid::has_low_order(key_at(shares, i).data())) {
      const WrappingKey wrapping = wrapping_key(
          {identity.recipient(), wrapped->encapsulation, key_at(kem_secrets, i), key_at(x25519_secrets, i)});
      if (!Aead(wrapping.key).open(wrapping.nonce, wrapped->sealed, key.emplace().data())) continue;
    }
    settled = search;
    const std::scoped_lock lock(mutex);
    if (!candidates[i].still_matters()) continue;
    search->stanza = wrapped->stanza;
    search->key = key;
    search->problem = key ? "" : kLowOrder;
  }
}

}  // namespace

void require_room_for_recipients(size_t count) {
  if (count != 0 && count <= kMaxStanzas) return;
  throw Error(ErrorKind::kUsage, fmt::format("expected 1 to {} recipients, found {}", kMaxStanzas,
                                             count == 0 ? "none" : "more, which age could not read"));
}

size_t stanza_bytes(const Suite& suite) {
  return stanza_for(suite, WipedBytes(suite.encapsulation_bytes()), WipedBytes(kSealedKeyBytes))
      .text()
      .size();
}

std::vector<std::vector<Stanza>> wrap(std::span<const FileKey> keys, std::span<const Recipient> recipients,
                                      const Compute& compute) {
  std::vector stanzas(keys.size(), std::vector(recipients.size(), Stanza("")));
  std::map<const Suite*, std::vector<Order>> by_suite;
  for (size_t to = 0; to < recipients.size(); to++) {
    require_post_quantum(recipients[to]);
    for (size_t file = 0; file < keys.size(); file++)
      by_suite[recipients[to].suite].push_back({&keys[file], &recipients[to], &stanzas[file][to]});
  }
  for (const auto& entry : by_suite) {
    const std::span<const Order> orders = entry.second;
    in_parallel(
        ceil_div(orders.size(), kRecordsAtOnce),
        [&](size_t slice) { wrap_alike(*entry.first, slice_of(orders, slice), compute); }, compute.threads);
  }
  return stanzas;
}

const Suite* suite_of(const Stanza& stanza) {
  const std::string_view label = stanza.arguments().front();
  for (const Suite& suite : all_suites()) {
    if (suite.label == label) return &suite;
  }
  return nullptr;
}

Search::Search(std::span<const Stanza> stanzas, std::optional<Family> only) {
  for (size_t i = 0; i < stanzas.size() && problem.empty(); i++) {
    const Suite* suite = suite_of(stanzas[i]);
    if (suite == nullptr || suite->family != only.value_or(suite->family)) continue;
    wrapped.push_back({suite, i, WipedBytes(suite->encapsulation_bytes()), stanzas[i].body});
    try {
      stanzas[i].require_wrapped_key(2, wrapped.back().encapsulation);
    } catch (const Error& error) {
      stanza = i;
      problem = error.what();
    }
  }
}

void unwrap(std::span<Search> searches, std::span<const Identity> identities, const Compute& compute) {
  std::map<const Suite*, std::vector<const Identity*>> holders;
  for (const Identity& identity : identities) holders[identity.recipient().suite].push_back(&identity);
  std::map<const Suite*, std::vector<Candidate>> by_suite;
  for (Search& search : searches) {
    size_t trials = 0;
    for (const WrappedKey& wrapped : search.wrapped) {
      trials += holders[wrapped.suite].size();
      if (trials <= kMaxTrials || !search.problem.empty()) continue;
      search.stanza = wrapped.stanza;
      search.problem = fmt::format(
          "expected at most {} pairs of a stanza and an identity to try, found more; give fewer identities",
          kMaxTrials);
    }
    if (!search.problem.empty()) continue;
    for (const WrappedKey& wrapped : search.wrapped) by_suite[wrapped.suite].push_back({&search, &wrapped});
  }
  std::mutex mutex;
  for (const auto& entry : by_suite) {
    const std::span<const Candidate> candidates = entry.second;
    const std::vector<const Identity*>& alike = holders[entry.first];
    in_parallel(
        ceil_div(candidates.size(), kRecordsAtOnce) * alike.size(),
        [&](size_t i) {
          try_identity(*alike[i % alike.size()], slice_of(candidates, i / alike.size()), mutex, compute);
        },
        compute.threads);
  }
}

}  // namespace ctrugpu::age

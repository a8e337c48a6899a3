// Wraps file keys in stanzas for recipients, and unwraps them. Both directions run the KEM in parallel
// batches.
#pragma once

#include <optional>

#include "app/age/header.hpp"
#include "app/age/keys.hpp"

namespace ctrugpu::age {

// Throws a usage Error unless a header may have so many stanzas.
void require_room_for_recipients(size_t count);
// The length of one stanza as text.
size_t stanza_bytes(const Suite& suite);

// Gives each key a stanza for each recipient, all with fresh randomness. Refuses a classical recipient.
std::vector<std::vector<Stanza>> wrap(std::span<const FileKey> keys, std::span<const Recipient> recipients,
                                      const Compute& compute = {});

// Null for a stanza of any other type.
const Suite* suite_of(const Stanza& stanza);

// A stanza of a known suite, taken apart.
struct WrappedKey {
  const Suite* suite;
  size_t stanza;             // its index in the header
  WipedBytes encapsulation;  // the KEM's ciphertext, if there is a KEM, and the X25519 share
  WipedBytes sealed;
};

// The search for one file's key.
struct Search {
  // Checks every stanza before any is tried, so that a malformed header fails whichever key is given.
  // Stanzas of unknown suites, or of another family than `only`, are passed over.
  explicit Search(std::span<const Stanza> stanzas, std::optional<Family> only = std::nullopt);

  std::vector<WrappedKey> wrapped;
  // The index of the first stanza that opens, which sets `key`, or is malformed, which sets `problem`.
  size_t stanza = ~size_t{0};
  std::optional<FileKey> key;
  std::string problem;
};

// Each pair of a stanza and an identity of its suite costs an X25519, so one file may have only this many.
inline constexpr size_t kMaxTrials = kMaxStanzas * kMaxStanzas;

void unwrap(std::span<Search> searches, std::span<const Identity> identities, const Compute& compute = {});

}  // namespace ctrugpu::age

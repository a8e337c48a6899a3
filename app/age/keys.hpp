// Recipients and identities, and their text. docs/encryption.md specifies them.
#pragma once

#include <span>
#include <string>

#include "app/age/crypto.hpp"
#include "app/age/kind.hpp"
#include "app/age/wiped_bytes.hpp"
#include "base/thread_pool.hpp"
#include "engine/schemes.hpp"
#include "scheme/request.hpp"

namespace ctrugpu::age {

enum class Family : u8 {
  kClassical,  // age's X25519, which is only decrypted
  kXWing,      // age's hybrid of X25519 and ML-KEM-768
  kNtru,       // the plugin's hybrids
};

// Where the KEMs and X25519 run, which is always on the CPU.
struct Compute {
  std::string backend = "cpu";
  unsigned threads = usable_cores();
};

// One type of recipient.
struct Suite {
  Family family;
  const SchemeEntry* kem;  // null if classical
  std::string label;       // the first argument of its stanzas
  u8 number;               // the first byte of an NTRU-family key

  // "ctru-768+x25519", or "x25519".
  [[nodiscard]] std::string name() const;
  // X-Wing includes X25519. Every other suite appends an X25519 point to its KEM's key and ciphertext.
  [[nodiscard]] bool adds_x25519() const { return family != Family::kXWing; }
  [[nodiscard]] size_t recipient_bytes() const {
    return (kem == nullptr ? 0 : kem->public_key_bytes) + (adds_x25519() ? kKeyBytes : 0);
  }
  [[nodiscard]] size_t encapsulation_bytes() const {
    return (kem == nullptr ? 0 : kem->ciphertext_bytes) + (adds_x25519() ? kKeyBytes : 0);
  }
  // Runs the KEM on the calling thread.
  void run(const Request& request, const Compute& compute) const;
};

// The records in one batch of the KEM: enough to fill the widest vectors, and few enough to share among
// cores.
inline constexpr size_t kRecordsAtOnce = 64;

template <class T>
std::span<T> slice_of(std::span<T> all, size_t index) {
  const std::span<T> rest = all.subspan(index * kRecordsAtOnce);
  return rest.first(std::min(rest.size(), kRecordsAtOnce));
}

std::span<const Suite> all_suites();
// Throws a usage Error if the scheme has no suite. ML-KEM-768's is X-Wing, which adds X25519 to it.
const Suite& suite_of(const SchemeEntry& scheme);

struct Recipient {
  const Suite* suite;
  WipedBytes key;  // in every suite it ends with an X25519 point

  [[nodiscard]] Bytes point() const { return Bytes(key).last(kKeyBytes); }
  [[nodiscard]] std::string text() const;
};

// An identity as it is stored.
struct IdentitySeed {
  const Suite* suite;
  Key seed;
};

class Identity {
 public:
  // Enough for expand() to keep every core busy.
  static constexpr size_t kBatch = 1024;
  // Derives every key from the seeds.
  static std::vector<Identity> expand(std::span<const IdentitySeed> seeds, const Compute& compute = {});
  static std::vector<Identity> generate(const Suite& suite, size_t count, const Compute& compute);

  [[nodiscard]] WipedBytes text() const;
  [[nodiscard]] const Recipient& recipient() const { return recipient_; }
  [[nodiscard]] Bytes kem_key() const { return kem_key_; }
  [[nodiscard]] const Key& scalar() const { return scalar_; }

 private:
  static void expand_alike(std::span<Identity* const> identities, const Compute& compute);

  Key seed_;
  WipedBytes kem_key_;
  Key scalar_;  // X25519's, if the suite adds that
  Recipient recipient_ = {};
};

// "expected WHAT, found ...", with the command that takes what was found.
std::string expected_but_found(std::string_view what, std::optional<Kind> found,
                               std::string_view otherwise = "something else");

// Both throw bad input. The message never quotes the text, which may be secret.
Recipient parse_recipient(std::string_view text);
IdentitySeed parse_identity(std::string_view text);
// If the text is a well-formed identity of another plugin, gives the name of that plugin's program.
std::optional<std::string> other_plugin_of(std::string_view text);

// Throws bad input for a classical recipient.
void require_post_quantum(const Recipient& recipient);

}  // namespace ctrugpu::age

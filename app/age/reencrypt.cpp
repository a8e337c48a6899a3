#include "app/age/reencrypt.hpp"

#include <algorithm>

#include "app/text/lines.hpp"

namespace ctrugpu::age {
namespace {

// Gives `take` each identity that stands on a line of its own. The text may be anything, so other lines are
// skipped, and the search ends at one that cannot be read.
void find_identities(Input& text, const std::function<void(const IdentitySeed&)>& take) {
  const auto ignoring_bad_input = [](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
    }
  };
  ignoring_bad_input([&] {
    if (!is_text(text)) return;
    LineReader lines(text);
    while (const std::optional<std::string_view> line = lines.next()) {
      if (kind_of(*line) == Kind::kIdentity) ignoring_bad_input([&] { take(parse_identity(*line)); });
    }
  });
}

// Passes plaintext on, and notes whether there is an identity near its start.
class IdentityWatcher final : public Sink {
 public:
  explicit IdentityWatcher(Sink& next) : next_(next) {}

  void write_parts(std::span<const Bytes> parts) override {
    if (!parts.empty() && !std::exchange(started_, true)) {
      Input start("", parts.front().first(std::min(parts.front().size(), Input::kMaxLookAhead)));
      find_identities(start, [this](const IdentitySeed& /*seed*/) { saw_identity_ = true; });
    }
    next_.write_parts(parts);
  }
  void finish() override { next_.finish(); }

  [[nodiscard]] bool saw_identity() const { return saw_identity_; }

 private:
  Sink& next_;
  bool started_ = false;
  bool saw_identity_ = false;
};

bool holds_identity_of(const Audience& audience, Input& text) {
  bool found = false;
  std::vector<IdentitySeed> seeds;
  const auto compare = [&] {
    for (const Identity& identity : Identity::expand(std::exchange(seeds, {}), audience.compute()))
      found |= audience.includes(identity.recipient());
  };
  find_identities(text, [&](const IdentitySeed& seed) {
    seeds.push_back(seed);
    if (seeds.size() == Identity::kBatch) compare();
  });
  compare();
  return found;
}

}  // namespace

void reencrypt(EncryptedFile& file, const std::string& path, const Audience& audience, NewHeader header,
               bool armor, Sink& sink) {
  Encryptor encryptor(std::move(header), armor, sink);
  if (!audience.passphrase().empty()) return file.decrypt(encryptor);
  IdentityWatcher watcher(encryptor);
  file.decrypt(watcher);
  if (!watcher.saw_identity()) return;

  // Few files hold identities, so those that do are simply read a second time.
  Input input(path);
  EncryptedFile again(input);
  again.unlock_like(file);
  Input text(again.plaintext());
  if (!holds_identity_of(audience, text)) return;
  throw Error(ErrorKind::kUsage,
              path +
                  ": it holds the identity of one of the new recipients, which would be locked inside; "
                  "leave this file out, or use -p to change its passphrase");
}

}  // namespace ctrugpu::age

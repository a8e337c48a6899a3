// Files of recipients or of identities: one a line, with blank lines and # comments between.
#pragma once

#include <functional>

#include "app/age/keys.hpp"
#include "app/text/lines.hpp"

namespace ctrugpu::age {

// The most identities that are held in memory to try on files.
inline constexpr size_t kMaxIdentities = size_t{1} << 16;

// Calls `take` with each line that is no comment, and adds the line's number to any bad input that it throws.
// A file with no such line is an error. `what` is such as "a recipient".
void read_key_lines(Input& input, std::string_view what,
                    const std::function<void(std::string_view line, const LineReader&)>& take);

// Gives `take` the identities in order, a batch at a time. SSH keys and other plugins' identities are
// skipped, and the result has "SSH" or the plugin's name for each.
std::vector<std::string> read_identities(Input& input, const std::function<void(std::vector<Identity>)>& take,
                                         const Compute& compute = {});

// To be thrown if every identity was skipped.
Error only_other_plugins(std::string_view name, std::string_view plugin);

// Collects recipients as text, so that too long a list is refused before the slower work of parsing it.
class RecipientList {
 public:
  // Both throw a usage Error once there are more than a header holds. `place` is for messages.
  void add(std::string_view text, std::string place);
  void add(Input& file);
  // Refuses classical ones.
  [[nodiscard]] std::vector<Recipient> parse(unsigned threads) const;

 private:
  struct Entry {
    WipedBytes text;  // wiped, since it may be an identity given by mistake
    std::string place;
  };
  std::vector<Entry> entries_;
};

// One a line.
WipedBytes recipient_lines(std::span<const Identity> identities, size_t threads = usable_cores());
WipedBytes identity_lines(std::span<const Identity> identities);

}  // namespace ctrugpu::age

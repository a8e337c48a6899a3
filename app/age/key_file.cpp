#include "app/age/key_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "app/age/wrap.hpp"
#include "app/text/encoding.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::age {
namespace {

constexpr std::array<std::string_view, 3> kSshKeyBegins = {"-----BEGIN OPENSSH PRIVATE KEY-----",
                                                           "-----BEGIN RSA PRIVATE KEY-----",
                                                           "-----BEGIN EC PRIVATE KEY-----"};

}  // namespace

void read_key_lines(Input& input, std::string_view what,
                    const std::function<void(std::string_view line, const LineReader&)>& take) {
  if (kind_of(input) == Kind::kEncrypted) throw input.bad_input(expected_but_found(what, Kind::kEncrypted));
  if (!input.at_end() && !is_text(input))
    throw input.bad_input(expected_but_found(what, std::nullopt, "binary data or control characters"));
  LineReader lines(input);
  bool found = false;
  while (const std::optional<std::string_view> line = lines.next()) {
    if (line->starts_with('#')) continue;
    found = true;
    try {
      take(*line, lines);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
      throw lines.bad_line(error.what());
    }
  }
  if (!found) throw input.bad_input(fmt::format("expected {}, found none", what));
}

std::vector<std::string> read_identities(Input& input, const std::function<void(std::vector<Identity>)>& take,
                                         const Compute& compute) {
  std::vector<std::string> other_plugins;
  std::vector<IdentitySeed> seeds;
  bool in_ssh_key = false;
  read_key_lines(input, "an identity", [&](std::string_view line, const LineReader& /*lines*/) {
    if (in_ssh_key) {
      in_ssh_key = !line.starts_with("-----END ");
      return;
    }
    in_ssh_key = line.starts_with("-----BEGIN ") && std::ranges::count(kSshKeyBegins, line) != 0;
    if (std::optional<std::string> plugin = in_ssh_key ? "SSH" : other_plugin_of(line)) {
      if (other_plugins.size() == kMaxIdentities)
        throw Error(
            ErrorKind::kBadInput,
            fmt::format("expected at most {} identities of other plugins, found more", kMaxIdentities));
      return other_plugins.push_back(std::move(*plugin));
    }
    seeds.push_back(parse_identity(line));
    if (seeds.size() == Identity::kBatch) take(Identity::expand(std::exchange(seeds, {}), compute));
  });
  if (in_ssh_key) throw input.bad_input("truncated: expected the END line of an SSH key, found the end");
  if (!seeds.empty()) take(Identity::expand(seeds, compute));
  return other_plugins;
}

Error only_other_plugins(std::string_view name, std::string_view plugin) {
  return {
      ErrorKind::kBadInput,
      fmt::format(
          "{}: expected an identity, found only SSH keys or another plugin's; those for {} need age itself",
          name, plugin)};
}

void RecipientList::add(std::string_view text, std::string place) {
  require_room_for_recipients(entries_.size() + 1);
  entries_.push_back({joined({bytes_of(text)}), std::move(place)});
}

void RecipientList::add(Input& file) {
  read_key_lines(file, "a recipient", [&](std::string_view line, const LineReader& lines) {
    if (kind_of(line) != Kind::kRecipient) parse_recipient(line);  // throws now, before the count can
    add(line, fmt::format("{}: line {}", file.name(), lines.line_number()));
  });
}

std::vector<Recipient> RecipientList::parse(unsigned threads) const {
  std::vector<Recipient> recipients(entries_.size());
  in_parallel(
      entries_.size(),
      [&](size_t i) {
        const std::string_view text = text_of(entries_[i].text);
        try {
          require_post_quantum(recipients[i] = parse_recipient(text));
        } catch (const Error& error) {
          throw Error(error.kind(), fmt::format("{}: {}{}", entries_[i].place, error.what(),
                                                kind_of(text) ? "" : "; -R reads recipients from a file"));
        }
      },
      threads);
  return recipients;
}

WipedBytes recipient_lines(std::span<const Identity> identities, size_t threads) {
  std::vector<std::string> texts(identities.size());
  in_parallel(texts.size(), [&](size_t i) { texts[i] = identities[i].recipient().text(); }, threads);
  WipedBytes lines;
  for (const std::string& text : texts) append(lines, {bytes_of(text), bytes_of("\n")});
  return lines;
}

WipedBytes identity_lines(std::span<const Identity> identities) {
  WipedBytes lines;
  for (const Identity& identity : identities) append(lines, {identity.text(), bytes_of("\n")});
  return lines;
}

}  // namespace ctrugpu::age

#include "app/age/plugin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "app/age/wrap.hpp"
#include "app/text/encoding.hpp"

namespace ctrugpu::age {
namespace {

// Room for several headers of the largest size.
constexpr size_t kMaxInputBytes = 8 * kMaxHeaderBytes;
constexpr size_t kMaxCommands = 8 * kMaxStanzas;

Error protocol_breach(const std::string& problem) {
  return {ErrorKind::kBadInput, problem};
}

// The client speaks first, up to "done". Then the plugin does, and each of its commands gets a response.
class Conversation {
 public:
  Conversation(Source& from_client, Sink& to_client)
      : reader_(from_client, "command", kMaxInputBytes), sink_(to_client) {}

  std::vector<Stanza> listen() {
    std::vector<Stanza> commands;
    while (commands.size() <= kMaxCommands) {
      Stanza command = reader_.stanza(reader_.line());
      if (command.arguments().front() == "done") return commands;
      commands.push_back(std::move(command));
    }
    throw protocol_breach(fmt::format("expected at most {} commands, found more", kMaxCommands));
  }

  void send(const Stanza& command) { sink_.write(command.text()); }

  void tell(const Stanza& command) {
    send(command);
    if (reader_.stanza(reader_.line()).arguments().front() != "ok") {
      throw protocol_breach(fmt::format("the client did not accept {}", command.arguments().front()));
    }
  }

  // If the action throws, tells the client and gives false. `subject` is such as "identity 0".
  template <class Action>
  bool attempt(const std::string& subject, Action action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      tell(Stanza("error " + subject, bytes_of(error.what())));
      return false;
    }
  }

 private:
  StanzaReader reader_;
  Sink& sink_;
};

// The commands of one name, in order. Unknown commands are never looked up, and so are ignored.
std::vector<const Stanza*> commands_named(const std::vector<Stanza>& commands, std::string_view name) {
  std::vector<const Stanza*> named;
  for (const Stanza& command : commands) {
    if (command.arguments().front() == name) named.push_back(&command);
  }
  return named;
}

void require_ours(const Suite* suite) {
  if (suite->family == Family::kNtru) return;
  throw Error(ErrorKind::kBadInput,
              fmt::format("expected a key of this plugin, found one for {}", suite->name()));
}

// Passes the key of each "add-ROLE" command to `add`. Stops and gives false if one is refused.
template <class Add>
bool add_keys(Conversation& client, const std::vector<Stanza>& commands, const std::string& role, Add add) {
  size_t index = 0;
  for (const Stanza* command : commands_named(commands, "add-" + role)) {
    const std::vector<std::string_view> arguments = command->arguments();
    if (arguments.size() != 2) throw protocol_breach(fmt::format("expected one key after add-{}", role));
    if (!client.attempt(fmt::format("{} {}", role, index++), [&] { add(arguments[1]); })) return false;
  }
  return true;
}

// Gives none if any identity is refused.
std::optional<std::vector<Identity>> identities_in(Conversation& client,
                                                   const std::vector<Stanza>& commands) {
  std::vector<IdentitySeed> seeds;
  const auto add = [&](std::string_view text) {
    require_ours(seeds.emplace_back(parse_identity(text)).suite);
  };
  if (!add_keys(client, commands, "identity", add)) return std::nullopt;
  return Identity::expand(seeds);
}

void wrap_file_keys(Conversation& client, const std::vector<Stanza>& commands) {
  const size_t count =
      commands_named(commands, "add-recipient").size() + commands_named(commands, "add-identity").size();
  const std::vector<const Stanza*> requests = commands_named(commands, "wrap-file-key");
  if (count == 0 || count > kMaxStanzas || count * requests.size() > kMaxCommands) {
    throw protocol_breach(
        fmt::format("expected 1 to {} recipients and at most {} stanzas to make", kMaxStanzas, kMaxCommands));
  }
  std::vector<Recipient> recipients;
  const auto add = [&](std::string_view text) {
    require_ours(recipients.emplace_back(parse_recipient(text)).suite);
  };
  if (!add_keys(client, commands, "recipient", add)) return;
  const std::optional<std::vector<Identity>> identities = identities_in(client, commands);
  if (!identities) return;
  for (const Identity& identity : *identities) recipients.push_back(identity.recipient());

  std::vector<FileKey> keys;
  for (const Stanza* request : requests) {
    FileKey& key = keys.emplace_back();
    if (request->body.size() != key.size()) {
      throw protocol_breach(
          fmt::format("expected a file key of {} bytes, found {}", key.size(), request->body.size()));
    }
    std::ranges::copy(request->body, key.begin());
  }
  // Every stanza is made before any is sent, so that a failure sends none.
  const std::vector<std::vector<Stanza>> stanzas = wrap(keys, recipients);
  if (!commands_named(commands, "extension-labels").empty()) client.tell(Stanza("labels postquantum"));
  for (size_t file = 0; file < keys.size(); file++) {
    for (const Stanza& stanza : stanzas[file])
      client.tell(Stanza(fmt::format("recipient-stanza {} {}", file, text_of(stanza.line)), stanza.body));
  }
}

// Each file's header, by the file's index.
std::map<u32, std::vector<Stanza>> headers_in(const std::vector<Stanza>& commands) {
  std::map<u32, std::vector<Stanza>> headers;
  for (const Stanza* command : commands_named(commands, "recipient-stanza")) {
    const std::vector<std::string_view> arguments = command->arguments();
    if (arguments.size() < 3) throw protocol_breach("expected an index and a type after recipient-stanza");
    u32 file = 0;
    const char* const end = arguments[1].data() + arguments[1].size();
    const auto parsed = std::from_chars(arguments[1].data(), end, file);
    if (parsed.ec != std::errc{} || parsed.ptr != end)
      throw protocol_breach("expected a file's index, found other text");
    headers[file].emplace_back(text_of(command->line).substr(arguments[0].size() + arguments[1].size() + 2),
                               command->body);
  }
  return headers;
}

void unwrap_file_keys(Conversation& client, const std::vector<Stanza>& commands) {
  const std::optional<std::vector<Identity>> identities = identities_in(client, commands);
  if (!identities) return;
  for (const auto& [file, stanzas] : headers_in(commands)) {
    Search search(stanzas, Family::kNtru);
    unwrap({&search, 1}, *identities);
    if (!search.problem.empty())
      client.tell(Stanza(fmt::format("error stanza {} {}", file, search.stanza), bytes_of(search.problem)));
    if (search.key) client.tell(Stanza(fmt::format("file-key {}", file), *search.key));
  }
}

}  // namespace

void serve_plugin(std::string_view state_machine, Source& from_client, Sink& to_client) {
  if (state_machine != "recipient-v1" && state_machine != "identity-v1") {
    throw Error(ErrorKind::kUsage,
                fmt::format("--age-plugin: expected recipient-v1 or identity-v1, found '{}'", state_machine));
  }
  Conversation client(from_client, to_client);
  try {
    (state_machine == "recipient-v1" ? wrap_file_keys : unwrap_file_keys)(client, client.listen());
  } catch (const Error& error) {
    // No response is awaited, since the client's side may be what broke.
    client.send(Stanza("error internal", bytes_of(error.what())));
    throw;
  }
  client.send(Stanza("done"));
}

}  // namespace ctrugpu::age

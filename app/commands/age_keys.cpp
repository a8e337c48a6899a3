#include "app/commands/age_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "app/age/file.hpp"
#include "app/age/key_file.hpp"
#include "app/age/protected.hpp"
#include "app/age/wrap.hpp"
#include "app/commands/overwrite.hpp"
#include "app/commands/stream_flags.hpp"
#include "app/os/terminal.hpp"
#include "app/text/encoding.hpp"
#include "app/text/phrases.hpp"
#include "engine/choice.hpp"
#include "portable/sponge.hpp"

namespace ctrugpu::app {
namespace {

void refuse_given(std::initializer_list<std::pair<std::string_view, bool>> flags) {
  for (const auto& [name, given] : flags) {
    if (given) throw Error(ErrorKind::kUsage, fmt::format("{} does not apply to age's files", name));
  }
}

// The types of a file's keys or stanzas.
class TypeCensus {
 public:
  void add(const age::Suite& suite) {
    note(suite.name());
    classical_ |= suite.family == age::Family::kClassical;
  }

  void add(const age::Recipient& recipient) {
    add(*recipient.suite);
    if (!recipients_) recipients_.emplace(kSha3_256);
    recipients_->absorb(bytes_of(recipient.text() + "\n"));
  }

  void add_unknown(const std::string& type) {
    note(type);
    unknown_ = true;
  }

  void add(const age::Stanza& stanza) {
    constexpr size_t kLongestType = 64;
    if (const age::Suite* suite = age::suite_of(stanza)) return add(*suite);
    const std::string_view type = stanza.arguments().front();
    note(std::string(type.substr(0, kLongestType)));
    (type.starts_with("ssh-") ? classical_ : unknown_) = true;
  }

  [[nodiscard]] nlohmann::ordered_json facts(std::string_view format, std::string_view kind) {
    nlohmann::ordered_json facts = {{"format", format},        {"kind", kind},
                                    {"types", types_},         {"count", count_},
                                    {"post_quantum", nullptr}, {"fingerprint", nullptr}};
    if (classical_ || !unknown_) facts["post_quantum"] = !classical_;
    if (!recipients_) return facts;
    files::Fingerprint fingerprint{};
    recipients_->squeeze(fingerprint);
    facts["fingerprint"] = to_hex(fingerprint);
    return facts;
  }

 private:
  void note(const std::string& type) {
    count_++;
    if (seen_.insert(type).second) types_.push_back(type);
  }

  std::vector<std::string> types_;
  std::set<std::string> seen_;
  std::optional<portable::Sponge> recipients_;  // of their lines, as pubkey writes them
  size_t count_ = 0;
  bool classical_ = false;
  bool unknown_ = false;
};

}  // namespace

void generate_age_identities(const KemFlags& flags) {
  refuse_given({{"--seeds", flags.job.inputs.has_value()},
                {"--input-format", flags.input_format.has_value()},
                {"--format", flags.format.has_value()},
                {"--ids", flags.job.ids.has_value()},
                {"--compact", flags.compact}});
  const age::Compute compute = age_compute(flags.engine);
  const u64 count = count_within("--count", flags.job.count.value_or(1), files::kMaxRecords);
  const age::Suite& suite = age::suite_of(find_scheme(flags.scheme.value_or(std::string(kDefaultScheme))));
  OutputSet outputs(
      {{*flags.job.outputs},
       {.path = flags.job.secrets, .secret = true, .contents = OutputRequest::Contents::kSecretKey}},
      flags.with_passphrase_file({}), overwrite_if(flags.force));
  age::Passphrase passphrase(flags.passphrase_file);
  const std::unique_ptr<Sink> layer =
      flags.has_passphrase() ? age::protect(outputs[1], passphrase, true) : nullptr;
  Sink& secrets = layer ? *layer : outputs[1];
  const ProgressReport progress = show_progress("keygen");
  for (u64 done = 0; done < count; progress(done, count)) {
    const std::vector<age::Identity> batch =
        age::Identity::generate(suite, std::min<u64>(count - done, age::Identity::kBatch), compute);
    done += batch.size();
    outputs[0].write(age::recipient_lines(batch, compute.threads));
    if (done == count) outputs[0].finish();  // a reader of two FIFOs may wait for the first to end
    // Many have no comment, so that line n of one file belongs to line n of the other.
    if (count == 1) secrets.write(bytes_of(fmt::format("# A secret age identity for {}\n", suite.name())));
    secrets.write(age::identity_lines(batch));
  }
  secrets.finish();
  outputs.commit();
}

void write_age_recipients(Input& identities, const std::vector<std::string>& paths_read,
                          const std::string& to, const FileFlags& flags) {
  refuse_given({{"--scheme", flags.scheme.has_value()}, {"--format", flags.format.has_value()}});
  OutputSet outputs({{to}}, paths_read, overwrite_if(flags.force));
  const age::Compute compute = age_compute(flags.engine);
  bool found = false;
  const std::vector<std::string> plugins = age::read_identities(
      identities,
      [&](const std::vector<age::Identity>& batch) {
        outputs[0].write(age::recipient_lines(batch, compute.threads));
        found = true;
      },
      compute);
  if (!found) throw age::only_other_plugins(identities.name(), plugins.front());
  outputs.commit();
  if (plugins.empty()) return;
  report(fmt::format("warning: {}: passed over {} of other plugins, such as {}", identities.name(),
                     counted(plugins.size(), "key"), plugins.front()));
}

nlohmann::ordered_json describe_age_file(Input& input, age::Kind kind, const FileFlags& flags) {
  refuse_given({{"--scheme", flags.scheme.has_value()}, {"--kind", flags.kind.has_value()}});
  TypeCensus census;
  if (kind == age::Kind::kRecipient) {
    age::read_key_lines(input, "a recipient", [&](std::string_view line, const LineReader& /*lines*/) {
      census.add(age::parse_recipient(line));
    });
    return census.facts("age", "recipient");
  }
  if (kind == age::Kind::kIdentity) {
    const auto add = [&](const std::vector<age::Identity>& batch) {
      for (const age::Identity& each : batch) census.add(each.recipient());
    };
    for (const std::string& plugin : age::read_identities(input, add, age_compute(flags.engine)))
      census.add_unknown(plugin);
    return census.facts("age", "identity");
  }
  const age::EncryptedFile file(input);
  for (const age::Stanza& stanza : file.header().stanzas) census.add(stanza);
  return census.facts(file.is_armored() ? "age-armor" : "age", "encrypted-file");
}

}  // namespace ctrugpu::app

#include "app/age/file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "app/age/scrypt.hpp"
#include "app/age/wrap.hpp"
#include "app/os/failures.hpp"
#include "base/random.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::age {
namespace {

std::string names_of(const std::set<const Suite*>& suites) {
  std::string names;
  for (const Suite* suite : suites) names += (names.empty() ? "" : ", ") + suite->name();
  return names;
}

Error no_match(const std::string& name, const Search& search, const Keyring& keyring) {
  std::set<const Suite*> wanted;
  std::set<const Suite*> given;
  for (const WrappedKey& wrapped : search.wrapped) wanted.insert(wrapped.suite);
  for (const Identity& identity : keyring.identities) given.insert(identity.recipient().suite);
  std::string message = fmt::format("{}: no identity opens it: it is encrypted to ", name);
  if (wanted.empty()) {
    message += "types that ctrugpu does not know";
  } else {
    message += names_of(wanted) + ", and ";
    message += given.empty()     ? "none is given; name one with --identity"
               : given == wanted ? "those given are other keys of that type"
                                 : "those given are " + names_of(given);
  }
  if (!keyring.other_plugins.empty())
    message += fmt::format("; those for {} need age itself", fmt::join(keyring.other_plugins, ", "));
  return {ErrorKind::kWrongKey, message};
}

Error in_stanza(const Input& input, size_t index, std::string_view problem) {
  return input.bad_input(fmt::format("header stanza {}: {}", index + 1, problem));
}

std::unique_ptr<Source> armor_of_file_or_paste(Input& input) {
  end_paste_after_encrypted_block(input);
  return armor_of(input);
}

class Discard final : public Sink {
 public:
  void write_parts(std::span<const Bytes> /*parts*/) override {}
  void finish() override {}
};

}  // namespace

void end_paste_after_encrypted_block(Input& input) {
  static constexpr std::array<std::string_view, 2> kLastLines = {"-----END AGE ENCRYPTED FILE-----",
                                                                 "-----END ENCRYPTED PRIVATE KEY-----"};
  input.end_paste_after(kLastLines);
}

Audience::Audience(std::vector<Recipient> recipients, Compute compute)
    : recipients_(std::move(recipients)), compute_(std::move(compute)) {
  require_room_for_recipients(recipients_.size());
  header_bytes_ = Header().text().size();
  for (const Recipient& recipient : recipients_) header_bytes_ += stanza_bytes(*recipient.suite);
  if (header_bytes_ <= kMaxHeaderBytes) return;
  throw Error(ErrorKind::kUsage,
              fmt::format("the header would have {} bytes, and age reads at most {}; use fewer recipients",
                          header_bytes_, kMaxHeaderBytes));
}

Audience::Audience(Passphrase& passphrase) : passphrase_(joined({passphrase.choose()})) {}

bool Audience::includes(const Recipient& recipient) const {
  return std::ranges::any_of(recipients_, [&](const Recipient& each) {
    return each.suite == recipient.suite && each.key == recipient.key;
  });
}

std::vector<NewHeader> Audience::headers(size_t count) const {
  std::vector<FileKey> keys(count);
  for (FileKey& key : keys) fill_random(key);
  std::vector<std::vector<Stanza>> stanzas = wrap(keys, recipients_, compute_);
  // scrypt runs for one file at a time, since it takes 256 MiB.
  for (size_t i = 0; i < count && recipients_.empty(); i++)
    stanzas[i].push_back(wrap_under_passphrase(keys[i], passphrase_));
  std::vector<NewHeader> headers(count);
  in_parallel(
      count,
      [&](size_t i) {
        Header header = {std::move(stanzas[i]), {}};
        header.mac = header.mac_under(keys[i]);
        headers[i] = {keys[i], header.text()};
      },
      compute_.threads);
  return headers;
}

void encrypt(Input& plain, const NewHeader& header, bool armor, Sink& sink, const OnProgress& on_progress) {
  std::optional<ArmorWriter> armored;
  Sink& to = armor ? armored.emplace(sink) : sink;
  to.write(header.text);
  seal_payload(header.key, plain, to, on_progress);
  to.finish();
}

Encryptor::Encryptor(NewHeader header, bool armor, Sink& sink)
    : header_(std::move(header)), sink_(armor ? armor_.emplace(sink) : sink) {}

Sink& Encryptor::payload() {
  if (payload_) return *payload_;
  sink_.write(header_.text);
  return *(payload_ = payload_writer(header_.key, sink_));
}

EncryptedFile::EncryptedFile(Input& input)
    : input_(input), armor_(armor_of_file_or_paste(input)), header_(Header::read(source())) {}

bool EncryptedFile::needs_passphrase() const {
  return std::ranges::any_of(header_.stanzas,
                             [](const Stanza& stanza) { return stanza.arguments().front() == kScryptLabel; });
}

// Some programs add a stanza that nobody can open, only to keep parsers tolerant of unknown types.
size_t EncryptedFile::recipient_count() const {
  return std::ranges::count_if(
      header_.stanzas, [](const Stanza& stanza) { return !stanza.arguments().front().ends_with("-grease"); });
}

bool EncryptedFile::unlock_with(Bytes passphrase) {
  const std::optional<FileKey> key = ScryptStanza(header_.stanzas.front()).unwrap(passphrase);
  if (key) accept(*key);
  return key.has_value();
}

FileKey EncryptedFile::key_from(Passphrase* passphrase) const {
  // Otherwise another recipient could make a file that seems to come from someone who knows the passphrase.
  if (header_.stanzas.size() != 1)
    throw in_stanza(input_, 1, "expected a passphrase's stanza to be the only one");
  if (passphrase == nullptr) {
    throw input_.bad_input(
        "it needs a passphrase, not an identity; leave out -i to be asked for it, or add --passphrase-file");
  }
  const ScryptStanza stanza = [&] {
    try {
      return ScryptStanza(header_.stanzas.front());
    } catch (const Error& error) {
      throw in_stanza(input_, 0, error.what());
    }
  }();
  std::optional<FileKey> key;
  passphrase->try_on(input_.name(),
                     [&](Bytes attempt) { return (key = stanza.unwrap(attempt)).has_value(); });
  return *key;
}

void EncryptedFile::accept(const FileKey& key) {
  if (!same_key(header_.mac, header_.mac_under(key)))
    throw input_.bad_input("damaged: the header does not match its MAC");
  key_ = key;
}

void EncryptedFile::unlock(const Keyring& keyring) {
  EncryptedFile* const self = this;
  if (const std::exception_ptr failure = unlock_each({&self, 1}, keyring).front())
    std::rethrow_exception(failure);
}

std::vector<std::exception_ptr> EncryptedFile::unlock_each(std::span<EncryptedFile* const> files,
                                                           const Keyring& keyring) {
  std::vector<Search> searches;
  for (const EncryptedFile* file : files) searches.emplace_back(file->header_.stanzas);
  unwrap(searches, keyring.identities, keyring.compute);
  std::vector<std::exception_ptr> failures(files.size());
  for (size_t i = 0; i < files.size(); i++) {
    attempt(failures[i], [&file = *files[i], &search = searches[i], &keyring] {
      file.needs_another_identity_ =
          !file.needs_passphrase() && !search.wrapped.empty() && search.problem.empty() && !search.key;
      if (file.needs_passphrase()) return file.accept(file.key_from(keyring.passphrase));
      if (!search.problem.empty()) throw in_stanza(file.input_, search.stanza, search.problem);
      if (!search.key) throw no_match(file.input_.name(), search, keyring);
      file.accept(*search.key);
    });
  }
  return failures;
}

void EncryptedFile::decrypt(Sink& sink, const OnProgress& on_progress) {
  open_payload(key_.value(), source(), input_.size(), sink, on_progress);
  sink.finish();
}

void EncryptedFile::check(const OnProgress& on_progress) {
  Discard nowhere;
  decrypt(nowhere, on_progress);
}

std::unique_ptr<Source> EncryptedFile::plaintext() {
  return payload_reader(key_.value(), source());
}

}  // namespace ctrugpu::age

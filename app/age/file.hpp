// Whole files in the age v1 format.
#pragma once

#include <optional>
#include <set>

#include "app/age/armor.hpp"
#include "app/age/keys.hpp"
#include "app/age/passphrase.hpp"
#include "app/age/payload.hpp"

namespace ctrugpu::age {

// A file key with its header. It must never be used for a second file.
struct NewHeader {
  FileKey key;
  WipedBytes text;
};

// Whom files are encrypted to.
class Audience {
 public:
  // Throws a usage Error unless a header can hold them.
  explicit Audience(std::vector<Recipient> recipients, Compute compute = {});
  // Reads or asks for the passphrase at once.
  explicit Audience(Passphrase& passphrase);

  // Each header has a fresh file key. The KEM runs once for all of them.
  [[nodiscard]] std::vector<NewHeader> headers(size_t count) const;
  // The size of a header without armour. It is 0 for a passphrase, whose header is tiny.
  [[nodiscard]] size_t header_bytes() const { return header_bytes_; }
  // A passphrase counts as one recipient.
  [[nodiscard]] size_t size() const { return std::max<size_t>(recipients_.size(), 1); }
  [[nodiscard]] bool includes(const Recipient& recipient) const;
  // Empty if there are recipients.
  [[nodiscard]] Bytes passphrase() const { return passphrase_; }
  [[nodiscard]] const Compute& compute() const { return compute_; }

 private:
  std::vector<Recipient> recipients_;
  Compute compute_;
  size_t header_bytes_ = 0;
  WipedBytes passphrase_;
};

// Finishes the sink.
void encrypt(Input& plain, const NewHeader& header, bool armor, Sink& sink,
             const OnProgress& on_progress = {});

// Encrypts what is written to it. The sink gets nothing, not even the header, before the first write.
class Encryptor final : public Sink {
 public:
  Encryptor(NewHeader header, bool armor, Sink& sink);
  void write_parts(std::span<const Bytes> parts) override { payload().write_parts(parts); }
  void finish() override { payload().finish(); }

 private:
  Sink& payload();

  NewHeader header_;
  std::optional<ArmorWriter> armor_;
  Sink& sink_;
  std::unique_ptr<Sink> payload_;
};

// What files are opened with.
struct Keyring {
  std::vector<Identity> identities = {};
  std::set<std::string> other_plugins = {};  // those whose identities were skipped
  Passphrase* passphrase = nullptr;          // null if none is to be tried
  Compute compute = {};
};

// If the input is a terminal, makes it end after the last line of an encrypted file or key, without Ctrl-D.
// Otherwise the user would type the passphrase, in full view, into the input.
void end_paste_after_encrypted_block(Input& input);

// An encrypted file, binary or armoured, whose header has been read.
class EncryptedFile {
 public:
  explicit EncryptedFile(Input& input);

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] bool is_armored() const { return armor_ != nullptr; }
  // The header is not known to be authentic until the file is unlocked.
  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] bool needs_passphrase() const;
  [[nodiscard]] size_t recipient_count() const;

  // Finds the file key, and checks the header with it.
  void unlock(const Keyring& keyring);
  // The same with one run of the KEM for all. Gives each file's failure, or null.
  static std::vector<std::exception_ptr> unlock_each(std::span<EncryptedFile* const> files,
                                                     const Keyring& keyring);
  // Whether the last unlock failed only because no identity matched, so that another might.
  [[nodiscard]] bool needs_another_identity() const { return needs_another_identity_; }
  // For a file under a passphrase. Gives false for a wrong one, and never asks.
  bool unlock_with(Bytes passphrase);
  // Takes the key from an earlier reading of the same file.
  void unlock_like(const EncryptedFile& earlier) { accept(earlier.key_.value()); }

  // Once the file is unlocked, one of these three may be called, once.
  // Writes the plaintext, and finishes the sink.
  void decrypt(Sink& sink, const OnProgress& on_progress = {});
  // Proves that all of the file is authentic, and discards the plaintext.
  void check(const OnProgress& on_progress = {});
  // The result refers to this object.
  std::unique_ptr<Source> plaintext();

 private:
  Source& source() { return armor_ ? *armor_ : input_; }
  [[nodiscard]] FileKey key_from(Passphrase* passphrase) const;
  void accept(const FileKey& key);

  Input& input_;
  std::unique_ptr<Source> armor_;
  Header header_;
  std::optional<FileKey> key_;
  bool needs_another_identity_ = false;
};

}  // namespace ctrugpu::age

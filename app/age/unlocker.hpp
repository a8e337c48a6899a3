// Unlocks encrypted files with the identity files that the user named. An identity file that is under a
// passphrase is opened only once some file matches no other identity.
#pragma once

#include <deque>

#include "app/age/file.hpp"

namespace ctrugpu::age {

// For one thread at a time.
class Unlocker {
 public:
  // Reads the identity files that need no passphrase. `passphrase` must outlive this object.
  Unlocker(const std::vector<std::string>& identity_paths, Passphrase& passphrase, const Compute& compute);

  void unlock(EncryptedFile& file);
  // Gives each file's failure, or null. Throws if no identity file could be opened at all.
  std::vector<std::exception_ptr> unlock_each(std::span<EncryptedFile* const> files);

 private:
  void add_identities(Input& file);
  void open_next_protected();

  Passphrase& passphrase_;
  Keyring keyring_;
  std::deque<std::unique_ptr<Input>> protected_;  // not opened yet
  std::optional<Error> unopened_;                 // why the first of them that failed did so
};

}  // namespace ctrugpu::age

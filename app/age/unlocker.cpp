#include "app/age/unlocker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/age/key_file.hpp"
#include "app/age/protected.hpp"

namespace ctrugpu::age {

Unlocker::Unlocker(const std::vector<std::string>& identity_paths, Passphrase& passphrase,
                   const Compute& compute)
    : passphrase_(passphrase), keyring_{.compute = compute} {
  // With -i alone, a file under a passphrase is refused. A prompt would stop a script, and anyone can make
  // such a file.
  if (identity_paths.empty() || passphrase.is_from_file()) keyring_.passphrase = &passphrase;
  for (const std::string& path : identity_paths) {
    auto file = std::make_unique<Input>(path);
    if (is_protected(*file)) {
      protected_.push_back(std::move(file));
    } else {
      add_identities(*file);
    }
  }
  if (keyring_.identities.empty() && protected_.empty() && !keyring_.other_plugins.empty())
    throw only_other_plugins(identity_paths.front(), *keyring_.other_plugins.begin());
}

void Unlocker::add_identities(Input& file) {
  const auto keep = [this](std::vector<Identity> batch) {
    if (keyring_.identities.size() + batch.size() > kMaxIdentities) {
      throw Error(ErrorKind::kBadInput,
                  fmt::format("expected at most {} identities in all, found more", kMaxIdentities));
    }
    std::ranges::move(batch, std::back_inserter(keyring_.identities));
  };
  for (const std::string& plugin : read_identities(file, keep, keyring_.compute))
    keyring_.other_plugins.insert(plugin);
}

// A failure is only noted, because another identity may still open some of the files.
void Unlocker::open_next_protected() {
  std::unique_ptr<Input> file = std::move(protected_.front());
  protected_.pop_front();
  try {
    add_identities(*unprotected(std::move(file), passphrase_));
  } catch (const Error& error) {
    if (!unopened_) unopened_ = error;
  }
}

void Unlocker::unlock(EncryptedFile& file) {
  EncryptedFile* const only = &file;
  if (const std::exception_ptr failure = unlock_each({&only, 1}).front()) std::rethrow_exception(failure);
}

std::vector<std::exception_ptr> Unlocker::unlock_each(std::span<EncryptedFile* const> files) {
  std::vector<std::exception_ptr> failures = EncryptedFile::unlock_each(files, keyring_);
  while (!protected_.empty()) {
    std::vector<EncryptedFile*> unmatched;
    std::vector<std::exception_ptr*> their_failures;
    for (size_t i = 0; i < files.size(); i++) {
      if (!files[i]->needs_another_identity()) continue;
      unmatched.push_back(files[i]);
      their_failures.push_back(&failures[i]);
    }
    if (unmatched.empty()) break;
    open_next_protected();
    const std::vector<std::exception_ptr> now = EncryptedFile::unlock_each(unmatched, keyring_);
    for (size_t i = 0; i < now.size(); i++) *their_failures[i] = now[i];
  }
  for (size_t i = 0; i < files.size() && unopened_; i++) {
    if (!files[i]->needs_another_identity()) continue;
    if (keyring_.identities.empty()) throw Error(*unopened_);
    failures[i] =
        std::make_exception_ptr(Error(unopened_->kind(), fmt::format("{}; no other identity opens {}",
                                                                     unopened_->what(), files[i]->name())));
  }
  return failures;
}

}  // namespace ctrugpu::age

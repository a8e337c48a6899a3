// Encrypts, decrypts, checks or rekeys any number of regular files, each of which succeeds or fails alone.
#pragma once

#include "app/age/unlocker.hpp"
#include "app/os/output.hpp"
#include "app/os/pipeline.hpp"

namespace ctrugpu::age {

struct ManyFiles {
  enum class Task : u8 { kEncrypt, kDecrypt, kCheck, kRekey };

  Task task;
  std::vector<std::string> inputs;
  std::vector<std::string> also_read;  // files that the command reads, and so never replaces
  Unlocker* unlocker = nullptr;        // for every task but kEncrypt
  const Audience* audience = nullptr;  // for kEncrypt and kRekey
  std::optional<std::string> folder;   // for kEncrypt and kDecrypt
  bool parents = false;
  Overwrite overwrite;
  bool armor = false;               // rekey keeps a file's armour even without this
  std::optional<unsigned> threads;  // the most files to work on at once, if the user set a limit
  ProgressReport progress;
  std::function<void(std::string_view)> say;  // is given each file's failure, and warnings
};

// If any file failed, this ends by throwing an Error of the first one's kind.
void convert_files(const ManyFiles& job);

}  // namespace ctrugpu::age

// The flags that seal and open share.
#pragma once

#include "app/commands/file_flags.hpp"
#include "app/seal/sealing.hpp"

namespace ctrugpu::app {

// The inputs' paths are stored directly in `job`.
struct SealFlags : FileFlags {
  seal::Job job;
  std::optional<std::string> output;
  std::optional<std::string> folder;
  std::optional<std::string> aead;

  void declare_shared(std::vector<Flag>& flags);
  void run() const;
};

}  // namespace ctrugpu::app

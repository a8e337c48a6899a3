// The flags that the commands over record files share.
#pragma once

#include <memory>

#include "app/commands/engine_flags.hpp"
#include "app/commands/table_flags.hpp"
#include "app/records/kem_job.hpp"
#include "app/records/selection.hpp"

namespace ctrugpu::app {

// Each Flag that it returns stores its value in this object.
struct FileFlags {
  std::optional<std::string> scheme;
  std::optional<std::string> kind;
  std::optional<std::string> input_format;
  std::optional<std::string> format;
  bool compact = false;  // of what keygen and convert write, and of what the other commands read
  bool force = false;
  bool passphrase = false;
  bool no_passphrase = false;
  std::optional<std::string> passphrase_file;
  TableFlags table;
  EngineFlags engine;

  Flag input_scheme_flag();
  Flag kind_flag();
  Flag input_format_flag(std::string_view of_what);
  Flag format_flag(std::string help);
  Flag compact_flag(std::string help = "Hex or raw secret keys are seeds");
  Flag force_flag();
  Flag passphrase_flag(std::string help);
  Flag passphrase_file_flag(
      std::string help = "The passphrase of protected secret keys, in place of the terminal");

  // Whether either flag was given.
  [[nodiscard]] bool has_passphrase() const { return passphrase || passphrase_file; }
  // Adds the passphrase file, if any, to the paths that a command reads.
  [[nodiscard]] std::vector<std::string> with_passphrase_file(std::vector<std::string> paths) const;
  [[nodiscard]] files::Expected expected() const;
  [[nodiscard]] files::Format output_format() const;
};

// The flags of keygen, encaps and decaps. Their paths are stored directly in `job`.
struct KemFlags : FileFlags {
  files::KemJob job;

  void run(Operation operation) const;
};

// Reports to a progress line of its own.
ProgressReport show_progress(std::string_view command);

// Runs pubkey or convert. The output holds records of `kind`, or without it the same kind as the inputs.
void rewrite_files(std::string_view command, const std::vector<std::string>& from,
                   std::vector<files::Range> ranges, const std::string& to, const FileFlags& flags,
                   std::optional<files::Kind> kind, const tables::TableOptions& table_options);

}  // namespace ctrugpu::app

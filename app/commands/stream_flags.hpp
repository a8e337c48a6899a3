// The flags that encrypt, decrypt and rekey share. Each Flag points into the object that declared it.
#pragma once

#include "app/age/many_files.hpp"
#include "app/commands/file_flags.hpp"

namespace ctrugpu::app {

struct StreamFlags {
  std::vector<std::string> inputs;
  std::optional<std::string> list;
  std::optional<std::string> output;
  std::optional<std::string> folder;
  bool parents = false;
  std::vector<std::string> identity_files;
  std::vector<std::string> recipients;
  std::vector<std::string> recipient_files;
  bool armor = false;
  EngineFlags engine;
  FileFlags opening;  // for its passphrase
  FileFlags writing;  // for its passphrase and --force
  std::string new_passphrase_flag = "--passphrase-file";

  void declare_identities(std::vector<Flag>& flags);
  void declare_recipients(std::vector<Flag>& flags);
  void declare_outputs(std::vector<Flag>& flags);
  void declare_compute(std::vector<Flag>& flags);
  void declare_inputs(std::vector<Flag>& flags, std::string help);

  // Throws a usage Error unless they name either recipients or a passphrase.
  void require_audience() const;
  [[nodiscard]] age::Audience audience() const;
  [[nodiscard]] age::Compute compute() const;

  // These three are for one input and one output. only_input() and only_output() throw a usage Error if the
  // flags name more.
  [[nodiscard]] std::string only_input() const;
  [[nodiscard]] std::string output_path() const { return output.value_or(std::string(kStandardStream)); }
  [[nodiscard]] OutputSet only_output(const OutputRequest& request, const Overwrite& overwrite) const;
  // Reads the list of inputs, if there is one. The caller adds the keys, and what may be overwritten.
  [[nodiscard]] age::ManyFiles many_files(age::ManyFiles::Task task, std::string_view command) const;

 private:
  // Gives the files of keys and passphrases, and then `data`.
  [[nodiscard]] std::vector<std::string> paths_read(const std::optional<std::string>& data) const;
  void refuse_shared_standard_input(const std::optional<std::string>& data) const;
};

// --backend and --threads for age's keys and files. Throws unless the back end is one of this CPU's.
age::Compute age_compute(const EngineFlags& flags);

// A progress line that follows the input.
age::OnProgress follow(std::string_view command, const Input& input);

}  // namespace ctrugpu::app

// Where a passphrase comes from: a file, or the person at the terminal.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "app/age/wiped_bytes.hpp"
#include "app/os/input.hpp"

namespace ctrugpu::age {

// Reads the file or asks at the terminal only when the passphrase is needed, and remembers the answer. Having
// neither a file nor a terminal is a usage Error. For one thread at a time.
class Passphrase {
 public:
  // `flag` is the one that names the file, for messages.
  explicit Passphrase(std::optional<std::string> file = std::nullopt, std::string flag = "--passphrase-file")
      : file_(std::move(file)), flag_(std::move(flag)) {}

  [[nodiscard]] bool is_from_file() const { return file_.has_value(); }
  [[nodiscard]] bool was_needed() const { return !known_.empty(); }
  // For a new file: the passphrase that is known, or else one that is typed twice.
  Bytes choose();
  // From now on try_on() throws a usage Error with this reason.
  void forbid(std::string reason) { why_forbidden_ = std::move(reason); }
  // Calls `opens` until it gives true: with the passphrase that is known, and then with one that is typed.
  // If neither opens it, throws kWrongKey. `name` is what is being opened.
  void try_on(const std::string& name, const std::function<bool(Bytes)>& opens);

 private:
  void read_file();
  [[nodiscard]] WipedBytes typed(const std::string& prompt, const std::string& need) const;

  std::optional<std::string> file_;
  std::string flag_;
  WipedBytes known_;
  WipedBytes untrimmed_;  // the file's first line, if that differs from known_
  WipedBytes chosen_;
  std::string why_forbidden_;
};

// Reads the file's only line of text, without the white space around it.
WipedBytes read_passphrase(Input& input);

}  // namespace ctrugpu::age

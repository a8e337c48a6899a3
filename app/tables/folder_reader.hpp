// Reads files as rows, whose ids are their names without the extension.
#pragma once

#include "app/tables/rows.hpp"

namespace ctrugpu::tables {

// The paths of a folder's files, in the order of their names. It leaves out hidden files and other folders,
// and throws if none is left.
std::vector<std::string> files_in(const std::string& folder);

class FolderReader final : public RowReader {
 public:
  // Gives a file's bytes. Unless it is about a wrong passphrase, an Error that it throws makes that row bad.
  using Load = std::function<Buffer(const std::string& path)>;

  // `name` is the folder's, or that of the only file. `load` is called on up to `threads` threads.
  FolderReader(std::string name, std::vector<std::string> paths, Layout layout, Load load, size_t threads,
               BadRows& bad_rows);

  [[nodiscard]] bool at_end() const override { return next_ == paths_.size(); }
  [[nodiscard]] std::optional<u64> estimated_total() const override { return paths_.size(); }

 private:
  struct File {
    Buffer bytes;
    std::string problem;
  };

  void fill(Rows& rows) override;
  [[nodiscard]] std::string place_of(u64 line) const override;
  [[nodiscard]] File load(const std::string& path) const;

  std::vector<std::string> paths_;  // a row's line is its index here
  Load load_;
  size_t threads_;
  size_t next_ = 0;
  std::vector<File> group_;  // the files that were loaded together with the next one
};

}  // namespace ctrugpu::tables

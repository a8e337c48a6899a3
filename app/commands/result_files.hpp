// Where `bench` puts its results.
#pragma once

#include "app/bench/results/run_reader.hpp"
#include "app/os/output.hpp"

namespace ctrugpu::app {

struct ResultFlags {
  std::optional<u64> runs;
  std::optional<std::string> output;
  std::optional<std::string> csv;
  std::optional<std::string> html;
  bool json = false;
  bool force = false;

  bool operator==(const ResultFlags&) const = default;
};

// False for standard output and for a device.
bool is_file(const std::string& path);

class ResultFiles {
 public:
  // Opens the files of every run, so that a bad name fails before anything is measured.
  ResultFiles(ResultFlags flags, const std::vector<std::string>& inputs);

  // Where each run's JSON goes.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

  // Saves the last of `runs`. The page shows all the runs, and is saved with the final one.
  void save(std::span<const bench::Run> runs);

 private:
  ResultFlags flags_;
  std::vector<std::string> paths_;
  std::vector<std::unique_ptr<OutputSet>> sets_;
};

}  // namespace ctrugpu::app

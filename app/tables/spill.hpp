// Holds keys that have been read before they are needed, from an input that cannot be read again.
#pragma once

#include "app/age/crypto.hpp"
#include "app/os/scratch_file.hpp"

namespace ctrugpu::tables {

// The first 32 MiB stay in memory. The rest go to a scratch file, encrypted under a key that only this object
// has.
class Spill {
 public:
  explicit Spill(size_t record_bytes);

  // Gives the number by which to fetch the record.
  u64 store(Bytes record);
  void fetch(u64 number, MutableBytes record);

 private:
  static constexpr size_t kPageBytes = size_t{1} << 20;
  static constexpr size_t kMaxPages = 32;

  [[nodiscard]] size_t records_per_page() const { return kPageBytes / record_bytes_; }

  size_t record_bytes_;
  u64 count_ = 0;
  std::vector<Buffer> pages_;
  std::optional<ScratchFile> file_;
  std::optional<age::Aead> cipher_;
  std::vector<u8> encrypted_;  // one record
};

}  // namespace ctrugpu::tables

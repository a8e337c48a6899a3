// The inputs of a KEM job, block by block: one key for every record, or one key a record.
#pragma once

#include "app/records/record_file.hpp"
#include "engine/dispatcher.hpp"

namespace ctrugpu::files {

struct InputBlocks {
  Block keys;    // unused if one key serves every record
  Block inputs;  // seeds or ciphertexts
  u64 first = 0;
  size_t count = 0;
  bool last = false;
};

// Whichever of the keys, the inputs and the count are given must agree on the number of records, which is 1
// if none says otherwise. Ciphertexts that name their keys must name these.
class Pairing {
 public:
  // Either reader may be null. Reads the first frame of keys.
  Pairing(RecordReader* keys, RecordReader* inputs, std::optional<u64> count);

  // `capacity` is kFrameRecords for the first block, and a multiple of it afterwards.
  void read(InputBlocks& blocks, size_t capacity);
  // Finds damage and wrong keys in each block that has been read, in order. It may run beside read().
  void check(InputBlocks& blocks, Dispatcher& dispatcher);

  [[nodiscard]] bool has_one_key() const { return has_one_key_; }
  [[nodiscard]] const Block& keys_of(const InputBlocks& blocks) const {
    return has_one_key_ ? first_keys_ : blocks.keys;
  }
  // Whether keys_of() returns seeds. It never does for a single key, which the first check() expands.
  [[nodiscard]] bool has_compact_keys() const {
    return keys_ != nullptr && !has_one_key_ && keys_->description().compact;
  }
  // The fingerprint that each frame of ciphertexts for these keys must carry.
  std::vector<Fingerprint> fingerprints_of(InputBlocks& blocks, Dispatcher& dispatcher);
  [[nodiscard]] std::optional<u64> estimated_total() const;

 private:
  void settle_count(InputBlocks& blocks, size_t capacity) const;
  void require_right_keys(InputBlocks& blocks, Dispatcher& dispatcher);

  RecordReader* keys_;
  RecordReader* inputs_;
  std::optional<u64> count_;
  Block first_keys_;
  bool has_one_key_ = false;
  u64 done_ = 0;
};

}  // namespace ctrugpu::files

#include "app/records/pairing.hpp"

#include <fmt/format.h>

#include "app/records/keys.hpp"
#include "app/text/encoding.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::files {
namespace {

// What one source says of the number of records so far.
struct Tally {
  u64 count;
  bool ended;
  const RecordReader* reader;  // null for --count
};

std::string in_words(const Tally& tally, std::optional<u64> count_flag) {
  if (tally.reader == nullptr) return fmt::format("--count is {}", count_flag.value_or(0));
  return fmt::format("{} holds {}{}", tally.reader->input().name(), tally.ended ? "" : "more than ",
                     counted(tally.count, noun_of(tally.reader->description().kind)));
}

}  // namespace

Pairing::Pairing(RecordReader* keys, RecordReader* inputs, std::optional<u64> count)
    : keys_(keys), inputs_(inputs), count_(count) {
  if (keys_ != nullptr) {
    keys_->read(first_keys_, kFrameRecords);
    has_one_key_ = first_keys_.count == 1;
  }
  if (!count_ && inputs_ == nullptr && (keys_ == nullptr || has_one_key_)) count_ = 1;
}

void Pairing::read(InputBlocks& blocks, size_t capacity) {
  if (keys_ != nullptr && !has_one_key_) {
    if (done_ == 0) {
      std::swap(blocks.keys, first_keys_);
    } else {
      keys_->read_for_later_check(blocks.keys, capacity);
    }
  }
  if (inputs_ != nullptr) inputs_->read_for_later_check(blocks.inputs, capacity);
  settle_count(blocks, capacity);
  done_ += blocks.count;
}

void Pairing::check(InputBlocks& blocks, Dispatcher& dispatcher) {
  blocks.keys.finish_checks();
  blocks.inputs.finish_checks();
  if (keys_ == nullptr) return;
  const Description& description = keys_->description();
  if (has_one_key_ && blocks.first == 0) {
    first_keys_.fingerprints.clear();  // to be taken from the key itself
    check_keys(first_keys_, description, keys_->input(), dispatcher);
    if (description.compact) first_keys_ = expanded(first_keys_, dispatcher);
  }
  if (!has_one_key_ && may_hide_damage(description))
    check_keys(blocks.keys, description, keys_->input(), dispatcher);
  if (inputs_ != nullptr && inputs_->description().naming != KeyNaming::kNone)
    require_right_keys(blocks, dispatcher);
}

void Pairing::settle_count(InputBlocks& blocks, size_t capacity) const {
  std::vector<Tally> tallies;
  for (const RecordReader* reader : {has_one_key_ ? nullptr : keys_, inputs_}) {
    if (reader != nullptr) tallies.push_back({reader->records_read(), reader->at_end(), reader});
  }
  if (count_) tallies.push_back({std::min(*count_, done_ + capacity), *count_ <= done_ + capacity, nullptr});
  const Tally& agreed = tallies.front();
  for (const Tally& tally : tallies) {
    if (tally.count == agreed.count && tally.ended == agreed.ended) continue;
    const bool about_keys = keys_ != nullptr && agreed.reader == keys_;
    throw Error(
        ErrorKind::kBadInput,
        fmt::format("the counts do not pair: {}, but {}; expected {}", in_words(agreed, count_),
                    in_words(tally, count_), about_keys ? "one key, or one a record" : "one seed a record"));
  }
  blocks.first = done_;
  blocks.count = agreed.count - done_;
  blocks.last = agreed.ended;
}

std::vector<Fingerprint> Pairing::fingerprints_of(InputBlocks& blocks, Dispatcher& dispatcher) {
  Block& keys = has_one_key_ ? first_keys_ : blocks.keys;
  add_fingerprints(keys, keys_->description(), dispatcher);
  if (!has_one_key_) return keys.fingerprints;
  return {ceil_div(blocks.count, kFrameRecords), keys.fingerprints.front()};
}

void Pairing::require_right_keys(InputBlocks& blocks, Dispatcher& dispatcher) {
  const Block& ciphertexts = blocks.inputs;
  const std::vector<Fingerprint> found = fingerprints_of(blocks, dispatcher);
  const size_t frame = std::ranges::mismatch(found, ciphertexts.fingerprints).in1 - found.begin();
  if (frame == found.size()) return;
  // If a key is invalid, report that instead of a wrong key.
  if (!has_one_key_) check_keys(blocks.keys, keys_->description(), keys_->input(), dispatcher);

  const bool for_one_key =
      inputs_->description().naming == KeyNaming::kOneKey || ciphertexts.frame_count(frame) == 1;
  const bool given_one_key = has_one_key_ || ciphertexts.frame_count(frame) == 1;
  std::string cause =
      for_one_key ? "another key than that" : "other keys, or another order of them, than those";
  if (for_one_key != given_one_key)
    cause = for_one_key ? "one key, and there are many" : "a key each, and there is one";
  throw Error(
      ErrorKind::kWrongKey,
      fmt::format("{0}: {1}: wrong key: these ciphertexts were made for {2} in {3} (fingerprint {4}, not "
                  "{5}); the right file is the one for which 'ctrugpu inspect' shows the same fingerprint "
                  "as for {0}",
                  inputs_->input().name(), ciphertexts.frame_name(frame), cause, keys_->input().name(),
                  to_hex(ciphertexts.fingerprints[frame]), to_hex(found[frame])));
}

std::optional<u64> Pairing::estimated_total() const {
  std::optional<u64> total = count_;
  if (!total && inputs_ != nullptr) total = inputs_->estimated_total();
  if (!total && keys_ != nullptr && !has_one_key_) total = keys_->estimated_total();
  return total;
}

}  // namespace ctrugpu::files

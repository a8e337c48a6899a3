#include "app/records/rewrite.hpp"

#include <fmt/format.h>

#include "app/records/keys.hpp"
#include "app/tables/ids.hpp"
#include "portable/sponge.hpp"

namespace ctrugpu::files {
namespace {

constexpr size_t kScannedRecords = 24 * kFrameRecords;

// Returns the public keys if the check had to derive them.
std::optional<Block> check_block(Block& block, const RecordReader& reader, Dispatcher& dispatcher) {
  block.finish_checks();
  if (!is_key(reader.description().kind)) return std::nullopt;
  if (block.count == 1) block.fingerprints.clear();  // It is derived from the key itself.
  return check_keys(block, reader.description(), reader.input(), dispatcher);
}

Block seeds_of(const Excerpt& excerpt) {
  const Block& keys = excerpt.block;
  Block seeds = keys.alike(excerpt.file->reader->description().scheme->key_seed_bytes);
  seeds.fingerprints = keys.fingerprints;
  for (const Range& range : excerpt.wanted) {
    for (u64 i = range.first; i < range.end; i++) {
      const std::optional<KeygenSeed> seed = keys.seeds.empty() ? std::nullopt : keys.seeds[i];
      if (!seed) {
        throw excerpt.file->input->bad_input(fmt::format(
            "record {}: expected a key with its seed, found an expanded key, from which no seed can "
            "be recovered; it cannot be written as pkix-seed or with --compact",
            keys.first + i + 1));
      }
      std::ranges::copy(*seed, seeds.record(i).begin());
    }
  }
  return seeds;
}

// Returns the excerpt's records in the form that `to` needs, or none if they have that form already.
std::optional<Block> checked_and_converted(Excerpt& excerpt, const Description& to, Dispatcher& dispatcher) {
  const Description& from = excerpt.file->reader->description();
  Block& block = excerpt.block;
  std::optional<Block> public_keys = check_block(block, *excerpt.file->reader, dispatcher);
  if (excerpt.wanted.empty()) return block.alike(to.record_bytes());
  if (to.kind != from.kind)
    return public_keys ? std::move(*public_keys) : public_keys_of(block, from, dispatcher);
  if (to.compact == from.compact) return std::nullopt;
  if (to.compact) return seeds_of(excerpt);
  Block keys = expanded(block, dispatcher);
  if (to.keeps_seeds()) keys.keep_seeds(block);
  return keys;
}

// Each table's reader has checked its own ids, but not those of the other files.
void refuse_repeated_ids(const Excerpt& excerpt, tables::IdIndex& earlier) {
  for (const Range& range : excerpt.wanted) {
    for (u64 i = range.first; i < range.end; i++) {
      const std::string& id = excerpt.block.ids[i];
      if (earlier.add(id))
        throw excerpt.file->input->bad_input(fmt::format("id '{}' is in an earlier file too", id));
    }
  }
}

}  // namespace

Summary summarise(RecordReader& reader, Dispatcher& dispatcher, const ProgressReport& progress) {
  const Description& description = reader.description();
  Summary summary = {description, 0, std::nullopt};
  std::array<Block, kPipelineSlots> blocks;
  std::array<std::optional<u64>, kPipelineSlots> totals;
  portable::Sponge all_frames(kShake128);
  const auto read = [&](size_t slot) {
    reader.read_for_later_check(blocks[slot], reader.records_read() == 0 ? kFrameRecords : kScannedRecords);
    totals[slot] = reader.estimated_total();
    return reader.at_end();
  };
  const auto compute = [&](size_t slot) {
    Block& block = blocks[slot];
    check_block(block, reader, dispatcher);
    if (is_key(description.kind)) add_fingerprints(block, description, dispatcher);
    for (const Fingerprint& fingerprint : block.fingerprints) {
      all_frames.absorb(fingerprint);
      summary.fingerprint = fingerprint;
    }
    progress(block.first + block.count, totals[slot]);
  };
  run_pipeline({read, compute, {}});
  summary.count = reader.records_read();
  if (summary.fingerprint && summary.count > kFrameRecords && description.naming != KeyNaming::kOneKey) {
    all_frames.squeeze(*summary.fingerprint);
  }
  return summary;
}

void rewrite(Selection& records, Sink& sink, const Description& to, Dispatcher& dispatcher,
             const ProgressReport& progress) {
  struct Slot {
    Excerpt excerpt;
    std::optional<u64> total;
    Block out;
  };
  const auto writer = write_records(sink, to);
  const Fingerprint only_key = records.description().only_key;
  Reframer reframer;
  tables::IdIndex ids_written;
  std::array<Slot, kPipelineSlots> slots;
  size_t capacity = kFrameRecords;
  const auto read = [&](size_t slot) {
    records.read(slots[slot].excerpt, std::exchange(capacity, kScannedRecords));
    slots[slot].total = records.estimated_total();
    return slots[slot].excerpt.last;
  };
  const auto compute = [&](size_t slot) {
    auto& [excerpt, total, out] = slots[slot];
    if (to.format == Format::kCsv) {
      excerpt.block.number_after(excerpt.first);
      if (records.file_count() > 1) refuse_repeated_ids(excerpt, ids_written);
    } else {
      excerpt.block.ids.clear();
    }
    const std::optional<Block> converted = checked_and_converted(excerpt, to, dispatcher);
    reframer.pack(converted ? *converted : excerpt.block, excerpt.wanted, excerpt.last, out);
    if (to.naming == KeyNaming::kOneKey && excerpt.file->reader->description().only_key == only_key)
      out.fingerprints.assign(out.frames(), only_key);
    if (to.naming != KeyNaming::kNone && out.fingerprints.size() != out.frames()) {
      if (!is_key(to.kind)) throw excerpt.file->input->bad_input("changed while it was being read");
      add_fingerprints(out, to, dispatcher);
    }
    writer->prepare(out);
    progress(out.first + out.count, total);
  };
  const auto write = [&](size_t slot, bool last) {
    if (slots[slot].out.count != 0) writer->write(slots[slot].out);
    if (last) writer->finish();
  };
  run_pipeline({read, compute, {write}});
}

}  // namespace ctrugpu::files

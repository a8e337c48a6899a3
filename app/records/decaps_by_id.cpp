#include "app/records/decaps_by_id.hpp"

#include <cstring>

#include "app/records/keys.hpp"
#include "app/tables/row_pairs.hpp"

namespace ctrugpu::files {

void decaps_by_id(RecordRows& keys, tables::RowReader& ciphertexts, RecordWriter& secrets,
                  Dispatcher& dispatcher, tables::BadRows& bad_rows, const ProgressReport& progress) {
  constexpr size_t kPairsPerBlock = 8192;
  tables::RowPairs pairing(*keys.reader, ciphertexts);
  std::array<tables::Pairs, kPipelineSlots> slots;
  std::array<Block, kPipelineSlots> results;
  u64 good_rows = 0;
  const auto read = [&](size_t slot) { return pairing.read(slots[slot], kPairsPerBlock); };
  const auto compute = [&](size_t slot) {
    tables::Pairs& pairs = slots[slot];
    Block& out = results[slot];
    const size_t count = pairs.rows.size();
    dispatcher.expect(Operation::kDecaps, pairs.expected_rest());
    if (may_hide_damage(keys.description)) check_key_rows(pairs.keys, keys.description, dispatcher);
    out.reset(dispatcher.scheme().shared_secret_bytes, count, good_rows);
    std::vector<u8> statuses(count);
    dispatcher.run({count,
                    decaps_with(keys.description, pairs.key_column(), pairs.rows.records(), out.column()),
                    rows_in(statuses.data(), 1)});
    for (size_t i = 0; i < count; i++) {
      if (statuses[i] != 0 && pairs.is_good(i))
        pairs.rows[i].problem = "the ciphertext or its key is invalid";
      if (!pairs.is_good(i)) continue;
      std::memmove(out.record(out.count++).data(), out.record(i).data(), out.record_bytes);
      out.ids.push_back(pairs.rows[i].id);
    }
    pairing.report(pairs, bad_rows);
    good_rows += out.count;
    if (!bad_rows.allows_output()) out.count = 0;
    progress(pairs.done, pairs.total);
  };
  run_pipeline({read, compute, {[&](size_t slot, bool /*last*/) { secrets.write(results[slot]); }}});
  bad_rows.require_output_allowed(good_rows);
  secrets.finish();
}

}  // namespace ctrugpu::files

// Jobs that only read records, or write them again. Each checks every key that it reads.
#pragma once

#include "app/os/pipeline.hpp"
#include "app/records/selection.hpp"
#include "engine/dispatcher.hpp"

namespace ctrugpu::files {

struct Summary {
  Description description;
  u64 count = 0;
  // Of the one key, or of all the keys in order: the same for public keys, secret keys and their ciphertexts.
  std::optional<Fingerprint> fingerprint;
};

Summary summarise(RecordReader& reader, Dispatcher& dispatcher, const ProgressReport& progress);

// `to` has the records' own kind, or asks for the public halves of secret keys.
void rewrite(Selection& records, Sink& sink, const Description& to, Dispatcher& dispatcher,
             const ProgressReport& progress);

}  // namespace ctrugpu::files

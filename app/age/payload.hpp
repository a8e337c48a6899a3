// What follows the header: a nonce, then the data in sealed chunks. Both directions take constant memory, and
// overlap reading, the cipher and writing.
#pragma once

#include <functional>

#include "app/age/header.hpp"
#include "app/os/input.hpp"

namespace ctrugpu::age {

// Called after each read, on the thread that made it, so it may ask for the input's position.
using OnProgress = std::function<void()>;

void seal_payload(const FileKey& key, Input& plain, Sink& sealed, const OnProgress& on_progress);

// Writes only chunks that proved authentic. If the payload is damaged, those before the damage are written.
// `size` is that of the whole file, if it is known.
void open_payload(const FileKey& key, Source& sealed, std::optional<u64> size, Sink& plain,
                  const OnProgress& on_progress);

// These seal and open as layers over a stream, on the caller's thread. The writer's finish() finishes
// `sealed`.
std::unique_ptr<Sink> payload_writer(const FileKey& key, Sink& sealed);
std::unique_ptr<Source> payload_reader(const FileKey& key, Source& sealed);

}  // namespace ctrugpu::age

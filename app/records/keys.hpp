// Checks, public halves, expansion and fingerprints of blocks of keys.
#pragma once

#include "app/os/stream.hpp"
#include "app/records/records.hpp"
#include "engine/dispatcher.hpp"

namespace ctrugpu::files {

// The first 16 bytes of SHAKE128(first key, CRC-32C of each further key). For one key that is a cryptographic
// hash. For many it costs what a checksum does, and catches mistakes but not forgeries.
Fingerprint fingerprint_of(const Column<const u8>& public_keys, size_t count);

// Sets a block of keys' fingerprints unless it has them. Invalid keys get meaningless ones.
void add_fingerprints(Block& keys, const Description& description, Dispatcher& dispatcher);

// True for secret keys without a checksum, where decapsulation would not notice a changed coefficient.
bool may_hide_damage(const Description& description);

// Throws for the first key that fails its scheme's checks. A key that may hide damage must also fit its
// public half: then this returns the public keys and sets the fingerprints.
std::optional<Block> check_keys(Block& keys, const Description& description, const Source& file,
                                Dispatcher& dispatcher);
Error invalid_key(u64 index, const Description& description, const Source& file);

Block public_keys_of(const Block& valid_secret_keys, const Description& description, Dispatcher& dispatcher);

// The secret keys that compact ones stand for, with their fingerprints.
Block expanded(const Block& compact_keys, Dispatcher& dispatcher);

}  // namespace ctrugpu::files

// Secret keys are protected by keeping their file, in any format, inside an age file under a passphrase.
#pragma once

#include "app/age/passphrase.hpp"

namespace ctrugpu::age {

// Whether it is an age file that needs a passphrase. Leaves it unread.
bool is_protected(Input& input);

// Gives a protected file's contents under the same name, and authenticates each chunk before it is read. Any
// other input is returned unchanged, without asking for a passphrase.
std::unique_ptr<Input> unprotected(std::unique_ptr<Input> input, Passphrase& passphrase);

// Reads or asks for the passphrase at once, and gives a sink that encrypts into `sink`. Nothing is written
// before its first write, and its finish() finishes `sink`, which must outlive it.
std::unique_ptr<Sink> protect(Sink& sink, Passphrase& passphrase, bool armor);

}  // namespace ctrugpu::age

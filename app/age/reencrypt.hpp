// What rekey does with one file.
#pragma once

#include "app/age/file.hpp"

namespace ctrugpu::age {

// Encrypts the contents of `file`, which is unlocked and lies at `path`, under a header from `audience`, and
// finishes the sink. Throws a usage Error if the contents include the identity of one of the recipients,
// since that key would then be needed to get at itself.
void reencrypt(EncryptedFile& file, const std::string& path, const Audience& audience, NewHeader header,
               bool armor, Sink& sink);

}  // namespace ctrugpu::age

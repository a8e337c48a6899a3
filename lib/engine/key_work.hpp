// Work on keys that takes several requests, with checks on the host between them.
#pragma once

#include "engine/dispatcher.hpp"

namespace ctrugpu {

// Whether each secret key opens a fresh ciphertext to its public key: the one given, or else its own public
// half. Without secret keys, whether each public key is valid. Only the verdicts depend on a secret.
struct CheckKeys {
  size_t count;
  InputColumn public_keys, secret_keys;
  OutputColumn statuses = {};
};

// Writes the public half of each secret key that passes that check.
struct DerivePublicKeys {
  size_t count;
  InputColumn secret_keys;
  OutputColumn public_keys, statuses = {};
};

// Checks public keys, secret keys or both, and puts them in their slots. With statuses a bad key empties its
// slot, and without them it leaves every slot as it was.
struct LoadKeys {
  const KeyTable* table;
  InputColumn slots;
  CheckKeys keys;
};

// Columns may lie in any memory, and there is at least one record. Failures are as for Engine::run().
Failure run(Dispatcher& dispatcher, const CheckKeys& work);
Failure run(Dispatcher& dispatcher, const DerivePublicKeys& work);
Failure run(Dispatcher& dispatcher, const LoadKeys& work);

// Runs a request that writes slots. They are checked first, and emptied after a fault.
Failure fill_slots(Dispatcher& dispatcher, const Request& request);

}  // namespace ctrugpu

// Checks that a ctrugpu_call is whole, and turns it into a type that says what it is.
#pragma once

#include "capi/handle.hpp"
#include "engine/key_work.hpp"

namespace ctrugpu {

// A request that is to be queued on the caller's stream.
struct OnStream {
  Request request;
  void* stream;
};

using CheckedCall = std::variant<Request, OnStream, CheckKeys, DerivePublicKeys, LoadKeys>;

// Throws a usage Error that names what is wrong. It reads none of the buffers.
CheckedCall check_call(const Dispatcher& dispatcher, const ctrugpu_call& call);

}  // namespace ctrugpu

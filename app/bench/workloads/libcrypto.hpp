// ML-KEM and X25519MLKEM768 from the libcrypto that this process has loaded: what a user would otherwise
// call.
#pragma once

#include "app/bench/measure/workload.hpp"

namespace ctrugpu::bench {

// "OpenSSL 3.5.0"
std::string libcrypto_name();

// OpenSSL has both from 3.5.
bool libcrypto_has(const std::string& scheme);

// A batch size that keeps this many threads busy.
size_t libcrypto_batch(unsigned threads);

// Times libcrypto at its best: each key is parsed and its context made before the clock starts, and new keys
// are not serialised. The point's batch must come from libcrypto_batch().
std::unique_ptr<Trial> make_libcrypto_trial(const Point& point);

}  // namespace ctrugpu::bench

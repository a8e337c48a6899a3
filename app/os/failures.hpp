// Jobs of many parts, in which one part may fail while the others carry on.
#pragma once

#include <exception>

namespace ctrugpu {

// Runs `step` unless `failure` is already set, and stores in `failure` whatever it throws.
template <class Step>
void attempt(std::exception_ptr& failure, const Step& step) {
  try {
    if (!failure) step();
  } catch (...) {
    failure = std::current_exception();
  }
}

}  // namespace ctrugpu

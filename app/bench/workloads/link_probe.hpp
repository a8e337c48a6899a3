#pragma once

#include "engine/engine.hpp"

namespace ctrugpu::bench {

// An engine whose kernels do nothing. It makes the same copies and wipes as the real one, and so shows the
// rate that the link alone allows. Its outputs are junk.
class LinkProbe {
 public:
  LinkProbe(const SchemeEntry& scheme, Backend backend, const EngineSettings& settings);
  LinkProbe(const LinkProbe&) = delete;
  LinkProbe& operator=(const LinkProbe&) = delete;

  void run(const Request& request) { engine_.run(request); }

 private:
  kernels::Program program_;
  SchemeEntry scheme_;
  Engine engine_;
};

}  // namespace ctrugpu::bench

// From what a user typed to a scheme, devices and a back end.
#pragma once

#include <vector>

#include "engine/engine.hpp"

namespace ctrugpu {

// Ignores case. An unknown name is a usage error that suggests a known one.
const SchemeEntry& find_scheme(std::string_view name);

// An index, a comma-separated list of them, or "all", which alone starts CUDA.
std::vector<int> parse_devices(std::string_view text);

// As why_unavailable(backend, devices), for one scheme.
std::optional<std::string> why_unavailable(const SchemeEntry& scheme, Backend backend,
                                           const std::vector<int>& devices = {0});

// Throws that reason, for the back end that the user called `name`.
void require_available(std::string_view name, const SchemeEntry& scheme, Backend backend,
                       const std::vector<int>& devices);

// `request` is a back end's name, or "cpu" or "gpu" for the best of that kind. Throws the reason if it cannot
// run. Only a Dispatcher takes "auto".
Backend choose_backend(std::string_view request, const SchemeEntry& scheme,
                       const std::vector<int>& devices = {0});

}  // namespace ctrugpu

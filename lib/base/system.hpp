// What Linux says of the machine, and of the limits that control groups put on this process. `root` is the
// folder that holds proc/ and sys/.
#pragma once

#include <optional>
#include <string>

#include "base/types.hpp"

namespace ctrugpu {

// The rest of a file's first line that starts with `key`, after any colon and blanks. Empty if there is none.
std::string system_field(const std::string& path, std::string_view key = "");

size_t physical_bytes();

// Whether the CPU can read this address without a fault.
bool is_readable(const void* address);

// The bytes that could be allocated now without swapping or passing a limit. Caches that the system would
// drop count as available.
size_t available_host_bytes(const std::string& root = "");

// The number of cores whose time the CPU quota allows, rounded up.
std::optional<unsigned> cpu_quota(const std::string& root = "");

}  // namespace ctrugpu

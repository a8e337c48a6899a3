// Waiting for other programs. Once the command has failed, these waits stop.
#pragma once

#include <exception>
#include <string>

#include "app/os/descriptor.hpp"

namespace ctrugpu {

// Makes the waits below throw `failure`, on every thread. Only the first call has an effect.
void give_up_waiting(const std::exception_ptr& failure);

// Returns once a read would not block.
void wait_for_data(const Descriptor& from);
// Waits for that only so long, and says whether it happened.
bool has_data_within(const Descriptor& from, int milliseconds);

// Opens a FIFO for writing once it has a reader. On failure it gives a closed descriptor and sets errno.
Descriptor wait_for_reader(const std::string& path);

// Opens a FIFO or device for writing, without waiting: errno is ENXIO if a FIFO has no reader.
Descriptor open_stream(const std::string& path);

}  // namespace ctrugpu

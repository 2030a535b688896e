// What Linux says of a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace fief {

// The processor time of a process group, in ticks. Nothing if one of its processes is waiting for
// a processor or the disk, and so is busy whatever its time says.
std::optional<uint64_t> resting_ticks(pid_t group);

// The memory that no file backs. 0 if the process has gone.
uint64_t private_bytes(pid_t process);

}  // namespace fief

// Unix sockets in a pier, for their servers and their clients.
//
// A socket's address holds about 100 bytes. Both ends go through a descriptor of the folder, so a
// pier's path may be of any length.
#pragma once

#include <filesystem>

#include "common/file.hpp"

namespace fief {

// The last part of a path must be short. Only its owner may connect to a socket.
File bind_socket(const std::filesystem::path& path);
File connect_to_socket(const std::filesystem::path& path);

std::filesystem::path control_socket_path(const std::filesystem::path& pier);

// Replaces any old socket, so the caller must hold the pier's lock.
File bind_control_socket(const std::filesystem::path& pier);
// A blocking connection.
File connect_to_control_socket(const std::filesystem::path& pier);

}  // namespace fief

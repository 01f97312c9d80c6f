#pragma once

#include <chrono>
#include <cstdint>

namespace tiercel {

enum class SocketUse : std::uint8_t { kRead, kWrite, kEither };

// Returns false if the time ran out before the socket was ready or broken.
bool wait_for_socket(int socket, SocketUse use, std::chrono::milliseconds timeout);

}  // namespace tiercel

#include "common/socket_wait.h"

#include <poll.h>

namespace tiercel {

bool wait_for_socket(int socket, SocketUse use, std::chrono::milliseconds timeout) {
  const int events = (use != SocketUse::kWrite ? POLLIN : 0) | (use != SocketUse::kRead ? POLLOUT : 0);
  pollfd watched{.fd = socket, .events = static_cast<short>(events)};
  return socket < 0 || ::poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace tiercel

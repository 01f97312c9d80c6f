// For as long as it lives, a line on standard error shows how far the connection's statement is. A quick statement
// shows nothing, and the line is wiped at the end.
#pragma once

#include <stop_token>
#include <thread>

#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

class ProgressBar {
 public:
  explicit ProgressBar(const Connection& connection) : painter_(paint, connection.handle()) {}

  // Whether standard error is a terminal, and this process is in its foreground.
  static bool is_visible();

 private:
  static void paint(const std::stop_token& stop, const tiercel_connection* connection);

  std::jthread painter_;
};

}  // namespace tiercel::shell

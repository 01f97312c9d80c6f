// For as long as it lives, Ctrl-C cancels the connection's statement and does not end the process.
#pragma once

#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

// A process has one at a time.
class InterruptHandler {
 public:
  explicit InterruptHandler(const Connection& connection);
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();

  // Whether Ctrl-C was pressed since the last call.
  bool take_interrupt();
};

}  // namespace tiercel::shell

// Lets Ctrl-C cancel a statement, with no signal handler but Python's own.
//
// That handler writes each signal's number to a "wakeup" descriptor. While a watch lasts, the descriptor is a pipe,
// whose reader interrupts the connection on SIGINT, and passes every number on to the descriptor that the program had
// set.
#pragma once

#include "tiercel/tiercel.h"

namespace tiercel::python {

// Is made and destroyed with the GIL. It does nothing on other threads than the main one. Watches nest.
class SignalWatch {
 public:
  explicit SignalWatch(tiercel_connection* connection);
  SignalWatch(const SignalWatch&) = delete;
  ~SignalWatch();

 private:
  class Listener;

  Listener* listener_ = nullptr;
};

}  // namespace tiercel::python

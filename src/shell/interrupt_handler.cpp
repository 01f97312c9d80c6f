#include "shell/interrupt_handler.h"

#include <atomic>
#include <csignal>

namespace tiercel::shell {
namespace {

std::atomic<tiercel_connection*> target = nullptr;
std::atomic<bool> pressed = false;

void on_interrupt(int /*signal*/) {
  pressed = true;
  tiercel_interrupt(target);
}

}  // namespace

InterruptHandler::InterruptHandler(const Connection& connection) {
  target = connection.handle();
  struct sigaction action{};
  action.sa_handler = on_interrupt;  // Without SA_RESTART, so that a wait for input ends too.
  sigaction(SIGINT, &action, nullptr);
}

InterruptHandler::~InterruptHandler() {
  std::signal(SIGINT, SIG_DFL);
  target = nullptr;
}

bool InterruptHandler::take_interrupt() { return pressed.exchange(false); }

}  // namespace tiercel::shell

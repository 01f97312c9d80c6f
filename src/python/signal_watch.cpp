#include "python/signal_watch.h"

#include "python/interpreter.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <vector>

namespace tiercel::python {

// One for the process, which is never destroyed, since its thread outlives the interpreter.
class SignalWatch::Listener {
 public:
  static Listener& instance() {
    static Listener* listener = nullptr;
    [[maybe_unused]] static const int forgets_in_child = pthread_atfork(nullptr, nullptr, [] { listener = nullptr; });
    if (listener == nullptr) listener = new Listener();
    return *listener;
  }

  void watch(tiercel_connection* connection) {
    const int outer = connections_.empty() ? set_wakeup(pipe_[1]) : program_descriptor_;
    const std::scoped_lock lock(mutex_);
    program_descriptor_ = outer;
    connections_.push_back(connection);
  }

  void unwatch() noexcept {
    if (connections_.size() == 1 && !restore_wakeup(program_descriptor_)) restore_wakeup(-1);
    const std::scoped_lock lock(mutex_);
    read_signals();  // One that stayed in the pipe would cancel the next statement.
    connections_.pop_back();
    if (connections_.empty()) is_cancelling_ = false;
  }

 private:
  static constexpr int kRepeatMilliseconds = 10;

  Listener() : set_wakeup_(imported("_signal", "set_wakeup_fd")) {
    if (pipe2(pipe_, O_NONBLOCK | O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    std::thread([this] { listen(); }).detach();
  }

  int set_wakeup(int descriptor) const { return nb::cast<int>(set_wakeup_(descriptor)); }

  // It fails if the program has closed its descriptor.
  bool restore_wakeup(int descriptor) const noexcept {
    try {
      set_wakeup(descriptor);
      return true;
    } catch (const nb::python_error&) {
      return false;
    }
  }

  // The interruption is repeated, because the first may come before the statement has begun.
  void listen() {
    for (bool repeats = false;;) {
      pollfd readable{.fd = pipe_[0], .events = POLLIN};
      if (poll(&readable, 1, repeats ? kRepeatMilliseconds : -1) > 0 && readable.revents != POLLIN) return;
      const std::scoped_lock lock(mutex_);
      if (!connections_.empty()) read_signals();
      repeats = is_cancelling_;
      if (repeats) std::ranges::for_each(connections_, tiercel_interrupt);
    }
  }

  void read_signals() {
    unsigned char numbers[64];
    for (ssize_t count = 0; (count = read(pipe_[0], numbers, sizeof numbers)) > 0;) {
      is_cancelling_ |= std::count(numbers, numbers + count, SIGINT) != 0;
      if (program_descriptor_ >= 0) std::ignore = write(program_descriptor_, numbers, count);
    }
  }

  nb::object set_wakeup_;
  int pipe_[2] = {-1, -1};
  std::mutex mutex_;  // Guards the rest, of which only the main thread changes the first two.
  std::vector<tiercel_connection*> connections_;
  int program_descriptor_ = -1;
  bool is_cancelling_ = false;
};

SignalWatch::SignalWatch(tiercel_connection* connection) {
  if (!is_main_thread() || is_exiting()) return;
  listener_ = &Listener::instance();
  listener_->watch(connection);
}

SignalWatch::~SignalWatch() {
  if (listener_ != nullptr) listener_->unwatch();
}

}  // namespace tiercel::python

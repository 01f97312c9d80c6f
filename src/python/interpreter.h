// Living with the interpreter: its lock, its exit, and calls into it from the engine's threads.
//
// Invariant: no thread waits for the engine, or for a Turn, while it holds the GIL. A worker may need it to finish.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include "tiercel/tiercel.h"

namespace tiercel::python {

namespace nb = nanobind;

// The message starts with the name of a code, by which Python picks the exception's class.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Failure(tiercel_code code, const std::string& message)
      : std::runtime_error(tiercel_code_name(code) + (": " + message)) {}
};

// Frees the error, and throws it as a Failure.
void check(tiercel_error* error);

// Takes over a new reference from the C API, or throws the pending exception.
inline nb::object owned(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

// It lasts as long as `text`, which must be a str.
std::string_view utf8(nb::handle text);
// The same, for functions that would stop at a zero byte.
const char* c_string(nb::handle text);

inline nb::object imported(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

void set_up_interpreter();
bool is_main_thread();
bool is_exiting();

// Releases the GIL, if this thread holds it.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_ = nullptr;
};

// Marks a call from the engine into the program. Exit waits for those in progress, and then this throws on other
// threads than the main one: Python would end such a thread in the middle of the engine's code.
class CallbackScope {
 public:
  CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  ~CallbackScope();
};

// Runs `work` with the GIL, on any thread, and turns what it throws into an error for the engine.
tiercel_error* run_callback(const std::function<void()>& work) noexcept;

// Lets threads take turns at a handle, and refuses a use that would wait for itself.
class Turn {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  std::atomic<bool> is_held_by_callback_ = false;
};

}  // namespace tiercel::python

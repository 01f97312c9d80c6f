#include "python/interpreter.h"

#include <pthread.h>

#include <chrono>
#include <memory>

namespace tiercel::python {
namespace {

unsigned long main_thread = 0;
std::atomic<bool> exiting = false;
std::atomic<int> running_callbacks = 0;
thread_local int callback_depth = 0;

void wait_for_callbacks() {
  exiting = true;
  const WithoutGil unlocked;
  while (running_callbacks != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// Signal handlers go first, so that a statement that Ctrl-C cancelled ends in KeyboardInterrupt.
void raise_in_python(const Failure& failure) {
  if (PyErr_CheckSignals() != 0) return;
  try {
    const nb::object exception = imported("tiercel._errors", "from_message")(nb::bytes(failure.what()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error& error) {
    error.restore();
  }
}

tiercel_error* error_for_engine(const nb::python_error& error) {
  try {
    const nb::object message = imported("tiercel._errors", "remember")(error.value());
    return tiercel_error_new(TIERCEL_ERROR_INVALID_ARGUMENT, c_string(message));
  } catch (const nb::python_error&) {
    return tiercel_error_new(TIERCEL_ERROR_INVALID_ARGUMENT, "Python code raised an exception");
  }
}

}  // namespace

void check(tiercel_error* error) {
  if (error == nullptr) return;
  const std::unique_ptr<tiercel_error, void (*)(tiercel_error*)> owner(error, tiercel_error_free);
  throw Failure(tiercel_error_message(error));
}

std::string_view utf8(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

const char* c_string(nb::handle text) {
  const std::string_view bytes = utf8(text);
  if (bytes.find('\0') != std::string_view::npos)
    throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT, "the text holds a zero byte");
  return bytes.data();
}

void set_up_interpreter() {
  main_thread = nb::cast<unsigned long>(imported("threading", "main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] {
    main_thread = PyThread_get_thread_ident();
    running_callbacks = callback_depth;
  });
  imported("atexit", "register")(nb::cpp_function(wait_for_callbacks));
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Failure& failure) {
      raise_in_python(failure);
    }
  });
  nb::set_leak_warnings(false);  // A daemon thread keeps its objects.
}

bool is_main_thread() { return PyThread_get_thread_ident() == main_thread; }

bool is_exiting() { return exiting; }

WithoutGil::WithoutGil() {
  if (PyGILState_GetThisThreadState() != nullptr && PyGILState_Check() != 0) state_ = PyEval_SaveThread();
}

WithoutGil::~WithoutGil() {
  if (state_ == nullptr) return;
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // At exit, Python ends a daemon thread by unwinding its stack, which C++ would answer with an abort.
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

CallbackScope::CallbackScope() {
  ++running_callbacks;
  if (exiting && !(is_main_thread() && Py_IsInitialized() != 0)) {
    --running_callbacks;
    throw std::runtime_error("Python is exiting");
  }
  ++callback_depth;
}

CallbackScope::~CallbackScope() {
  --callback_depth;
  --running_callbacks;
}

tiercel_error* run_callback(const std::function<void()>& work) noexcept {
  try {
    const CallbackScope scope;
    const nb::gil_scoped_acquire locked;
    try {
      work();
      return nullptr;
    } catch (const nb::python_error& error) {
      return error_for_engine(error);
    }
  } catch (const std::exception& exception) {
    return tiercel_error_new(TIERCEL_ERROR_INVALID_ARGUMENT, exception.what());
  }
}

void Turn::lock() {
  if (!mutex_.try_lock()) {
    const WithoutGil unlocked;
    if (holder_ == std::this_thread::get_id() || (callback_depth != 0 && !is_held_by_callback_)) {
      throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT,
                    "the connection is in the middle of a statement\nhint: use cursor() for another connection");
    }
    mutex_.lock();
  }
  holder_ = std::this_thread::get_id();
  is_held_by_callback_ = callback_depth != 0;
}

void Turn::unlock() {
  holder_ = std::thread::id();
  mutex_.unlock();
}

}  // namespace tiercel::python

#include "common/stack.h"

#include <pthread.h>

#include <exception>

#include "common/error.h"
#include "common/interruption.h"
#include "common/system.h"

namespace tiercel {
namespace {

constexpr std::size_t kLargeStackBytes = std::size_t{8} << 20;

std::uintptr_t find_lowest_stack_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 1;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest);
}

// On a fiber's stack, which lies elsewhere, the difference is huge and only the stated limits apply.
std::size_t stack_bytes_left() {
  constinit thread_local std::uintptr_t lowest = 0;
  if (lowest == 0) lowest = find_lowest_stack_address();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - lowest;
}

struct Errand {
  FunctionRef<void()> work;
  std::exception_ptr failure;
};

void* run_errand(void* argument) {
  Errand& errand = *static_cast<Errand*>(argument);
  try {
    errand.work();
  } catch (...) {
    errand.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void check_stack_space() {
  // Enough for the calls that do not recurse, and for unwinding.
  constexpr std::size_t kReserveBytes = 96 * 1024;
  if (stack_bytes_left() < kReserveBytes) {
    throw Error(ErrorCode::kLimitExceeded, "the statement is nested too deeply for this thread's stack");
  }
  throw_if_interrupted();
}

void run_on_large_stack(FunctionRef<void()> work) {
  if (stack_bytes_left() >= kLargeStackBytes / 2) return work();
  Errand errand{work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kLargeStackBytes);
  pthread_t thread;
  const int failure = pthread_create(&thread, &attributes, run_errand, &errand);
  pthread_attr_destroy(&attributes);
  if (failure != 0) return work();  // It may well fit, and is refused if it does not.
  pthread_join(thread, nullptr);
  if (errand.failure) std::rethrow_exception(errand.failure);
}

}  // namespace tiercel

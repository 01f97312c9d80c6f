// The way to the driver for one Device: its primary context, its streams, and whether it has faulted. Threads share it.
//
// It also knows which streams have work queued, by tickets that only rise. What was queued before a ticket was drawn is
// done once oldest_busy_ticket() is above it.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "common/function_ref.h"
#include "gpu/runtime/cuda_api.h"

// TIERCEL_CUDA(context, function, arguments...) calls the driver through Context::run().
#define TIERCEL_CUDA(context, function, ...) \
  (context).run(#function, [&](const ::tiercel::gpu::cuda::Driver& driver) { return driver.function(__VA_ARGS__); })

namespace tiercel::gpu {

struct StreamQueue {
  cuda::Handle stream = nullptr;
  cuda::Handle event = nullptr;
  bool borrowed = false;         // Guarded by the context's mutex.
  std::uint64_t busy_since = 0;  // Likewise. 0 while idle.
};

class Context {
 public:
  using Call = FunctionRef<cuda::Result(const cuda::Driver&)>;

  Context(int ordinal, std::uint32_t multiprocessor_count);
  Context(const Context&) = delete;
  ~Context();

  std::uint32_t multiprocessor_count() const { return multiprocessor_count_; }
  std::optional<std::string> fault() const;
  void throw_if_faulted() const;

  // With the context current. Throws kOutOfMemory, or else turns the device off and throws kFault.
  void run(const char* name, Call call);
  // For releasing things, which is tried even after a fault.
  cuda::Result run_unchecked(Call call) noexcept;

  StreamQueue& borrow_queue();
  void return_queue(StreamQueue& queue);
  void mark_busy(StreamQueue& queue);
  // Sleeps until the queue is idle. If it throws, the device is off.
  void wait(StreamQueue& queue);
  // Sleeps until what every stream has queued so far is done.
  void wait_for_all();

  std::uint64_t draw_ticket() { return ++last_ticket_; }
  std::uint64_t oldest_busy_ticket() const;

 private:
  void wait_on(cuda::Handle stream, cuda::Handle event);
  [[noreturn]] void turn_off(const char* name, cuda::Result result);

  const cuda::Driver& driver_;
  std::uint32_t multiprocessor_count_;
  int device_ = 0;
  cuda::Handle context_ = nullptr;
  std::atomic<bool> faulted_ = false;
  std::atomic<std::uint64_t> last_ticket_ = 0;
  std::mutex wait_for_all_mutex_;
  cuda::Handle wait_for_all_event_ = nullptr;  // Guarded by wait_for_all_mutex_.
  mutable std::mutex mutex_;
  std::string fault_;               // Guarded by mutex_.
  std::deque<StreamQueue> queues_;  // Guarded by mutex_.
};

}  // namespace tiercel::gpu

#include "gpu/runtime/context.h"

#include <algorithm>
#include <vector>

#include "gpu/runtime/device_error.h"
#include "gpu/runtime/libraries.h"

namespace tiercel::gpu {
namespace {

constexpr unsigned kEventFlags = cuda::kEventBlockingSync | cuda::kEventDisableTiming;

}  // namespace

Context::Context(int ordinal, std::uint32_t multiprocessor_count)
    : driver_(load_driver()), multiprocessor_count_(multiprocessor_count) {
  cuda::Result result = driver_.cuDeviceGet(&device_, ordinal);
  if (result == cuda::kSuccess) result = driver_.cuDevicePrimaryCtxRetain(&context_, device_);
  if (result != cuda::kSuccess) {
    throw DeviceError(DeviceFailure::kUnavailable, "the GPU could not be opened: " + error_name(driver_, result));
  }
}

Context::~Context() {
  run_unchecked([&](const cuda::Driver& driver) {
    if (wait_for_all_event_ != nullptr) driver.cuEventDestroy_v2(wait_for_all_event_);
    for (const StreamQueue& queue : queues_) {
      driver.cuEventDestroy_v2(queue.event);
      driver.cuStreamDestroy_v2(queue.stream);
    }
    return cuda::kSuccess;
  });
  driver_.cuDevicePrimaryCtxRelease_v2(device_);
}

std::optional<std::string> Context::fault() const {
  if (!faulted_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  return fault_;
}

void Context::throw_if_faulted() const {
  if (faulted_) throw DeviceError(DeviceFailure::kFault, *fault());
}

void Context::run(const char* name, Call call) {
  throw_if_faulted();
  const cuda::Result result = run_unchecked(call);
  if (result == cuda::kSuccess) return;
  if (result != cuda::kErrorOutOfMemory) turn_off(name, result);
  throw DeviceError(DeviceFailure::kOutOfMemory, fmt::format("the GPU's driver ran out of memory in {}", name));
}

cuda::Result Context::run_unchecked(Call call) noexcept {
  if (const cuda::Result pushed = driver_.cuCtxPushCurrent_v2(context_); pushed != cuda::kSuccess) return pushed;
  const cuda::Result result = call(driver_);
  cuda::Handle popped = nullptr;
  driver_.cuCtxPopCurrent_v2(&popped);
  return result;
}

void Context::turn_off(const char* name, cuda::Result result) {
  const std::scoped_lock lock(mutex_);
  if (!faulted_) fault_ = fmt::format("the GPU is off after a fault: {} gave {}", name, error_name(driver_, result));
  faulted_ = true;
  throw DeviceError(DeviceFailure::kFault, fault_);
}

StreamQueue& Context::borrow_queue() {
  throw_if_faulted();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto idle = std::ranges::find(queues_, false, &StreamQueue::borrowed); idle != queues_.end()) {
      idle->borrowed = true;
      return *idle;
    }
  }
  StreamQueue queue = {.borrowed = true};
  run("cuStreamCreate", [&](const cuda::Driver& driver) {
    cuda::Result result = driver.cuEventCreate(&queue.event, kEventFlags);
    if (result != cuda::kSuccess) return result;
    // So that it does not wait for a host program's default stream.
    result = driver.cuStreamCreate(&queue.stream, cuda::kStreamNonBlocking);
    if (result != cuda::kSuccess) driver.cuEventDestroy_v2(queue.event);
    return result;
  });
  const std::scoped_lock lock(mutex_);
  return queues_.emplace_back(queue);
}

void Context::return_queue(StreamQueue& queue) {
  const std::scoped_lock lock(mutex_);
  queue.borrowed = false;
}

void Context::mark_busy(StreamQueue& queue) {
  const std::scoped_lock lock(mutex_);
  queue.busy_since = draw_ticket();
}

void Context::wait_on(cuda::Handle stream, cuda::Handle event) {
  const cuda::Result result = run_unchecked([&](const cuda::Driver& driver) {
    const cuda::Result recorded = driver.cuEventRecord(event, stream);
    return recorded != cuda::kSuccess ? recorded : driver.cuEventSynchronize(event);
  });
  // Whatever the cause, work may be left. A device that is off gives out no memory for it to spoil.
  if (result != cuda::kSuccess) turn_off("cuEventSynchronize", result);
  throw_if_faulted();
}

void Context::wait(StreamQueue& queue) {
  wait_on(queue.stream, queue.event);
  const std::scoped_lock lock(mutex_);
  queue.busy_since = 0;
}

void Context::wait_for_all() {
  std::vector<cuda::Handle> busy;
  {
    const std::scoped_lock lock(mutex_);
    for (const StreamQueue& queue : queues_) {
      if (queue.busy_since != 0) busy.push_back(queue.stream);
    }
  }
  if (busy.empty()) return;
  const std::scoped_lock lock(wait_for_all_mutex_);
  if (wait_for_all_event_ == nullptr) TIERCEL_CUDA(*this, cuEventCreate, &wait_for_all_event_, kEventFlags);
  for (cuda::Handle stream : busy) wait_on(stream, wait_for_all_event_);
}

std::uint64_t Context::oldest_busy_ticket() const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t oldest = last_ticket_ + 1;
  for (const StreamQueue& queue : queues_) {
    if (queue.busy_since != 0) oldest = std::min(oldest, queue.busy_since);
  }
  return oldest;
}

}  // namespace tiercel::gpu

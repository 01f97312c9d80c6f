// A queue of work for the device, done in order. One thread uses it at a time. Making one is cheap, since the device
// keeps the driver's streams for reuse.
//
// Nothing is certain to have happened until wait() returns, and any call may throw the DeviceError of an earlier one.
// Another stream may use the results only after that wait.
#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "common/function_ref.h"
#include "gpu/runtime/kernel_cache.h"

namespace tiercel::gpu {

struct StreamCounts {
  std::uint64_t launches = 0;
  std::uint64_t waits = 0;
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t downloaded_bytes = 0;
};

struct StreamQueue;

class Stream {
 public:
  explicit Stream(Device& device);
  Stream(const Stream&) = delete;
  // Waits, but completes no download.
  ~Stream();

  Device& device() const { return device_; }
  const StreamCounts& counts() const { return counts_; }

  // From and to any memory, through a pinned buffer of the stream's. The source of an upload may change as soon as the
  // call returns. The target of a download is filled by the next wait(), or sooner, and must last until then.
  void upload(DeviceAddress target, const void* source, std::size_t bytes);
  void download(void* target, DeviceAddress source, std::size_t bytes);
  // An upload whose source writes into the pinned buffer, piece by piece.
  void upload_filled(DeviceAddress target, std::size_t bytes,
                     FunctionRef<void(std::size_t done, std::span<std::byte> piece)> fill);
  // For bulk: straight from and to part of a PinnedBuffer, which the host leaves alone until the next wait().
  void upload_pinned(DeviceAddress target, const void* source, std::size_t bytes);
  void download_pinned(void* target, DeviceAddress source, std::size_t bytes);

  void copy(DeviceAddress target, DeviceAddress source, std::size_t bytes);
  void fill(DeviceAddress target, std::uint8_t byte, std::size_t bytes);

  // A new buffer, with the work queued that fills it.
  DeviceBuffer allocate_filled(std::size_t bytes, std::uint8_t byte);
  DeviceBuffer allocate_copy(const void* source, std::size_t bytes, BufferUse use = BufferUse::kWorking);

  // `arguments` has exactly the bytes of the kernel's parameter, and is copied. No blocks is no launch. The stream
  // keeps the kernel's program alive.
  void launch_bytes(const Kernel& kernel, const LaunchShape& shape, std::span<const std::byte> arguments);
  template <typename Arguments>
  void launch(const Kernel& kernel, const LaunchShape& shape, const Arguments& arguments) {
    static_assert(std::is_trivially_copyable_v<Arguments>);
    launch_bytes(kernel, shape, std::as_bytes(std::span(&arguments, 1)));
  }

  // Sleeps until all that was queued is done.
  void wait();

  // Waits, and returns one value.
  template <typename T>
  T read(DeviceAddress source) {
    T value;
    download(&value, source, sizeof(T));
    wait();
    return value;
  }

 private:
  struct Download {
    void* target;
    const std::byte* staged;
    std::size_t bytes;
  };

  std::span<std::byte> claim_staging(std::size_t wanted_bytes);
  void mark_busy();

  Device& device_;
  StreamQueue* queue_;
  PinnedBuffer staging_;
  std::size_t staged_bytes_ = 0;
  bool busy_ = false;
  std::vector<Download> downloads_;
  std::vector<ProgramPtr> programs_;
  StreamCounts counts_;
};

}  // namespace tiercel::gpu

#include "gpu/runtime/stream.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "gpu/runtime/context.h"

namespace tiercel::gpu {
namespace {

constexpr std::size_t kMinStagingBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxStagingBytes = std::size_t{4} << 20;
constexpr std::size_t kStagingUnitBytes = 64;

}  // namespace

Stream::Stream(Device& device) : device_(device), queue_(&device.context().borrow_queue()) {}

Stream::~Stream() {
  downloads_.clear();
  try {
    wait();
  } catch (const DeviceError&) {
    // The device is off now, and says why to whoever uses it next.
  }
  device_.context().return_queue(*queue_);
}

void Stream::mark_busy() {
  if (!busy_) device_.context().mark_busy(*queue_);
  busy_ = true;
}

void Stream::wait() {
  if (!busy_) return;
  const std::vector<Download> downloads = std::exchange(downloads_, {});
  device_.context().wait(*queue_);
  for (const Download& download : downloads) std::memcpy(download.target, download.staged, download.bytes);
  busy_ = false;
  staged_bytes_ = 0;
  programs_.clear();
  ++counts_.waits;
}

// At least one byte. The buffer grows with the transfers, so that small ones pin little.
std::span<std::byte> Stream::claim_staging(std::size_t wanted_bytes) {
  if (wanted_bytes > staging_.size() - staged_bytes_) {
    if (staged_bytes_ != 0) wait();
    staged_bytes_ = 0;
    const std::size_t max_bytes =
        std::clamp(device_.host_memory().limit_bytes() / 64, kMinStagingBytes, kMaxStagingBytes);
    const std::size_t bytes =
        std::bit_floor(std::clamp(2 * std::max(wanted_bytes, staging_.size()), kMinStagingBytes, max_bytes));
    if (bytes > staging_.size()) staging_ = device_.allocate_pinned(bytes);
  }
  const std::span claimed(staging_.data() + staged_bytes_, std::min(wanted_bytes, staging_.size() - staged_bytes_));
  staged_bytes_ += (claimed.size() + kStagingUnitBytes - 1) / kStagingUnitBytes * kStagingUnitBytes;
  return claimed;
}

void Stream::upload(DeviceAddress target, const void* source, std::size_t bytes) {
  upload_filled(target, bytes, [&](std::size_t done, std::span<std::byte> piece) {
    std::memcpy(piece.data(), static_cast<const std::byte*>(source) + done, piece.size());
  });
}

void Stream::upload_filled(DeviceAddress target, std::size_t bytes,
                           FunctionRef<void(std::size_t, std::span<std::byte>)> fill) {
  for (std::size_t done = 0; done < bytes;) {
    const std::span staged = claim_staging(bytes - done);
    fill(done, staged);
    upload_pinned(target + done, staged.data(), staged.size());
    done += staged.size();
  }
}

void Stream::download(void* target, DeviceAddress source, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const std::span staged = claim_staging(bytes - done);
    download_pinned(staged.data(), source + done, staged.size());
    downloads_.push_back({static_cast<std::byte*>(target) + done, staged.data(), staged.size()});
    done += staged.size();
  }
}

void Stream::upload_pinned(DeviceAddress target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  mark_busy();
  TIERCEL_CUDA(device_.context(), cuMemcpyHtoDAsync_v2, target, source, bytes, queue_->stream);
  counts_.uploaded_bytes += bytes;
}

void Stream::download_pinned(void* target, DeviceAddress source, std::size_t bytes) {
  if (bytes == 0) return;
  mark_busy();
  TIERCEL_CUDA(device_.context(), cuMemcpyDtoHAsync_v2, target, source, bytes, queue_->stream);
  counts_.downloaded_bytes += bytes;
}

void Stream::copy(DeviceAddress target, DeviceAddress source, std::size_t bytes) {
  if (bytes == 0) return;
  mark_busy();
  TIERCEL_CUDA(device_.context(), cuMemcpyDtoDAsync_v2, target, source, bytes, queue_->stream);
}

void Stream::fill(DeviceAddress target, std::uint8_t byte, std::size_t bytes) {
  if (bytes == 0) return;
  mark_busy();
  TIERCEL_CUDA(device_.context(), cuMemsetD8Async, target, byte, bytes, queue_->stream);
}

DeviceBuffer Stream::allocate_filled(std::size_t bytes, std::uint8_t byte) {
  DeviceBuffer buffer = device_.allocate(bytes);
  fill(buffer.address(), byte, bytes);
  return buffer;
}

DeviceBuffer Stream::allocate_copy(const void* source, std::size_t bytes, BufferUse use) {
  DeviceBuffer buffer = device_.allocate(bytes, use);
  upload(buffer.address(), source, bytes);
  return buffer;
}

void Stream::launch_bytes(const Kernel& kernel, const LaunchShape& shape, std::span<const std::byte> arguments) {
  if (shape.blocks == 0) return;
  mark_busy();
  if (programs_.empty() || programs_.back().get() != kernel.program) {
    programs_.push_back(kernel.program->shared_from_this());
  }
  std::size_t size = arguments.size();
  void* extra[] = {reinterpret_cast<void*>(cuda::kLaunchArguments), const_cast<std::byte*>(arguments.data()),
                   reinterpret_cast<void*>(cuda::kLaunchArgumentBytes), &size, nullptr};
  TIERCEL_CUDA(device_.context(), cuLaunchKernel, kernel.function, shape.blocks, 1, 1, shape.threads, 1, 1,
               shape.shared_bytes, queue_->stream, nullptr, extra);
  ++counts_.launches;
}

}  // namespace tiercel::gpu

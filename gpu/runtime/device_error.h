// Why the device could not do something. Whoever placed the work there catches it and turns to the CPU.
#pragma once

#include "common/error.h"

namespace tiercel::gpu {

enum class DeviceFailure : std::uint8_t {
  kUnavailable,  // No library, no device, or one that is too old.
  kOutOfMemory,  // Of the device, or pinned on the host. The device stays usable.
  kCompile,      // Tiercel's own bug. The device stays usable.
  kFault,        // The device is off from now on.
};

class DeviceError : public Error {
 public:
  DeviceError(DeviceFailure failure, const std::string& message)
      : Error(code_of(failure), "{}", message), failure_(failure) {}

  DeviceFailure failure() const { return failure_; }

 private:
  static ErrorCode code_of(DeviceFailure failure) {
    if (failure == DeviceFailure::kUnavailable) return ErrorCode::kUnsupported;
    if (failure == DeviceFailure::kOutOfMemory) return ErrorCode::kOutOfMemory;
    return failure == DeviceFailure::kCompile ? ErrorCode::kInternal : ErrorCode::kIo;
  }

  DeviceFailure failure_;
};

}  // namespace tiercel::gpu

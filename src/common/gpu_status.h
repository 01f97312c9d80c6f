// A row of gpu_devices(). It is here because the binder lists what only the last layers know.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace tiercel {

struct GpuStatus {
  // All but the status are missing from the one row that says why there is no device.
  std::optional<int> ordinal;
  std::optional<std::string> name;
  std::optional<std::string> architecture;
  std::optional<std::size_t> memory_bytes;
  // Only of the device in use.
  std::optional<std::size_t> limit_bytes;
  std::optional<std::size_t> used_bytes;
  std::optional<std::size_t> cached_bytes;
  std::string status;  // "ready", or why it is not used.
};

}  // namespace tiercel

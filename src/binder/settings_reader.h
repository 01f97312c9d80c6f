// How current_setting(), duckdb_settings() and gpu_devices() see what the binder does not know.
#pragma once

#include <string_view>
#include <vector>

#include "common/gpu_status.h"
#include "types/value.h"

namespace tiercel {

class SettingsReader {
 public:
  virtual std::vector<std::string_view> setting_names() const = 0;
  // By name or alias. Throws kUnknownSetting.
  virtual Value setting_value(std::string_view name) const = 0;
  virtual std::vector<GpuStatus> gpu_devices() const { return {}; }

 protected:
  ~SettingsReader() = default;
};

}  // namespace tiercel

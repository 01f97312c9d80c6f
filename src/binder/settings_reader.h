// How the binder sees the settings and the devices, which belong to later layers.
#pragma once

#include <string_view>
#include <vector>

#include "common/gpu_status.h"
#include "remote/secret_summary.h"
#include "types/value.h"

namespace tiercel {

class SettingsReader {
 public:
  virtual std::vector<std::string_view> setting_names() const = 0;
  // By name or alias. Throws kUnknownSetting.
  virtual Value setting_value(std::string_view name) const = 0;
  virtual std::vector<GpuStatus> gpu_devices() const { return {}; }
  virtual std::vector<SecretSummary> secrets() const { return {}; }
  virtual bool is_optimization_enabled(std::string_view name) const = 0;

 protected:
  ~SettingsReader() = default;
};

}  // namespace tiercel

// How current_setting() and duckdb_settings() see the settings, which the binder does not know.
#pragma once

#include <string_view>
#include <vector>

#include "types/value.h"

namespace tiercel {

class SettingsReader {
 public:
  virtual std::vector<std::string_view> setting_names() const = 0;
  // By name or alias. Throws kUnknownSetting.
  virtual Value setting_value(std::string_view name) const = 0;

 protected:
  ~SettingsReader() = default;
};

}  // namespace tiercel

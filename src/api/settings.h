// What SET, RESET and tiercel_open_with() can change. The list is in settings.cpp.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "binder/null_order.h"
#include "common/optimizations.h"
#include "execution/spill/budget.h"
#include "gpu/accelerator.h"
#include "remote/http_options.h"
#include "types/value.h"

namespace tiercel {

struct Settings {
  std::size_t thread_count = 1;
  std::size_t memory_limit_bytes = 0;
  SpillSettings spill;
  bool enable_external_access = true;
  bool read_only = false;
  std::chrono::milliseconds max_execution_time{};
  std::chrono::milliseconds busy_timeout{};
  std::size_t checkpoint_threshold_bytes = 0;
  NullOrder default_null_order;
  Optimizations optimizations;
  gpu::GpuMode gpu_mode = gpu::GpuMode::kAuto;
  std::optional<std::size_t> gpu_memory_limit_bytes;
  HttpOptions http;
  std::map<std::string_view, std::string> texts;  // What each was last given, by name.

  static Settings defaults();
};

struct Setting {
  std::string_view name;
  std::string_view alias;
  std::string (*default_text)();
  void (*parse)(Settings& settings, std::string_view text);
  Value (*read)(const Settings& settings) = nullptr;  // Null if the value is the text that it was given.

  // Throws if `text` is no value that the setting can take now.
  void assign(Settings& settings, std::string_view text) const;
  Value value(const Settings& settings) const {
    return read ? read(settings) : Value::varchar(settings.texts.at(name));
  }
};

std::span<const Setting> all_settings();
// By name or alias, in any case. Throws kUnknownSetting.
const Setting& find_setting(std::string_view name);

}  // namespace tiercel

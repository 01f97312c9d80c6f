#include "api/settings.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <vector>

#include "common/ascii.h"
#include "common/error.h"
#include "common/size_text.h"
#include "common/system.h"
#include "types/text.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxThreads = 1024;
constexpr std::size_t kUnlimitedBytes = std::numeric_limits<std::size_t>::max();

[[noreturn]] void throw_bad_value(std::string_view name, std::string_view text, std::string_view wanted) {
  throw Error(ErrorCode::kInvalidArgument, "{} must be {}, not '{}'", name, wanted, text);
}

std::size_t parse_size(std::string_view name, std::string_view text) {
  std::string spelling = ascii_lower(text);
  std::erase(spelling, ' ');
  if (spelling == "none" || spelling == "-1") return kUnlimitedBytes;
  const double bytes = parse_size_text(spelling);
  if (!(bytes >= 1)) throw_bad_value(name, text, "a size such as '2GB', '512MiB' or '50%', or 'none'");
  return bytes < 0x1p63 ? static_cast<std::size_t>(bytes) : kUnlimitedBytes;
}

Value size_value(std::size_t bytes) { return Value::varchar(bytes == kUnlimitedBytes ? "none" : size_text(bytes)); }

void assign_memory_limit(Settings& settings, std::string_view text) {
  settings.memory_limit_bytes = parse_size("memory_limit", text);
}

void assign_checkpoint_threshold(Settings& settings, std::string_view text) {
  settings.checkpoint_threshold_bytes = parse_size("checkpoint_threshold", text);
}

int parse_count(std::string_view name, std::string_view text, int least, int most, std::string_view wanted) {
  Int128 count = 0;
  if (!parse_integer(text, count) || count < least || count > most) throw_bad_value(name, text, wanted);
  return static_cast<int>(count);
}

void assign_busy_timeout(Settings& settings, std::string_view text) {
  settings.busy_timeout = std::chrono::milliseconds(
      parse_count("busy_timeout", text, 0, std::numeric_limits<std::int32_t>::max(), "a number of milliseconds"));
}

void assign_max_execution_time(Settings& settings, std::string_view text) {
  Int128 count = 0;
  if (!parse_integer(text, count) || count != static_cast<std::int64_t>(count)) {
    throw_bad_value("max_execution_time", text, "a number of milliseconds");
  }
  settings.max_execution_time = std::chrono::milliseconds(static_cast<std::int64_t>(count));
}

void assign_http_timeout(Settings& settings, std::string_view text) {
  settings.http.timeout = std::chrono::seconds(parse_count("http_timeout", text, 1, 86'400, "from 1 to 86400 seconds"));
}

void assign_http_retries(Settings& settings, std::string_view text) {
  settings.http.retries = parse_count("http_retries", text, 0, 100, "a number from 0 to 100");
}

void assign_http_retry_wait(Settings& settings, std::string_view text) {
  settings.http.retry_wait =
      std::chrono::milliseconds(parse_count("http_retry_wait_ms", text, 0, 60'000, "from 0 to 60000 milliseconds"));
}

void assign_ca_cert_file(Settings& settings, std::string_view text) { settings.http.ca_cert_file = text; }

void assign_threads(Settings& settings, std::string_view text) {
  Int128 count = 0;
  if (!parse_integer(text, count) || count < 1 || count > Int128{kMaxThreads}) {
    throw_bad_value("threads", text, fmt::format("a number from 1 to {}", kMaxThreads));
  }
  settings.thread_count = static_cast<std::size_t>(count);
}

void assign_temp_directory(Settings& settings, std::string_view text) {
  if (!settings.enable_external_access) {
    throw Error(ErrorCode::kPermission, "temp_directory cannot be changed while enable_external_access is off");
  }
  settings.spill.temp.directory = text;
}

// A percentage would be of the host's memory.
std::optional<std::size_t> parse_size_or_auto(std::string_view name, std::string_view text) {
  if (text.find('%') != std::string_view::npos) throw_bad_value(name, text, "a size such as '8GB', or 'auto'");
  return equal_ignoring_case(text, "auto") ? std::nullopt : std::optional(parse_size(name, text));
}

void assign_max_temp_directory_size(Settings& settings, std::string_view text) {
  settings.spill.temp.max_bytes = parse_size_or_auto("max_temp_directory_size", text);
}

void assign_force_spilling(Settings& settings, std::string_view text) {
  if (!parse_boolean(text, settings.spill.forced)) throw_bad_value("force_spilling", text, "true or false");
}

void assign_enable_external_access(Settings& settings, std::string_view text) {
  bool enable = false;
  if (!parse_boolean(text, enable)) throw_bad_value("enable_external_access", text, "true or false");
  if (enable && !settings.enable_external_access) {
    throw Error(ErrorCode::kPermission, "enable_external_access cannot be switched back on");
  }
  settings.enable_external_access = enable;
}

void assign_default_null_order(Settings& settings, std::string_view text) {
  constexpr std::pair<std::string_view, NullOrder> kOrders[] = {{"nulls_last", {false, false}},
                                                                {"last", {false, false}},
                                                                {"nulls_first", {true, true}},
                                                                {"first", {true, true}},
                                                                {"nulls_first_on_asc_last_on_desc", {true, false}},
                                                                {"sqlite", {true, false}},
                                                                {"mysql", {true, false}},
                                                                {"nulls_last_on_asc_first_on_desc", {false, true}},
                                                                {"postgres", {false, true}}};
  std::string spelling = ascii_lower(text);
  std::ranges::replace(spelling, ' ', '_');
  for (const auto& [name, order] : kOrders) {
    if (name != spelling) continue;
    settings.default_null_order = order;
    return;
  }
  throw_bad_value("default_null_order", text, "'nulls_last', 'nulls_first', 'sqlite' or 'postgres'");
}

void assign_disabled_optimizations(Settings& settings, std::string_view text) {
  settings.optimizations = Optimizations::without(text);
}

void assign_gpu(Settings& settings, std::string_view text) {
  const std::string mode = ascii_lower(text);
  if (mode != "auto" && mode != "off" && mode != "force") throw_bad_value("gpu", text, "'auto', 'off' or 'force'");
  settings.gpu_mode = mode == "auto" ? gpu::GpuMode::kAuto : mode == "off" ? gpu::GpuMode::kOff : gpu::GpuMode::kForce;
}

void assign_gpu_memory_limit(Settings& settings, std::string_view text) {
  settings.gpu_memory_limit_bytes = parse_size_or_auto("gpu_memory_limit", text);
}

void assign_access_mode(Settings& settings, std::string_view text) {
  const std::string mode = ascii_lower(text);
  settings.read_only = mode == "read_only";
  if (!settings.read_only && mode != "automatic" && mode != "read_write") {
    throw_bad_value("access_mode", text, "'automatic', 'read_only' or 'read_write'");
  }
}

constexpr Setting kSettings[] = {
    {"threads", "worker_threads", [] { return std::to_string(std::min(available_cpu_count(), kMaxThreads)); },
     assign_threads, [](const Settings& now) { return Value::bigint(static_cast<std::int64_t>(now.thread_count)); }},
    {"memory_limit", "max_memory", [] { return std::string("80%"); }, assign_memory_limit,
     [](const Settings& now) { return size_value(now.memory_limit_bytes); }},
    {"temp_directory", "", default_temp_directory, assign_temp_directory},
    {"max_temp_directory_size", "", [] { return std::string("auto"); }, assign_max_temp_directory_size},
    {"force_spilling", "", [] { return std::string("false"); }, assign_force_spilling,
     [](const Settings& now) { return Value::boolean(now.spill.forced); }},
    {"enable_external_access", "", [] { return std::string("true"); }, assign_enable_external_access,
     [](const Settings& now) { return Value::boolean(now.enable_external_access); }},
    {"default_null_order", "null_order", [] { return std::string("nulls_last"); }, assign_default_null_order},
    {"disabled_optimizations", "", [] { return std::string(); }, assign_disabled_optimizations},
    {"gpu", "", [] { return std::string("auto"); }, assign_gpu},
    {"gpu_memory_limit", "", [] { return std::string("auto"); }, assign_gpu_memory_limit},
    {"access_mode", "", [] { return std::string("automatic"); }, assign_access_mode},
    {"max_execution_time", "", [] { return std::string("0"); }, assign_max_execution_time,
     [](const Settings& now) { return Value::bigint(now.max_execution_time.count()); }},
    {"busy_timeout", "", [] { return std::string("5000"); }, assign_busy_timeout,
     [](const Settings& now) { return Value::bigint(now.busy_timeout.count()); }},
    {"checkpoint_threshold", "wal_autocheckpoint", [] { return std::string("16MiB"); }, assign_checkpoint_threshold,
     [](const Settings& now) { return size_value(now.checkpoint_threshold_bytes); }},
    {"http_timeout", "", [] { return std::string("30"); }, assign_http_timeout,
     [](const Settings& now) { return Value::bigint(now.http.timeout.count()); }},
    {"http_retries", "", [] { return std::string("3"); }, assign_http_retries,
     [](const Settings& now) { return Value::bigint(now.http.retries); }},
    {"http_retry_wait_ms", "", [] { return std::string("100"); }, assign_http_retry_wait,
     [](const Settings& now) { return Value::bigint(now.http.retry_wait.count()); }},
    {"ca_cert_file", "", [] { return std::string(); }, assign_ca_cert_file},
};

}  // namespace

void Setting::assign(Settings& settings, std::string_view text) const {
  parse(settings, text);
  settings.texts[name] = text;
}

Settings Settings::defaults() {
  Settings settings;
  for (const Setting& setting : kSettings) setting.assign(settings, setting.default_text());
  return settings;
}

std::span<const Setting> all_settings() { return kSettings; }

const Setting& find_setting(std::string_view name) {
  std::vector<std::string> names;
  for (const Setting& setting : kSettings) {
    if (equal_ignoring_case(name, setting.name)) return setting;
    if (!name.empty() && equal_ignoring_case(name, setting.alias)) return setting;
    names.emplace_back(setting.name);
  }
  throw Error(ErrorCode::kUnknownSetting, "there is no setting named \"{}\"", name).suggest(closest_name(name, names));
}

}  // namespace tiercel

#include "api/database.h"

#include <algorithm>

#include "common/error.h"
#include "remote/secrets.h"

namespace tiercel {

StoreOptions store_options(std::string_view path, bool read_only) {
  const bool in_memory = path.empty() || path.starts_with(":memory:");
  if (in_memory && read_only) throw Error(ErrorCode::kInvalidArgument, "an in-memory database cannot be read-only");
  if (path.find("://") != std::string_view::npos) {
    throw Error(ErrorCode::kUnsupported, "opening a database at a URL is not supported").hint("ATTACH it");
  }
  return {.path = std::string(in_memory ? "" : path), .read_only = read_only};
}

Database::Database(const StoreOptions& first, Settings settings)
    : memory_(std::make_shared<MemoryPool>()),
      secrets_(std::make_shared<Secrets>()),
      http_connections_(std::make_shared<HttpConnections>()),
      accelerator_(*memory_),
      attachments_(first, *memory_, [this] { accelerator_.stop_prefetching(); }) {
  configure(std::move(settings));
}

std::shared_ptr<const Configuration> Database::configuration() const {
  const std::scoped_lock lock(configuration_mutex_);
  return configuration_;
}

void Database::set(const Setting& setting, std::string_view text) {
  const std::scoped_lock lock(configuration_mutex_);
  Settings settings = configuration_->settings;
  setting.assign(settings, text);
  if (settings.read_only != configuration_->settings.read_only) {
    throw Error(ErrorCode::kInvalidArgument, "access_mode can be set only when the database is opened");
  }
  memory_->set_limit_bytes(settings.memory_limit_bytes);  // Which evicts what it can.
  accelerator_.trim();
  if (const std::size_t used_bytes = memory_->used_bytes(); settings.memory_limit_bytes < used_bytes) {
    memory_->set_limit_bytes(configuration_->settings.memory_limit_bytes);
    throw Error(ErrorCode::kOutOfMemory, "memory_limit cannot be {} bytes while {} are in use",
                settings.memory_limit_bytes, used_bytes);
  }
  configure(std::move(settings));
}

void Database::change_host_functions(FunctionRef<HostFunctionsPtr(const HostFunctionsPtr&)> change) {
  std::shared_ptr<const Configuration> replaced;  // It goes after the lock, since that may run the host's code.
  const std::scoped_lock lock(configuration_mutex_);
  auto changed = std::make_shared<Configuration>(*configuration_);
  changed->host_functions = change(changed->host_functions);
  replaced = std::exchange(configuration_, std::move(changed));
}

void Database::configure(Settings settings) {
  // A thread that scans holds a row group of a file in memory, and its own buffers.
  constexpr std::size_t kThreadBytes = std::size_t{16} << 20;
  const std::size_t thread_count =
      std::clamp<std::size_t>(settings.memory_limit_bytes / kThreadBytes, 1, settings.thread_count);
  const bool same_threads = configuration_ && configuration_->scheduler->thread_count() == thread_count;
  auto scheduler = same_threads ? configuration_->scheduler : std::make_shared<Scheduler>(thread_count);
  configuration_ = std::make_shared<const Configuration>(Configuration{
      std::move(settings), std::move(scheduler), configuration_ ? configuration_->host_functions : nullptr});
  memory_->set_limit_bytes(configuration_->settings.memory_limit_bytes);
  max_execution_time_ = configuration_->settings.max_execution_time;
  accelerator_.set_memory_limit(configuration_->settings.gpu_memory_limit_bytes);
}

}  // namespace tiercel

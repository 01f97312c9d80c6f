#include "api/database.h"

#include "common/error.h"

namespace tiercel {

Database::Database(std::string_view path) : memory_(std::make_shared<MemoryPool>()) {
  if (!path.empty() && path != ":memory:") {
    throw Error(ErrorCode::kUnsupported, "cannot open \"{}\": database files are not supported", path)
        .hint("open \":memory:\", and read Parquet or CSV with FROM 'path'");
  }
  configure(Settings::defaults());
}

std::shared_ptr<const Configuration> Database::configuration() const {
  const std::scoped_lock lock(configuration_mutex_);
  return configuration_;
}

void Database::set(const Setting& setting, std::string_view text) {
  const std::scoped_lock lock(configuration_mutex_);
  Settings settings = configuration_->settings;
  setting.assign(settings, text);
  if (const std::size_t used_bytes = memory_->used_bytes(); settings.memory_limit_bytes < used_bytes) {
    throw Error(ErrorCode::kOutOfMemory, "memory_limit cannot be {} bytes while {} are in use",
                settings.memory_limit_bytes, used_bytes);
  }
  configure(std::move(settings));
}

void Database::configure(Settings settings) {
  const bool same_threads = configuration_ && configuration_->settings.thread_count == settings.thread_count;
  auto scheduler = same_threads ? configuration_->scheduler : std::make_shared<Scheduler>(settings.thread_count);
  configuration_ = std::make_shared<const Configuration>(Configuration{std::move(settings), std::move(scheduler)});
  memory_->set_limit_bytes(configuration_->settings.memory_limit_bytes);
}

}  // namespace tiercel

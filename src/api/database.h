// What a database's connections share: memory, threads, settings and attached stores. It is safe for any number of
// threads. Every handle holds it by shared_ptr, which is why handles can be released in any order.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "api/settings.h"
#include "catalog/attachments.h"
#include "common/memory_pool.h"
#include "common/scheduler.h"
#include "common/spool.h"

namespace tiercel {

class HostFunctions;
class HttpConnections;
class Secrets;

// A statement keeps the one that it began with, whatever SET does meanwhile.
struct Configuration {
  Settings settings;
  std::shared_ptr<Scheduler> scheduler;
  std::shared_ptr<const HostFunctions> host_functions;  // Null until the host adds one.

  WriteContext write_context(const std::atomic<bool>& interrupted) const {
    return {*scheduler, interrupted, settings.busy_timeout, settings.checkpoint_threshold_bytes};
  }
};

// Where a store that ATTACH or tiercel_open() names lives.
StoreOptions store_options(std::string_view path, bool read_only);

class Database {
 public:
  // `path` is a file, or else empty or ":memory:".
  Database(std::string_view path, const Settings& settings)
      : Database(store_options(path, settings.read_only), settings) {}
  Database(const StoreOptions& first, Settings settings);

  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }
  SpillTotals& spill_totals() { return spill_totals_; }
  gpu::Accelerator& accelerator() { return accelerator_; }
  // For the row that says how many rows a statement changed. It is read after the commit, so memory_limit must not
  // refuse it: the caller would take the change for undone.
  const std::shared_ptr<MemoryPool>& count_memory() const { return count_memory_; }
  Attachments& attachments() { return attachments_; }
  const std::shared_ptr<Secrets>& secrets() const { return secrets_; }
  const std::shared_ptr<HttpConnections>& http_connections() const { return http_connections_; }
  KeptInput& kept_input() { return kept_input_; }

  std::shared_ptr<const Configuration> configuration() const;
  // The setting, without a lock.
  std::chrono::milliseconds max_execution_time() const { return max_execution_time_; }
  // Changes nothing if it throws.
  void set(const Setting& setting, std::string_view text);
  // Replaces the host's functions with what `change` makes of them.
  using HostFunctionsPtr = std::shared_ptr<const HostFunctions>;
  void change_host_functions(FunctionRef<HostFunctionsPtr(const HostFunctionsPtr&)> change);

 private:
  void configure(Settings settings);

  std::shared_ptr<MemoryPool> memory_;  // Declared first, so that it outlives the tables.
  std::shared_ptr<MemoryPool> count_memory_ = std::make_shared<MemoryPool>();
  SpillTotals spill_totals_;
  mutable std::mutex configuration_mutex_;
  std::shared_ptr<const Configuration> configuration_;  // Guarded by configuration_mutex_.
  std::atomic<std::chrono::milliseconds> max_execution_time_;
  std::shared_ptr<Secrets> secrets_;
  std::shared_ptr<HttpConnections> http_connections_;
  gpu::Accelerator accelerator_;
  Attachments attachments_;
  KeptInput kept_input_;
};

}  // namespace tiercel

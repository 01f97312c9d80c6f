// A file system in memory that keeps apart what reads return and what has reached the disk. A test can act before
// every call: to fail it, to see what a power cut would leave, or to let another process run. Each open file has locks
// of its own, so two objects that open one path stand for two processes. Any thread may use it.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <vector>

#include "common/file_system.h"

namespace tiercel::test {

enum class DiskStep : std::uint8_t {
  kLook,   // Reading, and all that concerns locks.
  kWrite,  // Also cutting, creating and removing a file.
  kSync,   // Of a file or a folder.
};

class SimulatedDisk final : public FileSystem {
 public:
  // Returns whether the step fails. A failed write leaves its first half behind. A failed sync loses some of the
  // unsynced writes for good, though reads still return them, as on Linux.
  using Hook = std::function<bool(DiskStep)>;

  explicit SimulatedDisk(std::uint64_t seed = 1) : random_(seed) {}

  // The hook is not called for the steps that it takes itself. No other thread may be using the disk.
  void set_hook(Hook hook) { hook_ = std::move(hook); }
  // Of all files together.
  void set_capacity_bytes(std::uint64_t capacity_bytes) { capacity_bytes_ = capacity_bytes; }
  std::uint64_t used_bytes() const;

  // A copy with no locks, in which what was not synced still is not.
  std::unique_ptr<SimulatedDisk> after_kill() const;
  // A copy in which each unsynced write was kept, dropped or torn, and each unsynced name kept or dropped. The seed 0
  // drops them all. Writes of up to kWholeWriteBytes are not torn.
  std::unique_ptr<SimulatedDisk> after_power_cut(std::uint64_t seed) const;
  static constexpr std::size_t kWholeWriteBytes = 64;

  bool has_file(const std::string& path) const;
  std::string content(const std::string& path) const;
  // Durably, and also under those that have the file open.
  void set_content(const std::string& path, const std::string& bytes);

  std::unique_ptr<SharedFile> open(const std::string& path, bool writable) override;
  std::unique_ptr<SharedFile> create(const std::string& path, const SharedFile* model) override;
  void remove(const std::string& path) override;
  void sync_folder_of(const std::string& real_path) override;
  std::string real_path(const std::string& path) override { return path; }
  std::uint64_t random_number() override;

 private:
  struct Inode;
  class File;
  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  bool fails(DiskStep step) const;
  std::uint64_t count_used_bytes() const;

  Hook hook_;
  std::uint64_t capacity_bytes_ = ~std::uint64_t{0};
  mutable std::mutex mutex_;
  mutable std::mt19937_64 random_;
  Names names_;
  Names durable_names_;
};

}  // namespace tiercel::test

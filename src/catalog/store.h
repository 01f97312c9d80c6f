// One attached database: its latest snapshot, the order of its commits, and its file if it has one.
// Any thread may use it. Work on it goes through a Transaction.
//
// A commit is merged into `head_` and appended to the log under commit_mutex_, is synced outside it, so that commits
// share a sync, and only then becomes `current_`, which is what readers see. A commit too large for the log is made
// by a checkpoint instead, so its rows are written once. Readers take only state_mutex_, for as long as it takes to
// copy a pointer, unless they have another process's commits to read.
#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "catalog/claims.h"
#include "catalog/merge_gate.h"
#include "catalog/writer_turns.h"
#include "common/scheduler.h"
#include "storage/file/database_file.h"

namespace tiercel {

struct StoreOptions {
  std::string path;  // Empty for a database in memory.
  bool read_only = false;
  std::size_t row_group_rows = kRowGroupRows;
  FileSystem* file_system = nullptr;   // Tests put a faulty disk here.
  std::shared_ptr<FileSystem> remote;  // Keeps `file_system` alive, for a database at a URL.
};

// What a statement that may write brings with it.
struct WriteContext {
  Scheduler& scheduler;
  const std::atomic<bool>& interrupted;
  std::chrono::milliseconds busy_timeout;    // How long to wait for a writer in another process.
  std::uint64_t checkpoint_threshold_bytes;  // The size of the log at which a commit is followed by a checkpoint.
};

struct StoreSize {
  std::uint64_t file_bytes = 0;
  std::uint64_t log_bytes = 0;
};

class Store {
 public:
  // Both pools outlive the store and its snapshots.
  Store(std::string name, const StoreOptions& options, MemoryPool& memory, BufferPool& buffers);
  // Checkpoints if this process has committed and no other is writing. If that fails, the log stays.
  ~Store();

  const std::string& name() const { return name_; }
  const StoreOptions& options() const { return options_; }
  const StorageContext& context() const { return context_; }

  StoreSize size();
  void checkpoint(const WriteContext& write);
  // A line for each problem in the file.
  std::vector<std::string> check_file(const WriteContext& write);

 private:
  friend class Transaction;
  class WriterTurn;
  struct PendingCommit {
    LogPosition position;
    SnapshotPtr snapshot;
  };

  // Returns the latest snapshot, and keeps the commits after it in the claims until end().
  SnapshotPtr begin();
  void end(std::uint64_t begun_at) noexcept;
  // While any transaction is between these two, the process is the file's writer.
  void begin_writing(const WriteContext& write);
  void end_writing() noexcept;
  EntryId new_entry_id();
  void commit(const CatalogSnapshot& base, const CatalogSnapshot& own, Claims::Holder holder,
              const WriteContext& write);

  // These need commit_mutex_.
  void read_news();
  void publish(SnapshotPtr snapshot) noexcept;
  void settle_pending() noexcept;
  void await_pending() noexcept;
  void write_checkpoint(CatalogSnapshot snapshot, Scheduler& scheduler);
  void checkpoint_if_due(const WriteContext& write) noexcept;

  std::string name_;
  StoreOptions options_;
  std::shared_ptr<DatabaseFile> file_;
  StorageContext context_;
  Claims claims_;
  MergeGate merge_gate_;

  std::optional<WriterTurns> turns_;            // Set if file_ is. Its mutex is taken before commit_mutex_.
  std::atomic<bool> is_applying_news_ = false;  // The file no longer reports it, but current_ lacks it.

  std::mutex commit_mutex_;
  SnapshotPtr head_;
  std::deque<PendingCommit> pending_;
  bool has_written_ = false;
  std::uint64_t retry_checkpoint_at_bytes_ = 0;  // After an automatic checkpoint has failed.

  std::mutex state_mutex_;  // Taken last.
  SnapshotPtr current_;
  std::vector<std::uint64_t> open_snapshots_;  // The commit number at which each open transaction began.
  EntryId next_entry_id_ = 0;
};

}  // namespace tiercel

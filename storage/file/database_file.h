// A database on disk: one copy-on-write file, and a log beside it. docs/file-format.md specifies both.
//
// It knows nothing of tables. Its content is one record, the checkpoint, followed by the records in the log. Several
// processes may have it open; one at a time is the writer.
//
// Threads: has_news(), sync(), durable_position(), check() and the extents may be used by any thread at any time. So
// may the locking calls, by one thread at a time. The caller makes all other calls one at a time.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/function_ref.h"
#include "storage/record.h"

namespace tiercel {

class FileSystem;

// Counts the records that this object has appended. It never goes back.
using LogPosition = std::uint64_t;

// What has become durable since the last look.
struct FileNews {
  // If set, it replaces all that came before. It is empty in a database that has had no checkpoint.
  std::optional<Record> checkpoint;
  std::vector<Record> commits;
};

class DatabaseFile : public ExtentStore {
 public:
  // Creates the file if it is missing or empty, unless `read_only`. A file that is not a Tiercel database, or has a
  // newer format, is refused and left untouched. A null `file_system` stands for the real one.
  static std::shared_ptr<DatabaseFile> open(const std::string& path, bool read_only, FileSystem* file_system = nullptr);

  virtual const std::string& path() const = 0;

  // Whether another process may have committed. It is asked before every transaction, so it is cheap; it never waits,
  // and is false while this process is the writer and has read the news.
  virtual bool has_news() const = 0;
  // The first call gives the whole database. It never waits for a writer, and never gives a commit that has failed.
  virtual FileNews read_news() = 0;
  // Makes the next read_news() give the whole database again, for a caller that could not use the last.
  virtual void forget_news() = 0;

  // Waits for other processes, calling `check_interrupt` meanwhile. Throws kConflict when the time is up. The caller
  // then reads the news, before it changes anything.
  virtual void lock_for_writing(std::chrono::milliseconds timeout, FunctionRef<void()> check_interrupt) = 0;
  // The same without waiting. Returns false if another process has the lock, or is waiting for it.
  virtual bool try_lock_for_writing() = 0;
  virtual void unlock_for_writing() noexcept = 0;
  // Whether another process is waiting for its turn. Any thread may ask.
  virtual bool has_waiting_writers() const = 0;

  // Adds a record to the log, not yet durably. If it throws, the log is as it was.
  virtual LogPosition append(std::string_view record) = 0;
  // Returns once the record is durable. Threads that wait together share one sync. If that fails, it throws kIo for
  // every record that was not durable, and append() and checkpoint() throw until drop_failed_records() is called.
  virtual void sync(LogPosition position) = 0;
  // Every record up to here is durable, or has been dropped.
  virtual LogPosition durable_position() const = 0;
  // Whether a sync has failed, so that durable_position() stands still and the records past it are lost.
  virtual bool has_failed_records() const = 0;
  // Lets writing go on. If they could not be taken out of the log, it is refused until the file is opened again.
  virtual void drop_failed_records() noexcept = 0;
  // Of the records in the log: 0 if there is none.
  virtual std::uint64_t log_bytes() const = 0;
  // Of the file, without its log.
  virtual std::uint64_t size_bytes() const = 0;

  // Makes `record` the whole content, durably and in one step, and empties the log, in which every record must be
  // durable. If it throws, the content is as it was.
  virtual void checkpoint(const Record& record) = 0;
  // With an empty log: if much of the file is free, moves extents towards its start and cuts it. A failure changes
  // nothing that matters, so it is not reported.
  virtual void shrink() noexcept = 0;

  // Reads the roots, the log and every extent from the disk. Returns a line for each problem.
  virtual std::vector<std::string> check(FunctionRef<void()> check_interrupt) = 0;
};

}  // namespace tiercel

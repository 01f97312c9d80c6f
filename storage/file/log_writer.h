// Appends to the log, with group commit. Records wait in memory, in room that the file already has for them. The first
// thread to want one durable writes them all as one frame and syncs, while the next frame fills.
//
// The methods shared with DatabaseFile mean the same, and any thread may call them. The others need a time when no
// record is waiting.
#pragma once

#include <condition_variable>
#include <exception>

#include "storage/file/database_file.h"
#include "storage/file/locks.h"
#include "storage/file/log_frames.h"

namespace tiercel::dbfile {

class LogWriter {
 public:
  // `database` was opened by its real path.
  LogWriter(FileSystem& file_system, SharedFile& database, ChangeSignal& signal, std::string path);

  const std::string& path() const { return path_; }
  // The end of the frames that this process has read or made durable.
  LogCursor cursor() const;
  // Goes on from what was read, or from a new root.
  void resume(const Root& root, const LogCursor& cursor) noexcept;
  // The process is no longer the writer.
  void pause() noexcept;
  // Both are for a log that has no frame of the current root.
  void clear_file();
  void remove_file();

  LogPosition append(std::string_view record);
  void sync(LogPosition position);
  LogPosition durable_position() const;
  bool has_failed_records() const;
  void drop_failed_records() noexcept;
  std::uint64_t log_bytes() const;
  // Throws unless every record is durable.
  void require_settled() const;

 private:
  // The records in (after, last].
  struct Failure {
    LogPosition after;
    LogPosition last;
    std::exception_ptr cause;
  };

  Receipt read_receipt() const;
  void prepare_file();
  void open_file();
  void secure_last_frame(SharedFile& log);
  void write_receipt(const LogCursor& cursor) noexcept;
  void reserve(std::uint64_t size_bytes);
  void write_zeros_to(std::uint64_t size_bytes);
  void lead(std::unique_lock<std::mutex>& lock) noexcept;
  void take_back_frame() noexcept;

  FileSystem& file_system_;
  SharedFile& database_;
  ChangeSignal& signal_;
  const std::string path_;

  mutable std::mutex mutex_;
  std::condition_variable frame_ended_;
  // The leader reads these three without the mutex. Nothing changes them while there is one.
  std::unique_ptr<SharedFile> file_;  // Null until the first append after resume().
  Root root_;
  LogCursor cursor_;
  std::uint64_t file_bytes_ = 0;
  std::uint64_t leader_bytes_ = 0;  // Of the frame being written, or 0.
  FrameBuilder waiting_;
  LogPosition appended_ = 0;
  LogPosition durable_ = 0;
  bool has_checked_names_ = false;  // In this turn as the writer.
  bool has_failed_ = false;
  // A thread may ask about its record long after that was dropped. There is always room for one more.
  std::vector<Failure> failures_;
};

}  // namespace tiercel::dbfile

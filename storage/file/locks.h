// How the processes that have a database open tell each other what they are doing. Each holds locks on bytes of the
// database file, most of them far past its end. The system ends a process's locks with it, so nothing is left to clean.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "common/function_ref.h"
#include "storage/file/layout.h"

namespace tiercel::dbfile {

// Writers are served in the order in which they came. Throws kConflict when the time is up.
void lock_writer(SharedFile& file, std::chrono::milliseconds timeout, FunctionRef<void()> check_interrupt);
bool try_lock_writer(SharedFile& file);
void unlock_writer(SharedFile& file) noexcept;
bool has_waiting_writers(const SharedFile& file);
Error busy_error(const std::string& path);

// A hold keeps other writers away from bytes that no root lists.
void hold_range(SharedFile& file, FileRange range);
void release_range(SharedFile& file, FileRange range) noexcept;
std::vector<FileRange> ranges_held_by_others(const SharedFile& file);

// A pin keeps other writers away from all that a root lists. Any thread may use this, and it outlives its pins.
class RootPins {
 public:
  class Pin;
  using PinPtr = std::shared_ptr<const Pin>;

  explicit RootPins(SharedFile& file) : file_(file) {}

  // It protects only a root that is seen in a slot afterwards, or has yet to be written.
  PinPtr pin(Serial root);
  // As ranges of serial numbers.
  std::vector<FileRange> pinned_by_others() const;
  std::vector<FileRange> pinned_by_any() const;

 private:
  SharedFile& file_;
  mutable std::mutex mutex_;
  std::map<Serial, std::size_t> counts_;
};

// Keeps readers from a change until it is durable, and tells them when to look again.
//
// The writer locks the change's serial number, puts a new value in the file's notice, makes the change, syncs, and
// unlocks. So a reader that finds such a lock may trust all before it; one that finds none may trust all that it
// reads until the notice changes.
class ChangeSignal {
 public:
  ChangeSignal(SharedFile& file, std::uint64_t random_number) : file_(file), next_notice_(random_number) {}

  // For the writer, one change at a time.
  void begin_change(Serial serial);
  void end_change() noexcept;
  // Makes the others look again.
  void post_notice();
  // After a failure that could not be undone for certain. A change that has not been ended stays hidden from others.
  void refuse_writes() noexcept { refuses_writes_ = true; }
  bool refuses_writes() const { return refuses_writes_; }
  void require_writable() const;

  std::optional<Serial> unfinished_change() const;
  std::uint64_t read_notice() const { return read_structure<std::uint64_t>(file_, kNoticeOffset); }
  // Says that this process knows of every change up to that notice.
  void acknowledge(std::uint64_t notice) { known_notice_ = notice; }
  bool has_new_notice() const { return read_notice() != known_notice_; }

 private:
  SharedFile& file_;
  std::uint64_t next_notice_;
  std::atomic<std::uint64_t> known_notice_ = 0;
  std::atomic<Serial> own_change_ = 0;
  std::atomic<bool> refuses_writes_ = false;
};

}  // namespace tiercel::dbfile

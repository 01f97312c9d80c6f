// Shares a file's writer lock among the transactions of one process. The first to write takes it, and the last to end
// gives it back. Any thread may use it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "storage/file/database_file.h"

namespace tiercel {

class WriterTurns {
 public:
  explicit WriterTurns(DatabaseFile& file) : file_(file) {}

  // Calls `begin_turn` if it had to take the lock, before any other thread can enter. Throws kConflict if another
  // process has the lock for all of `timeout`.
  void enter(std::chrono::milliseconds timeout, FunctionRef<void()> check_interrupt, FunctionRef<void()> begin_turn);
  void leave() noexcept;

 private:
  void take_lock(std::unique_lock<std::mutex>& lock, std::chrono::milliseconds timeout,
                 FunctionRef<void()> check_interrupt);

  DatabaseFile& file_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t writer_count_ = 0;
  bool is_queuing_ = false;  // One thread waits for another process, without mutex_, and the others wait for it.
};

}  // namespace tiercel

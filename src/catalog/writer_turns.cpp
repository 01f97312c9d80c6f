#include "catalog/writer_turns.h"

#include <algorithm>

#include "storage/file/locks.h"

namespace tiercel {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// Transactions that overlap would keep the lock for ever, so while another process waits, a new one lets those that are
// open end first. It gives up soon, since its own thread may be the one that has them open.
constexpr milliseconds kLongestYield{250};
constexpr milliseconds kInterruptCheckPeriod{5};

}  // namespace

void WriterTurns::enter(milliseconds timeout, FunctionRef<void()> check_interrupt, FunctionRef<void()> begin_turn) {
  const Clock::time_point arrival = Clock::now();
  std::unique_lock lock(mutex_);
  milliseconds waited{0};
  while (is_queuing_ ||
         (writer_count_ > 0 && waited < std::min(timeout, kLongestYield) && file_.has_waiting_writers())) {
    if (waited >= timeout) throw dbfile::busy_error(file_.path());
    check_interrupt();
    changed_.wait_for(lock, kInterruptCheckPeriod);
    waited = std::chrono::duration_cast<milliseconds>(Clock::now() - arrival);
  }
  if (writer_count_ == 0) {
    take_lock(lock, timeout - waited, check_interrupt);
    try {
      begin_turn();
    } catch (...) {
      file_.unlock_for_writing();
      throw;
    }
  }
  ++writer_count_;
}

void WriterTurns::take_lock(std::unique_lock<std::mutex>& lock, milliseconds timeout,
                            FunctionRef<void()> check_interrupt) {
  if (file_.try_lock_for_writing()) return;
  is_queuing_ = true;
  lock.unlock();
  std::exception_ptr failure;
  try {
    file_.lock_for_writing(timeout, check_interrupt);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  is_queuing_ = false;
  changed_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void WriterTurns::leave() noexcept {
  const std::scoped_lock lock(mutex_);
  if (--writer_count_ != 0) return;
  file_.unlock_for_writing();
  changed_.notify_all();
}

}  // namespace tiercel

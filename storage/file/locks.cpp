#include "storage/file/locks.h"

#include <algorithm>
#include <thread>

namespace tiercel::dbfile {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

constexpr FileRange lock_area(std::uint64_t index) { return {index * 2 * kNumberLimit, kNumberLimit}; }
constexpr FileRange kHolds = lock_area(0);
constexpr FileRange kWriter = {lock_area(1).offset, 1};
constexpr FileRange kQueue = lock_area(2);
constexpr FileRange kChanges = lock_area(3);
constexpr FileRange kPins = lock_area(4);

constexpr microseconds kShortestSleep{50};
constexpr microseconds kLongestSleep{5'000};
// A waiter that leaves the free lock untaken for this long has been stopped, and is passed.
constexpr microseconds kPatience{100'000};

FileRange byte_in(FileRange area, std::uint64_t number) { return {area.offset + number, 1}; }

void lock_shared(SharedFile& file, FileRange range) {
  if (file.try_lock(range, LockMode::kShared)) return;
  throw Error(ErrorCode::kConflict, "cannot use \"{}\": another program has a conflicting lock on it", file.path());
}

// Relative to the area.
std::vector<FileRange> find_all_locks(const SharedFile& file, FileRange area) {
  std::vector<FileRange> locks;
  for (std::vector<FileRange> unsearched = {area}; !unsearched.empty();) {
    const FileRange range = unsearched.back();
    unsearched.pop_back();
    const std::optional<FileRange> found = range.size_bytes == 0 ? std::nullopt : file.find_lock(range);
    if (!found) continue;
    locks.push_back({found->offset - area.offset, found->size_bytes});
    unsearched.push_back({range.offset, found->offset - range.offset});
    unsearched.push_back({found->end(), range.end() - found->end()});
  }
  return locks;
}

// A waiter's place is a lock on the time at which it came.
class QueuePlace {
 public:
  QueuePlace(SharedFile& file, Clock::time_point arrival)
      : file_(file), ticket_(1 + std::chrono::duration_cast<microseconds>(arrival.time_since_epoch()).count()) {
    lock_shared(file_, byte_in(kQueue, ticket_));
  }
  QueuePlace(const QueuePlace&) = delete;
  ~QueuePlace() { file_.unlock(byte_in(kQueue, ticket_)); }

  bool is_first() const { return !file_.find_lock({kQueue.offset, ticket_}); }

 private:
  SharedFile& file_;
  std::uint64_t ticket_;
};

}  // namespace

// A lock cannot be awaited with a timeout but by signals, which belong to the host. So a waiter sleeps and looks again.
void lock_writer(SharedFile& file, std::chrono::milliseconds timeout, FunctionRef<void()> check_interrupt) {
  if (try_lock_writer(file)) return;
  const Clock::time_point arrival = Clock::now();
  const QueuePlace place(file, arrival);
  for (Clock::time_point last_seen_held = arrival;;) {
    const Clock::time_point now = Clock::now();
    if (file.find_lock(kWriter)) {
      last_seen_held = now;
    } else if ((place.is_first() || now - last_seen_held > kPatience) && file.try_lock(kWriter, LockMode::kExclusive)) {
      return;
    }
    const auto waited = std::chrono::duration_cast<microseconds>(now - arrival);
    if (std::chrono::duration_cast<std::chrono::milliseconds>(waited) >= timeout) throw busy_error(file.path());
    check_interrupt();
    std::this_thread::sleep_for(std::clamp(waited / 8, kShortestSleep, kLongestSleep));
  }
}

bool try_lock_writer(SharedFile& file) {
  return !has_waiting_writers(file) && file.try_lock(kWriter, LockMode::kExclusive);
}

void unlock_writer(SharedFile& file) noexcept { file.unlock(kWriter); }

bool has_waiting_writers(const SharedFile& file) { return file.find_lock(kQueue).has_value(); }

Error busy_error(const std::string& path) {
  return Error(ErrorCode::kConflict, "write conflict: another process is writing to \"{}\"", path)
      .hint("try again, or raise busy_timeout");
}

void hold_range(SharedFile& file, FileRange range) { lock_shared(file, range); }

void release_range(SharedFile& file, FileRange range) noexcept { file.unlock(range); }

std::vector<FileRange> ranges_held_by_others(const SharedFile& file) { return find_all_locks(file, kHolds); }

class RootPins::Pin {
 public:
  Pin(RootPins& pins, Serial root) : pins_(pins), root_(root) {
    const std::scoped_lock lock(pins_.mutex_);
    lock_shared(pins_.file_, byte_in(kPins, root_));
    ++pins_.counts_[root_];
  }
  Pin(const Pin&) = delete;
  ~Pin() {
    const std::scoped_lock lock(pins_.mutex_);
    if (--pins_.counts_[root_] != 0) return;
    pins_.counts_.erase(root_);
    pins_.file_.unlock(byte_in(kPins, root_));
  }

 private:
  RootPins& pins_;
  Serial root_;
};

RootPins::PinPtr RootPins::pin(Serial root) { return std::make_shared<const Pin>(*this, root); }

std::vector<FileRange> RootPins::pinned_by_others() const { return find_all_locks(file_, kPins); }

std::vector<FileRange> RootPins::pinned_by_any() const {
  std::vector<FileRange> pinned = pinned_by_others();
  const std::scoped_lock lock(mutex_);
  for (const auto& [root, count] : counts_) pinned.push_back({root, 1});
  return pinned;
}

void ChangeSignal::begin_change(Serial serial) {
  require_writable();
  TIERCEL_CHECK(serial < kNumberLimit && file_.try_lock(byte_in(kChanges, serial), LockMode::kExclusive));
  own_change_ = serial;
  try {
    post_notice();
  } catch (...) {
    end_change();
    throw;
  }
}

void ChangeSignal::post_notice() {
  acknowledge(++next_notice_);
  file_.write(kNoticeOffset, bytes_of(next_notice_));
}

void ChangeSignal::end_change() noexcept { file_.unlock(byte_in(kChanges, own_change_.exchange(0))); }

void ChangeSignal::require_writable() const {
  if (!refuses_writes_) return;
  throw Error(ErrorCode::kIo, "cannot write \"{}\": an earlier write failed, and could not be undone", file_.path())
      .hint("close the database and open it again");
}

std::optional<Serial> ChangeSignal::unfinished_change() const {
  if (const Serial own = own_change_) return own;
  const std::optional<FileRange> lock = file_.find_lock(kChanges);
  return lock ? std::optional(lock->offset - kChanges.offset) : std::nullopt;
}

}  // namespace tiercel::dbfile

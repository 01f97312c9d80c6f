#include "storage/file/log_writer.h"

#include <algorithm>
#include <utility>

namespace tiercel::dbfile {
namespace {

constexpr std::uint64_t kLeastGrowthBytes = std::uint64_t{16} << 10;
constexpr std::uint64_t kMostGrowthBytes = std::uint64_t{1} << 20;
constexpr std::array<std::byte, 4 * kBlockBytes> kZeros{};

// Each thread gets an error of its own, since callers add to what they catch.
[[noreturn]] void throw_copy(const std::exception_ptr& cause) {
  try {
    std::rethrow_exception(cause);
  } catch (const Error& error) {
    throw Error(error);
  }
}

}  // namespace

LogWriter::LogWriter(FileSystem& file_system, SharedFile& database, ChangeSignal& signal, std::string path)
    : file_system_(file_system), database_(database), signal_(signal), path_(std::move(path)) {}

LogCursor LogWriter::cursor() const {
  const std::scoped_lock lock(mutex_);
  return cursor_;
}

void LogWriter::resume(const Root& root, const LogCursor& cursor) noexcept {
  const std::scoped_lock lock(mutex_);
  root_ = root;
  cursor_ = cursor;
  file_.reset();
}

// Another process may remove a log that has no frames.
void LogWriter::pause() noexcept {
  const std::scoped_lock lock(mutex_);
  has_checked_names_ = false;
  if (cursor_.at_start()) file_.reset();
}

void LogWriter::clear_file() {
  if (!database_.is_at_path()) return;
  if (const std::unique_ptr<SharedFile> file = file_system_.open(path_, true)) file->cut(0);
}

// A log that has lost all of its frames stays, since the file would not open without it.
void LogWriter::remove_file() {
  if (database_.is_at_path() && read_receipt().root_salt != root_.salt) file_system_.remove(path_);
}

Receipt LogWriter::read_receipt() const { return read_structure<Receipt>(database_, kReceiptOffset); }

// Recovery finds the log by the file's name, so a commit is durable only while both files keep theirs.
void LogWriter::prepare_file() {
  if (file_ && !has_checked_names_ && !(database_.is_at_path() && file_->is_at_path())) file_.reset();
  if (!file_) open_file();
  has_checked_names_ = true;
}

void LogWriter::open_file() {
  // The name may by now be that of another database's log.
  if (!database_.is_at_path()) {
    throw Error(ErrorCode::kIo, "cannot write \"{}\": it was moved or removed while it was open", database_.path());
  }
  std::unique_ptr<SharedFile> file =
      cursor_.at_start() ? file_system_.create(path_, &database_) : file_system_.open(path_, true);
  if (!file) {
    throw Error(ErrorCode::kIo, "cannot write \"{}\": it was moved or removed while it was open", path_)
        .hint("run CHECKPOINT, which saves the commits that it had");
  }
  if (cursor_.at_start()) {
    file->cut(0);
    file_system_.sync_folder_of(path_);
  } else {
    secure_last_frame(*file);
  }
  file_bytes_ = file->size_bytes();
  file_ = std::move(file);
}

// Its writer may have died before the sync, or have seen that fail and been unable to take the frame back.
void LogWriter::secure_last_frame(SharedFile& log) {
  if (log.size_bytes() < cursor_.offset)
    throw damage_at(path_, log.size_bytes(), "it has lost commits that it had before");
  if (read_receipt().payload_checksum == cursor_.checksum) return;
  std::vector<std::byte> frame(cursor_.offset - cursor_.frame_offset);
  frame.resize(log.read(cursor_.frame_offset, frame));
  log.write(cursor_.frame_offset, frame);
  log.sync();
}

void LogWriter::write_receipt(const LogCursor& cursor) noexcept {
  try {
    database_.write(kReceiptOffset, bytes_of(Receipt{cursor.checksum, root_.salt}));
  } catch (const std::exception&) {
    // The frame is durable without it.
  }
}

void LogWriter::write_zeros_to(std::uint64_t size_bytes) {
  while (file_bytes_ < size_bytes) {
    const std::size_t count = std::min<std::uint64_t>(kZeros.size(), size_bytes - file_bytes_);
    file_->write(file_bytes_, std::span(kZeros).first(count));
    file_bytes_ += count;
  }
}

// Growing in steps spares most syncs the file's metadata, and a full disk fails one record rather than a whole frame.
void LogWriter::reserve(std::uint64_t size_bytes) {
  if (size_bytes <= file_bytes_) return;
  try {
    write_zeros_to(round_up(size_bytes + std::clamp(file_bytes_, kLeastGrowthBytes, kMostGrowthBytes), kZeros.size()));
  } catch (const Error&) {
    write_zeros_to(size_bytes);
  }
}

LogPosition LogWriter::append(std::string_view record) {
  const std::scoped_lock lock(mutex_);
  if (has_failed_) throw_copy(failures_.back().cause);
  signal_.require_writable();
  prepare_file();
  if (failures_.size() == failures_.capacity()) failures_.reserve(2 * failures_.size() + 1);
  reserve(cursor_.offset + leader_bytes_ + waiting_.size_bytes(record.size()));
  waiting_.add(record);
  return ++appended_;
}

void LogWriter::sync(LogPosition position) {
  std::unique_lock lock(mutex_);
  TIERCEL_CHECK(position <= appended_);
  while (position > durable_ && !has_failed_) {
    if (leader_bytes_ == 0) {
      lead(lock);
    } else {
      frame_ended_.wait(lock);
    }
  }
  const auto failure = std::ranges::lower_bound(failures_, position, {}, &Failure::last);
  if (failure != failures_.end() && position > failure->after) throw_copy(failure->cause);
}

void LogWriter::lead(std::unique_lock<std::mutex>& lock) noexcept {
  FrameBuilder frame = std::exchange(waiting_, {});
  const LogPosition last = appended_;
  leader_bytes_ = frame.size_bytes();
  lock.unlock();
  bool has_begun = false;
  try {
    signal_.begin_change(cursor_.serial + 1);
    has_begun = true;
    const LogCursor after = frame.write(*file_, root_, cursor_);
    file_->sync();
    signal_.end_change();
    write_receipt(after);
    lock.lock();
    cursor_ = after;
    durable_ = last;
  } catch (...) {
    lock.lock();
    if (has_begun) take_back_frame();
    if (!failures_.empty() && failures_.back().last == durable_) {
      failures_.back() = {failures_.back().after, appended_, std::current_exception()};
    } else {
      failures_.push_back({durable_, appended_, std::current_exception()});
    }
    has_failed_ = true;
    waiting_ = {};
  }
  leader_bytes_ = 0;
  frame_ended_.notify_all();
}

void LogWriter::take_back_frame() noexcept {
  bool is_gone = false;
  try {
    file_bytes_ = cursor_.at_start() ? 0 : cursor_.offset;
    file_->cut(file_bytes_);
    is_gone = true;
    file_->sync();
  } catch (const std::exception&) {
    signal_.refuse_writes();
  }
  if (is_gone) signal_.end_change();
}

LogPosition LogWriter::durable_position() const {
  const std::scoped_lock lock(mutex_);
  return durable_;
}

bool LogWriter::has_failed_records() const {
  const std::scoped_lock lock(mutex_);
  return has_failed_;
}

void LogWriter::drop_failed_records() noexcept {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(has_failed_, false)) durable_ = appended_;
}

std::uint64_t LogWriter::log_bytes() const {
  const std::scoped_lock lock(mutex_);
  return cursor_.offset - sizeof(LogHeader) + leader_bytes_ + waiting_.size_bytes();
}

void LogWriter::require_settled() const {
  const std::scoped_lock lock(mutex_);
  if (has_failed_) throw_copy(failures_.back().cause);
  TIERCEL_CHECK(durable_ == appended_);
}

}  // namespace tiercel::dbfile

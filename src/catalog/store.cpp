#include "catalog/store.h"

#include <algorithm>

#include "catalog/store_news.h"
#include "catalog/store_records.h"
#include "common/error.h"
#include "common/interruption.h"

namespace tiercel {
namespace {

constexpr std::uint64_t kMaxLoggedBytes = std::uint64_t{1} << 20;
// Redoing a new index means building it again, at every opening.
constexpr std::uint64_t kMaxRowsOfLoggedIndex = 65'536;

bool is_too_large_to_log(const MergedCommit& commit, const WriteSet& writes, const CatalogSnapshot& head) {
  std::uint64_t bytes = 0;
  for (const auto& [id, changes] : commit.changes) bytes += commit.snapshot.table(id)->changed_bytes(changes);
  const auto builds_large_index = [&](EntryId id) {
    const EntryPtr before = head.find(id);
    const EntryPtr after = commit.snapshot.find(id);
    return before && after && !after->table.keys.empty() && after->table.keys != before->table.keys &&
           head.table(id)->row_count() > kMaxRowsOfLoggedIndex;
  };
  return bytes > kMaxLoggedBytes || std::ranges::any_of(writes.defined, builds_large_index);
}

}  // namespace

class Store::WriterTurn {
 public:
  WriterTurn(Store& store, const WriteContext& write) : store_(store) { store.begin_writing(write); }
  WriterTurn(const WriterTurn&) = delete;
  ~WriterTurn() { store_.end_writing(); }

 private:
  Store& store_;
};

Store::Store(std::string name, const StoreOptions& options, MemoryPool& memory, BufferPool& buffers)
    : name_(std::move(name)),
      options_(options),
      file_(options.path.empty() ? nullptr : DatabaseFile::open(options.path, options.read_only, options.file_system)),
      context_{&memory, file_ ? &buffers : nullptr, file_.get(), options.row_group_rows, file_ && file_->is_remote()},
      head_(std::make_shared<CatalogSnapshot>()) {
  publish(head_);
  if (!file_) return;
  turns_.emplace(*file_);
  read_news();
}

Store::~Store() {
  if (!has_written_) return;
  try {
    Scheduler scheduler(1);
    const std::atomic<bool> interrupted = false;
    checkpoint({scheduler, interrupted, std::chrono::milliseconds(0), 0});
  } catch (const std::exception&) {
    // Every commit is in the log, where the next opening finds it.
  }
}

SnapshotPtr Store::begin() {
  if (file_ && (file_->has_news() || is_applying_news_)) {
    const std::scoped_lock lock(commit_mutex_);
    if (file_->has_news()) read_news();
  }
  const std::scoped_lock lock(state_mutex_);
  open_snapshots_.push_back(current_->commit_number);
  return current_;
}

void Store::end(std::uint64_t begun_at) noexcept {
  const std::scoped_lock lock(state_mutex_);
  *std::ranges::find(open_snapshots_, begun_at) = open_snapshots_.back();
  open_snapshots_.pop_back();
}

void Store::begin_writing(const WriteContext& write) {
  if (options_.read_only) throw Error(ErrorCode::kReadOnly, "database \"{}\" is attached in read-only mode", name_);
  if (!file_) return;
  const auto begin_turn = [&] {
    const std::scoped_lock lock(commit_mutex_);
    read_news();
  };
  turns_->enter(write.busy_timeout, [&] { throw_if_interrupted(write.interrupted); }, begin_turn);
}

void Store::end_writing() noexcept {
  if (file_) turns_->leave();
}

EntryId Store::new_entry_id() {
  const std::scoped_lock lock(state_mutex_);
  return next_entry_id_++;
}

void Store::read_news() {
  is_applying_news_ = file_->has_news();
  try {
    const FileNews news = file_->read_news();
    if (news.checkpoint || !news.commits.empty()) {
      AppliedNews applied = apply_news(news, *head_, file_->path(), context_);
      const auto snapshot = std::make_shared<const CatalogSnapshot>(std::move(applied.snapshot));
      for (auto& [number, writes] : applied.commits) claims_.add_commit(std::move(writes), number);
      head_ = snapshot;
      publish(snapshot);
    }
  } catch (...) {
    claims_.revoke_from(head_->commit_number + 1);
    file_->forget_news();
    is_applying_news_ = false;
    throw;
  }
  is_applying_news_ = false;
}

void Store::publish(SnapshotPtr snapshot) noexcept {
  std::uint64_t oldest_seen = snapshot->commit_number;
  {
    const std::scoped_lock lock(state_mutex_);
    next_entry_id_ = std::max(next_entry_id_, snapshot->next_entry_id);
    // The old snapshot may be the last owner of a large table, so it is freed outside the readers' lock.
    current_.swap(snapshot);
    for (const std::uint64_t number : open_snapshots_) oldest_seen = std::min(oldest_seen, number);
  }
  claims_.forget_through(oldest_seen);
}

// Publishes the commits that have become durable, and after a failed sync undoes the others.
void Store::settle_pending() noexcept {
  if (!file_) return;
  const bool failed = file_->has_failed_records();
  const LogPosition durable = file_->durable_position();
  for (; !pending_.empty() && pending_.front().position <= durable; pending_.pop_front()) {
    publish(std::move(pending_.front().snapshot));
  }
  if (!failed) return;
  pending_.clear();
  file_->drop_failed_records();
  head_ = current_;  // Only holders of commit_mutex_ change it.
  claims_.revoke_from(head_->commit_number + 1);
}

void Store::await_pending() noexcept {
  try {
    if (!pending_.empty()) file_->sync(pending_.back().position);
  } catch (const std::exception&) {
    // Each of those commits hears of the failure from its own sync.
  }
  settle_pending();
}

void Store::commit(const CatalogSnapshot& base, const CatalogSnapshot& own, Claims::Holder holder,
                   const WriteContext& write) {
  std::unique_lock lock(commit_mutex_);
  settle_pending();
  const std::uint64_t number = head_->commit_number + 1;
  const WriteSet& writes = claims_.commit(holder, base, number);
  LogPosition position = 0;
  try {
    MergedCommit merged = merge_commit(*head_, base, own, writes, context_);
    if (!file_) {
      head_ = std::make_shared<const CatalogSnapshot>(std::move(merged.snapshot));
      return publish(head_);
    }
    if (is_too_large_to_log(merged, writes, *head_)) {
      if (!pending_.empty()) file_->sync(pending_.back().position);
      settle_pending();
      has_written_ = true;
      return write_checkpoint(std::move(merged.snapshot), write.scheduler);
    }
    const Record record = write_commit_record(merged, writes);
    // Nothing may fail between appending the record and noting that it is pending.
    PendingCommit& pending = pending_.emplace_back(
        PendingCommit{~LogPosition{0}, std::make_shared<const CatalogSnapshot>(std::move(merged.snapshot))});
    position = pending.position = file_->append(record.bytes);
    head_ = pending.snapshot;
    has_written_ = true;
  } catch (...) {
    if (!pending_.empty() && pending_.back().snapshot->commit_number == number) pending_.pop_back();
    claims_.revoke_from(number);
    settle_pending();
    throw;
  }

  lock.unlock();
  try {
    file_->sync(position);
  } catch (...) {
    lock.lock();
    settle_pending();
    throw;
  }
  lock.lock();
  settle_pending();
  checkpoint_if_due(write);
}

void Store::checkpoint_if_due(const WriteContext& write) noexcept {
  if (file_->log_bytes() < std::max(write.checkpoint_threshold_bytes, retry_checkpoint_at_bytes_)) return;
  await_pending();
  try {
    write_checkpoint(*head_, write.scheduler);
    file_->shrink();
  } catch (const std::exception&) {
    // The commit is safe in the log, so it must not be reported as failed.
    retry_checkpoint_at_bytes_ = file_->log_bytes() + write.checkpoint_threshold_bytes;
  }
}

void Store::write_checkpoint(CatalogSnapshot snapshot, Scheduler& scheduler) {
  bool changed = snapshot.commit_number != head_->commit_number || (file_ && file_->log_bytes() != 0);
  for (std::size_t i = 0; i < snapshot.tables().size(); ++i) {
    TablePtr& version = snapshot.table_state(snapshot.tables()[i].id).version;
    TablePtr settled = version->checkpoint(scheduler);
    changed |= settled != version;
    version = std::move(settled);
  }
  if (!changed) return;
  const auto written = std::make_shared<const CatalogSnapshot>(std::move(snapshot));
  if (file_) file_->checkpoint(write_checkpoint_record(*written));
  retry_checkpoint_at_bytes_ = 0;
  head_ = written;
  publish(written);
}

StoreSize Store::size() {
  if (!file_) return {};
  const std::scoped_lock lock(commit_mutex_);
  return {file_->size_bytes(), file_->log_bytes()};
}

void Store::checkpoint(const WriteContext& write) {
  if (options_.read_only) return;
  const WriterTurn turn(*this, write);
  const std::scoped_lock lock(commit_mutex_);
  await_pending();
  write_checkpoint(*head_, write.scheduler);
  if (file_) file_->shrink();
}

std::vector<std::string> Store::check_file(const WriteContext& write) {
  if (!file_) return {};
  return file_->check([&] { throw_if_interrupted(write.interrupted); });
}

}  // namespace tiercel

// A new root goes to the first slot, and is the database once that is synced. It then goes to the second, and only
// after that are the old root's log and extents given up. So a torn write leaves the old root whole, and later damage
// to either slot leaves a copy of the new one.
#include "storage/file/database_file.h"

#include <algorithm>
#include <utility>

#include "storage/file/extent_space.h"
#include "storage/file/log_writer.h"
#include "storage/file/news_reader.h"
#include "storage/file/opening.h"

namespace tiercel::dbfile {
namespace {

// The space that one round frees is of use only to the next.
constexpr int kMostCompactionRounds = 3;

// For steps whose failure loses nothing, or is dealt with by the caller.
bool attempt(FunctionRef<void()> step) noexcept {
  try {
    step();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

class SharedDatabaseFile final : public DatabaseFile {
 public:
  SharedDatabaseFile(FileSystem& file_system, std::string path, bool read_only, OpenedFile opened)
      : file_system_(file_system),
        path_(std::move(path)),
        read_only_(read_only),
        database_id_(opened.database_id),
        space_(std::make_shared<ExtentSpace>(std::move(opened.file), file_system)),
        file_(space_->file()),
        signal_(file_, file_system.random_number()),
        log_(file_system, file_, signal_, std::move(opened.log_path)) {}

  ~SharedDatabaseFile() override {
    if (has_been_writer_) attempt([&] { remove_empty_log(); });
    unlock_for_writing();
  }

  const std::string& path() const override { return path_; }

  ExtentPtr write(std::span<const std::byte> bytes) override {
    signal_.require_writable();
    return space_->write(bytes);
  }

  std::vector<ExtentPtr> write_together(std::span<const std::span<const std::byte>> parts) override {
    signal_.require_writable();
    return space_->write_together(parts);
  }

  bool owns(const Extent& extent) const override { return space_->owns(extent); }
  bool is_remote() const override { return file_.is_remote(); }
  std::shared_ptr<const void> fetch_ahead(std::span<const Extent* const> extents) const override {
    return space_->fetch_ahead(extents);
  }

  bool has_news() const override { return role_ != Role::kWriter && (!is_up_to_date_ || signal_.has_new_notice()); }

  FileNews read_news() override {
    const std::scoped_lock lock(mutex_);
    const bool is_new_writer = role_ == Role::kNewWriter;
    FileNews news;
    try {
      if (has_news()) news = read_changes();
      if (is_new_writer) begin_turn();
    } catch (...) {
      wants_everything_ = true;
      is_up_to_date_ = false;
      throw;
    }
    return news;
  }

  void forget_news() override {
    const std::scoped_lock lock(mutex_);
    wants_everything_ = true;
    is_up_to_date_ = false;
    if (role_ == Role::kWriter) role_ = Role::kNewWriter;
  }

  void lock_for_writing(std::chrono::milliseconds timeout, FunctionRef<void()> check_interrupt) override {
    require_writable();
    lock_writer(file_, timeout, check_interrupt);
    role_ = Role::kNewWriter;
  }

  bool try_lock_for_writing() override {
    require_writable();
    if (!try_lock_writer(file_)) return false;
    role_ = Role::kNewWriter;
    return true;
  }

  void unlock_for_writing() noexcept override {
    const std::scoped_lock lock(mutex_);
    if (role_ == Role::kReader) return;
    bool has_written = false;
    if (!attempt([&] { has_written = space_->hold_unlisted_extents(); })) signal_.refuse_writes();
    // A load that was rolled back, perhaps because it filled the disk, gives its space back at once.
    if (has_written && !signal_.refuses_writes()) attempt([&] { space_->cut_free_end(); });
    space_->end_turn();
    log_.pause();
    role_ = Role::kReader;
    unlock_writer(file_);
  }

  bool has_waiting_writers() const override { return dbfile::has_waiting_writers(file_); }

  LogPosition append(std::string_view record) override {
    const std::scoped_lock lock(mutex_);
    prepare_to_change();
    return log_.append(record);
  }

  void sync(LogPosition position) override { log_.sync(position); }
  LogPosition durable_position() const override { return log_.durable_position(); }
  bool has_failed_records() const override { return log_.has_failed_records(); }
  void drop_failed_records() noexcept override { log_.drop_failed_records(); }
  std::uint64_t log_bytes() const override { return log_.log_bytes(); }
  std::uint64_t size_bytes() const override { return file_.size_bytes(); }

  void checkpoint(const Record& record) override {
    const std::scoped_lock lock(mutex_);
    log_.require_settled();
    prepare_to_change();
    std::vector<ExtentPtr> extents = {write(bytes_in(record.bytes))};
    extents.insert(extents.end(), record.extents.begin(), record.extents.end());
    install(space_->prepare(next_root(), std::move(extents)));
  }

  void shrink() noexcept override {
    attempt([&] {
      const std::scoped_lock lock(mutex_);
      if (log_.log_bytes() != 0 || listing_.extents.empty()) return;
      prepare_to_change();
      // This comes first too, since copies may need the room on the disk.
      space_->cut_free_end();
      for (int round = 0; round < kMostCompactionRounds; ++round) {
        std::optional<Listing> compacted = space_->prepare_compaction(next_root(), listing_.extents);
        if (!compacted) return;
        install(*std::move(compacted));
        space_->cut_free_end();
      }
    });
  }

  std::vector<std::string> check(FunctionRef<void()> check_interrupt) override {
    std::unique_lock lock(mutex_);
    const Listing listing = listing_;
    const LogCursor cursor = log_.cursor();
    lock.unlock();
    std::vector<std::string> problems = check_structure(news_source(), listing.root, cursor);
    std::vector<std::byte> bytes;
    for (const ExtentPtr& extent : listing.extents) {
      check_interrupt();
      bytes.resize(extent->size_bytes());
      try {
        extent->read(bytes);
      } catch (const Error& error) {
        problems.push_back(error.message());
      }
    }
    return problems;
  }

 private:
  enum class Role : std::uint8_t {
    kReader,
    kNewWriter,  // It has the lock, but has yet to read the news.
    kWriter,
  };

  NewsSource news_source() const { return {file_system_, file_, log_.path(), database_id_, signal_, space_->pins()}; }

  void require_writable() const {
    if (read_only_) throw Error(ErrorCode::kReadOnly, "\"{}\" is open in read-only mode", path_);
    signal_.require_writable();
  }

  FileNews read_changes() {
    Reading reading =
        wants_everything_ ? read_since(news_source(), {}, {}) : read_since(news_source(), listing_.root, log_.cursor());
    FileNews news;
    news.commits = std::move(reading.commits);
    if (reading.new_root) {
      Listing listing{reading.root, std::move(reading.new_root->pin)};
      listing.directory = std::make_shared<const Directory>(std::move(reading.new_root->directory));
      listing.extents = space_->find_extents(*listing.directory);
      Record& record = news.checkpoint.emplace();
      record.bytes = std::move(reading.new_root->record_bytes);
      if (!listing.extents.empty()) record.extents.assign(listing.extents.begin() + 1, listing.extents.end());
      adopt(std::move(listing));
    }
    log_.resume(reading.root, reading.cursor);
    note_slots(reading.is_in_both_slots);
    if (reading.notice) signal_.acknowledge(*reading.notice);
    is_up_to_date_ = reading.notice.has_value();
    wants_everything_ = false;
    return news;
  }

  void begin_turn() {
    if (!is_up_to_date_) {
      throw Error(ErrorCode::kIo, "cannot write \"{}\": a write by another process failed, and could not be undone",
                  path_)
          .hint("close the database in that process");
    }
    mirror_root();
    space_->begin_turn();
    has_been_writer_ = true;
    role_ = Role::kWriter;
  }

  void prepare_to_change() {
    TIERCEL_CHECK(role_ == Role::kWriter);
    signal_.require_writable();
    mirror_root();
    if (listing_.root.serial != kFirstSerial || log_.log_bytes() != 0) return;
    // The last sync of the file's creation may have failed, or never come.
    file_.write(0, bytes_of(sealed(FileHeader{.database_id = database_id_})));
    space_->sync();
  }

  void adopt(Listing listing) noexcept {
    space_->adopt(listing);
    is_mirrored_ = false;
    listing_ = std::move(listing);
  }

  void note_slots(bool is_mirrored) noexcept {
    is_mirrored_ = is_mirrored;
    if (is_mirrored) space_->note_root_is_alone();
  }

  Root next_root() const {
    return {.database_id = database_id_, .serial = log_.cursor().serial + 1, .salt = file_system_.random_number()};
  }

  void write_root(std::size_t slot, const Root& root) {
    file_.write(kRootOffsets[slot], bytes_of(root));
    space_->sync();
  }

  void wipe_slot(std::size_t slot) { file_.write(kRootOffsets[slot], bytes_of(Root{})); }

  // After a failed sync the copy could be read though it is not on the disk, and no writer would repair it.
  void write_second_copy(std::size_t slot) {
    try {
      write_root(slot, listing_.root);
    } catch (...) {
      attempt([&] {
        wipe_slot(slot);
        signal_.post_notice();
      });
      throw;
    }
    note_slots(true);
  }

  // Finishes or repairs what a crash, a failure or damage left. The good copy may not have been synced yet.
  void mirror_root() {
    if (is_mirrored_) return;
    space_->sync();
    write_second_copy(read_root_slots(file_)[0] == listing_.root ? 1 : 0);
  }

  void install(Listing next) {
    signal_.begin_change(next.root.serial);
    try {
      write_root(0, next.root);
    } catch (...) {
      take_back_root();
      throw;
    }
    signal_.end_change();
    adopt(std::move(next));
    log_.resume(listing_.root, LogCursor::start(listing_.root));
    attempt([&] {
      write_second_copy(1);
      log_.clear_file();
    });
  }

  // The slot is wiped first. If the disk takes no more than that, the next writer sees that it needs repair, and does
  // not reuse space that the failed root, which may be on the disk, lists.
  void take_back_root() noexcept {
    is_mirrored_ = false;
    const bool is_gone = attempt([&] { wipe_slot(0); });
    if (!is_gone || !attempt([&] { mirror_root(); })) signal_.refuse_writes();
    if (is_gone) signal_.end_change();
  }

  void remove_empty_log() {
    if (log_.log_bytes() != 0 || !is_mirrored_) return;
    if (role_ == Role::kReader && !try_lock_for_writing()) return;
    if (!has_news()) log_.remove_file();
  }

  FileSystem& file_system_;
  const std::string path_;
  const bool read_only_;
  const DatabaseId database_id_;
  const std::shared_ptr<ExtentSpace> space_;
  SharedFile& file_;
  ChangeSignal signal_;
  LogWriter log_;
  std::atomic<Role> role_ = Role::kReader;
  std::atomic<bool> is_up_to_date_ = false;  // As of the notice that was acknowledged.

  std::mutex mutex_;
  Listing listing_;
  bool is_mirrored_ = false;  // Whether both slots have the root.
  bool wants_everything_ = true;
  bool has_been_writer_ = false;
};

}  // namespace
}  // namespace tiercel::dbfile

namespace tiercel {

std::shared_ptr<DatabaseFile> DatabaseFile::open(const std::string& path, bool read_only, FileSystem* file_system) {
  FileSystem& system = file_system != nullptr ? *file_system : local_file_system();
  return std::make_shared<dbfile::SharedDatabaseFile>(system, path, read_only,
                                                      dbfile::open_or_create(system, path, read_only));
}

}  // namespace tiercel

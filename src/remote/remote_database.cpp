#include "remote/remote_database.h"

#include <algorithm>

#include "storage/file/layout.h"

namespace tiercel {
namespace {

// A log is read from end to end, so the whole of a usual one comes with its opening.
constexpr std::size_t kLogHeadBytes = std::size_t{32} << 20;

[[noreturn]] void throw_read_only() { throw Error(ErrorCode::kReadOnly, "a database at a URL can only be read"); }

// A file that has been opened.
struct Opened {
  std::shared_ptr<const RemoteObject> object;  // Null if there is no such file.
  std::shared_ptr<const FetchedRange> head;
};

class RemoteSharedFile final : public SharedFile {
 public:
  explicit RemoteSharedFile(Opened opened) : object_(std::move(opened.object)), head_(std::move(opened.head)) {}

  const std::string& path() const override { return object_->target().shown; }
  bool is_at_path() const override { return true; }
  std::uint64_t size_bytes() const override { return object_->size_bytes(); }
  bool is_remote() const override { return !object_->is_downloaded(); }

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    if (offset >= size_bytes()) return 0;
    const ReadRequest request{offset, bytes.first(std::min<std::uint64_t>(bytes.size(), size_bytes() - offset))};
    if (!(head_ && head_->serve(request)) && !serve_from_fetched(request)) object_->read({request});
    return request.bytes.size();
  }

  std::shared_ptr<const void> fetch_ahead(std::span<const FileRange> ranges) const override {
    const auto fetched = std::make_shared<Fetched>();
    for (const FileRange& range : ranges) fetched->emplace_back(range, object_->memory());
    std::ranges::sort(*fetched, {}, offset_of);
    std::vector<ReadRequest> requests;
    for (const FetchedRange& range : *fetched) requests.push_back(range.request());
    object_->read(std::move(requests));
    const std::scoped_lock lock(mutex_);
    std::erase_if(fetched_, [](const auto& held) { return held.expired(); });
    fetched_.push_back(fetched);
    return fetched;
  }

  void write(std::uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) override { throw_read_only(); }
  void cut(std::uint64_t /*size_bytes*/) override { throw_read_only(); }
  void sync() override { throw_read_only(); }
  void start_write_back() noexcept override {}
  bool try_lock(FileRange /*range*/, LockMode mode) override { return mode == LockMode::kShared; }
  void unlock(FileRange /*range*/) noexcept override {}
  std::optional<FileRange> find_lock(FileRange /*range*/) const override { return std::nullopt; }

 private:
  using Fetched = std::vector<FetchedRange>;  // In order.

  static std::uint64_t offset_of(const FetchedRange& fetched) { return fetched.range.offset; }

  bool serve_from_fetched(const ReadRequest& request) const {
    std::unique_lock lock(mutex_);
    for (const auto& held : fetched_) {
      const std::shared_ptr<const Fetched> fetched = held.lock();
      if (!fetched) continue;
      const auto found = std::ranges::lower_bound(*fetched, request.offset, {}, offset_of);
      if (found == fetched->end() || offset_of(*found) != request.offset) continue;
      lock.unlock();
      return found->serve(request);
    }
    return false;
  }

  std::shared_ptr<const RemoteObject> object_;
  std::shared_ptr<const FetchedRange> head_;
  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<const Fetched>> fetched_;  // Guarded by mutex_.
};

class RemoteFileSystem final : public FileSystem {
 public:
  RemoteFileSystem(RemoteContext context, HttpTarget file, HttpTarget log)
      : context_(std::move(context)), log_(std::move(log)), file_(open_target(std::move(file), false)) {}

  std::unique_ptr<SharedFile> open(const std::string& path, bool writable) override {
    if (writable) throw_read_only();
    Opened opened = path == log_.shown ? open_target(log_, true) : file_;
    return opened.object ? std::make_unique<RemoteSharedFile>(std::move(opened)) : nullptr;
  }

  std::unique_ptr<SharedFile> create(const std::string& /*path*/, const SharedFile* /*model*/) override {
    throw_read_only();
  }
  void remove(const std::string& /*path*/) override { throw_read_only(); }
  void sync_folder_of(const std::string& /*real_path*/) override { throw_read_only(); }
  std::string real_path(const std::string& path) override { return path; }
  std::uint64_t random_number() override { return local_file_system().random_number(); }

 private:
  Opened open_target(HttpTarget target, bool is_log) const {
    const auto object = std::make_shared<RemoteObject>(context_, std::move(target));
    object->advice = "DETACH the database and ATTACH it again";
    RemoteObject::Opening opening =
        object->open(RemoteObject::End::kHead, is_log ? kLogHeadBytes : dbfile::kFirstExtentOffset);
    if (opening.response.is_success()) return {object, std::move(opening.bytes)};
    // Servers also deny what is missing, or what a signature does not cover. The file says whether it needs a log.
    constexpr int kMissing[] = {400, 401, 403, 404, 410};
    if (is_log && std::ranges::count(kMissing, opening.response.status) != 0) return {};
    throw object->target().failure("open", opening.response);
  }

  RemoteContext context_;
  HttpTarget log_;
  Opened file_;
};

}  // namespace

std::shared_ptr<FileSystem> remote_file_system(RemoteContext context, HttpTarget file, HttpTarget log) {
  return std::make_shared<RemoteFileSystem>(std::move(context), std::move(file), std::move(log));
}

}  // namespace tiercel

#include "remote/remote_file.h"

#include <algorithm>

namespace tiercel {
namespace {

constexpr std::uint64_t kMaxWindowBytes = std::uint64_t{8} << 20;
constexpr std::size_t kMaxWindows = 3;
// Windows take no more than this share of the memory that is left.
constexpr std::size_t kShareOfMemory = 16;

class RemoteFile final : public File {
 public:
  RemoteFile(std::shared_ptr<const RemoteObject> object, std::shared_ptr<const FetchedRange> tail,
             std::shared_ptr<ReadAhead> read_ahead)
      : object_(std::move(object)), tail_(std::move(tail)), read_ahead_(std::move(read_ahead)) {}

  const std::string& path() const override { return object_->target().shown; }
  FileVersion version() const override { return {.size_bytes = object_->size_bytes()}; }
  bool is_remote() const override { return !object_->is_downloaded(); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const ReadRequest request{offset, bytes};
    if (!is_in_tail(request)) read_ahead_->read(*object_, request);
  }

  void read_ranges(std::span<const ReadRequest> requests) const override {
    std::vector<ReadRequest> missing;
    std::ranges::remove_copy_if(requests, std::back_inserter(missing),
                                [&](const ReadRequest& request) { return is_in_tail(request); });
    object_->read(std::move(missing));
  }

 private:
  bool is_in_tail(const ReadRequest& request) const { return tail_ && tail_->serve(request); }

  std::shared_ptr<const RemoteObject> object_;
  std::shared_ptr<const FetchedRange> tail_;
  std::shared_ptr<ReadAhead> read_ahead_;
};

}  // namespace

void ReadAhead::take_from_windows(ReadRequest& request) const {
  for (const FetchedRange& window : windows_) {
    if (request.offset < window.range.offset || request.offset >= window.range.end()) continue;
    const std::size_t count = std::min<std::uint64_t>(request.bytes.size(), window.range.end() - request.offset);
    window.serve({request.offset, request.bytes.first(count)});
    request = {request.offset + count, request.bytes.subspan(count)};
  }
}

void ReadAhead::read(const RemoteObject& object, ReadRequest request) {
  if (object.is_downloaded() || request.offset >= object.size_bytes()) return object.read({request});
  std::unique_lock lock(mutex_);
  take_from_windows(request);
  if (request.bytes.empty()) return;
  const bool follows = request.offset > last_fetched_.offset && request.offset <= last_fetched_.end();
  const std::uint64_t window_bytes =
      std::min({2 * last_fetched_.size_bytes, kMaxWindowBytes, object.size_bytes() - request.offset,
                std::uint64_t{object.memory().available_bytes() / kShareOfMemory}});
  if (!follows || window_bytes <= request.bytes.size()) {
    last_fetched_ = {request.offset, request.bytes.size()};
    lock.unlock();
    return object.read({request});
  }
  if (windows_.size() == kMaxWindows) windows_.erase(windows_.begin());
  FetchedRange window({request.offset, window_bytes}, object.memory());
  object.read({window.request()});
  window.serve(request);
  last_fetched_ = window.range;
  windows_.push_back(std::move(window));
}

std::unique_ptr<File> make_remote_file(std::shared_ptr<const RemoteObject> object,
                                       std::shared_ptr<const FetchedRange> tail,
                                       std::shared_ptr<ReadAhead> read_ahead) {
  return std::make_unique<RemoteFile>(std::move(object), std::move(tail), std::move(read_ahead));
}

}  // namespace tiercel

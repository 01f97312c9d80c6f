#include "common/spool.h"

#include <poll.h>

#include <algorithm>

#include "common/descriptor.h"
#include "common/file_errors.h"
#include "common/file_system.h"
#include "common/size_text.h"
#include "common/temp_file.h"

namespace tiercel {

class SpoolSpace {
 public:
  SpoolSpace(const std::string& folder, SpoolLimit limit)
      : file_(create_unnamed_file(folder.empty() ? default_temp_directory() : folder)), limit_(limit) {}
  ~SpoolSpace() {
    if (limit_.shared_bytes != nullptr) *limit_.shared_bytes -= size_bytes_;
  }

  // Returns where the bytes end.
  std::uint64_t append(std::span<const std::byte> bytes) {
    const std::uint64_t offset = size_bytes_.fetch_add(bytes.size());
    try {
      count(bytes.size());
      file_->write(offset, bytes);
    } catch (Error& error) {
      error.hint("pipes and compressed files are read through a temporary file; temp_directory says where it goes");
      throw;
    }
    return offset + bytes.size();
  }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const {
    if (file_->read(offset, bytes) != bytes.size()) throw_system_error("read", file_->path(), EIO);
  }

 private:
  void count(std::size_t added_bytes) const {
    if (limit_.shared_bytes == nullptr) return;
    const std::uint64_t total_bytes = *limit_.shared_bytes += added_bytes;
    if (!limit_.max_bytes || total_bytes <= *limit_.max_bytes) return;
    throw Error(ErrorCode::kOutOfMemory, "spooled input would pass max_temp_directory_size, which is {}",
                size_text(*limit_.max_bytes));
  }

  std::unique_ptr<SharedFile> file_;
  SpoolLimit limit_;
  std::atomic<std::uint64_t> size_bytes_ = 0;
};

class SpoolWriter::Spooled final : public File {
 public:
  Spooled(SpoolWriter written, std::int64_t modified_nanos)
      : written_(std::move(written)), modified_nanos_(modified_nanos) {}

  const std::string& path() const override { return written_.path_; }
  FileVersion version() const override { return {written_.size_bytes(), modified_nanos_}; }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    for (auto extent = std::ranges::upper_bound(written_.extents_, offset, {}, &Extent::end); !bytes.empty();
         ++extent) {
      if (extent == written_.extents_.end()) {
        throw Error(ErrorCode::kIo, "cannot read \"{}\": it ends before byte {}", path(), offset);
      }
      const std::uint64_t left = extent->end - offset;
      const std::size_t count = std::min<std::uint64_t>(left, bytes.size());
      written_.space_->read(extent->end_in_space - left, bytes.first(count));
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

 private:
  SpoolWriter written_;
  std::int64_t modified_nanos_;
};

void SpoolWriter::append(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  const Extent added{size_bytes() + bytes.size(), space_->append(bytes)};
  if (!extents_.empty() && extents_.back().end_in_space + bytes.size() == added.end_in_space) extents_.pop_back();
  extents_.push_back(added);
}

std::shared_ptr<const File> SpoolWriter::finish(std::int64_t modified_nanos) && {
  return std::make_shared<Spooled>(std::move(*this), modified_nanos);
}

SpoolWriter Spool::start(std::string path) {
  const std::scoped_lock lock(space_mutex_);
  if (space_ == nullptr) space_ = std::make_shared<SpoolSpace>(folder_, limit_);
  return {space_, std::move(path)};
}

namespace {

constexpr std::string_view kStandardInput = "/dev/stdin";

bool examine_stream(const std::string& path, struct stat& status) {
  require_no_zero_byte(path);
  if (path == kStandardInput) return ::fstat(STDIN_FILENO, &status) == 0 && !S_ISREG(status.st_mode);
  return ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
}

std::shared_ptr<const File> drain(int descriptor, const std::string& path, SpoolWriter writer,
                                  const std::atomic<bool>& interrupted) {
  std::vector<std::byte> block(std::size_t{256} << 10);
  while (true) {
    wait_until_ready(descriptor, POLLIN, interrupted);
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count == 0) return std::move(writer).finish(0);
    if (count > 0) writer.append({block.data(), static_cast<std::size_t>(count)});
    if (count < 0 && errno != EINTR && errno != EAGAIN) throw_system_error("read", path, errno);
  }
}

}  // namespace

bool is_stream(const std::string& path) {
  struct stat status{};
  return examine_stream(path, status);
}

std::shared_ptr<const File> Spool::read_stream(const std::string& path, const std::atomic<bool>& interrupted) {
  struct stat status{};
  if (!examine_stream(path, status)) return nullptr;
  const std::scoped_lock lock(streams_mutex_);
  std::shared_ptr<const File>& file = streams_[{status.st_dev, status.st_ino}];
  if (file != nullptr) return file;
  if (path != kStandardInput) {
    Descriptor pipe;
    if (const int error = pipe.open(path, O_RDONLY)) throw_system_error("open", path, error);
    return file = drain(pipe.number(), path, start(path), interrupted);
  }
  // It may outlive the statement, so it shares its space with nothing.
  file = drain(STDIN_FILENO, path, {std::make_shared<SpoolSpace>(folder_, limit_), path}, interrupted);
  if (kept_input_ == nullptr) return file;
  const std::scoped_lock kept_lock(kept_input_->mutex);
  if (file->size_bytes() != 0 || kept_input_->file == nullptr) kept_input_->file = file;
  return file = kept_input_->file;
}

}  // namespace tiercel

#include "common/temp_file.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/error.h"
#include "common/size_text.h"

namespace tiercel {
namespace {

constexpr std::size_t kUsualExtentBytes = std::size_t{128} << 10;
constexpr std::size_t kLeastExtentBytes = 4096;

std::uint32_t checksum_of(const std::byte* bytes, std::size_t size) {
  return static_cast<std::uint32_t>(XXH3_64bits(bytes, size));
}

}  // namespace

std::string default_temp_directory() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

struct TempFile::Extent {
  explicit Extent(TempFile& file) : file(file) {}
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  ~Extent() {
    if (size_bits != 0) file.give_back(offset, size_bits);
  }

  TempFile& file;
  std::uint64_t offset = 0;
  unsigned size_bits = 0;  // 0 until it is written.
};

void TempFile::open() {
  file_ = create_unnamed_file(options_.directory);
  if (options_.max_bytes) return;
  std::error_code unknown;
  const std::uintmax_t free_bytes = std::filesystem::space(options_.directory, unknown).available;
  if (!unknown) options_.max_bytes = (shared_bytes_ + free_bytes) / 10 * 9;
}

std::uint64_t TempFile::take_offset(unsigned size_bits) {
  const std::scoped_lock lock(mutex_);
  if (!file_) open();
  if (std::vector<std::uint64_t>& free = free_offsets_[size_bits]; !free.empty()) {
    const std::uint64_t offset = free.back();
    free.pop_back();
    return offset;
  }
  const std::uint64_t bytes = std::uint64_t{1} << size_bits;
  const std::uint64_t total_bytes = shared_bytes_ += bytes;
  if (options_.max_bytes && total_bytes > *options_.max_bytes) {
    shared_bytes_ -= bytes;
    throw Error(ErrorCode::kOutOfMemory, "temporary files would pass max_temp_directory_size, which is {}",
                size_text(*options_.max_bytes));
  }
  return std::exchange(size_bytes_, size_bytes_ + bytes);
}

void TempFile::give_back(std::uint64_t offset, unsigned size_bits) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    free_offsets_[size_bits].push_back(offset);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The extent is then not reused.
  }
}

void StoredBytes::read(std::byte* destination) const {
  if (size_ == 0) return;
  TIERCEL_CHECK(extent_->size_bits != 0);
  const SharedFile& file = *extent_->file.file_;
  if (file.read(extent_->offset + offset_, {destination, size_}) != size_ ||
      checksum_of(destination, size_) != checksum_) {
    throw Error(ErrorCode::kIo, "a temporary file in \"{}\" did not return what was written to it", file.path())
        .hint("check that disk, or choose another with SET temp_directory");
  }
}

std::byte* TempWriter::reserve(std::size_t bytes) {
  if (waiting_bytes_ + bytes > kUsualExtentBytes) write_extent();
  if (waiting_.size() < std::max(bytes, kUsualExtentBytes)) {
    waiting_ = {};
    waiting_ = memory_.allocate(std::max(bytes, kUsualExtentBytes));
  }
  return waiting_.data() + waiting_bytes_;
}

StoredBytes TempWriter::commit(std::size_t bytes) {
  StoredBytes stored;
  if (bytes == 0) return stored;
  if (!extent_) extent_ = std::make_shared<TempFile::Extent>(file_);
  stored.extent_ = extent_;
  stored.size_ = bytes;
  stored.offset_ = static_cast<std::uint32_t>(waiting_bytes_);
  stored.checksum_ = checksum_of(waiting_.data() + waiting_bytes_, bytes);
  waiting_bytes_ += bytes;
  return stored;
}

void TempWriter::flush() {
  write_extent();
  waiting_ = {};
}

void TempWriter::write_extent() {
  if (waiting_bytes_ == 0) return;
  const auto size_bits = static_cast<unsigned>(std::bit_width(std::max(waiting_bytes_, kLeastExtentBytes) - 1));
  try {
    extent_->offset = file_.take_offset(size_bits);
    extent_->size_bits = size_bits;
    file_.file_->write(extent_->offset, {waiting_.data(), waiting_bytes_});
  } catch (const Error& error) {
    throw Error(error.code(), "{} does not fit in memory and cannot spill: {}", user_.name, error.message())
        .hint("raise memory_limit or max_temp_directory_size, or choose another temp_directory");
  }
  user_.written_bytes += std::exchange(waiting_bytes_, 0);
  extent_ = nullptr;
}

}  // namespace tiercel

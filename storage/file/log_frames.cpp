#include "storage/file/log_frames.h"

#include <algorithm>
#include <cstring>

namespace tiercel::dbfile {
namespace {

// Its seal is seeded by the root's salt and its own offset, so it can be recognised anywhere, and nowhere else.
struct FrameHeader {
  Serial serial = 0;
  std::uint64_t payload_bytes = 0;
  std::uint64_t payload_checksum = 0;
  std::uint64_t seal = 0;

  bool operator==(const FrameHeader&) const = default;
};

using RecordLength = std::uint64_t;
constexpr std::uint64_t kAlignment = 8;
constexpr std::size_t kHeadersBytes = sizeof(LogHeader) + sizeof(FrameHeader);
constexpr std::size_t kLargestReadBytes = std::size_t{256} << 10;

std::uint64_t stored_bytes(std::size_t record_bytes) {
  return sizeof(RecordLength) + round_up(record_bytes, kAlignment);
}

template <typename Structure>
Structure load(std::string_view bytes) {
  std::array<char, sizeof(Structure)> padded{};
  bytes.copy(padded.data(), padded.size());
  return std::bit_cast<Structure>(padded);
}

// Reads ahead, further each time: a look for one new frame is small, and recovery takes few calls.
class LogWindow {
 public:
  explicit LogWindow(const SharedFile* log) : log_(log), size_bytes_(log != nullptr ? log->size_bytes() : 0) {}

  std::uint64_t size_bytes() const { return size_bytes_; }

  // It has fewer bytes at the end of the file, and lasts until the next call.
  std::string_view view(std::uint64_t offset, std::uint64_t wanted_bytes) {
    if (offset >= size_bytes_) return {};
    wanted_bytes = std::min(wanted_bytes, size_bytes_ - offset);
    if (offset < offset_ || offset + wanted_bytes > offset_ + bytes_.size()) {
      bytes_.resize(std::max<std::uint64_t>(wanted_bytes, ahead_bytes_));
      bytes_.resize(log_->read(offset, std::as_writable_bytes(std::span(bytes_))));
      offset_ = offset;
      ahead_bytes_ = std::min(2 * ahead_bytes_, kLargestReadBytes);
    }
    return std::string_view(bytes_).substr(offset - offset_, wanted_bytes);
  }

  template <typename Structure>
  Structure structure_at(std::uint64_t offset) {
    return load<Structure>(view(offset, sizeof(Structure)));
  }

 private:
  const SharedFile* log_;
  std::uint64_t size_bytes_;
  std::uint64_t offset_ = 0;
  std::string bytes_;
  std::size_t ahead_bytes_ = kBlockBytes;
};

std::optional<Frame> read_frame(LogWindow& window, const Root& root, const LogCursor& cursor) {
  const auto header = window.structure_at<FrameHeader>(cursor.offset);
  if (header.serial != cursor.serial + 1 || !is_sealed(header, root.salt + cursor.offset)) return std::nullopt;
  std::string_view payload = window.view(cursor.offset + sizeof(header), header.payload_bytes);
  if (payload.size() != header.payload_bytes ||
      checksum(bytes_in(payload), cursor.checksum) != header.payload_checksum) {
    return std::nullopt;
  }
  Frame frame{.after = {cursor.offset + sizeof(header) + payload.size(), header.serial, header.payload_checksum,
                        cursor.offset}};
  while (!payload.empty()) {
    const auto length = load<RecordLength>(payload);
    if (length > payload.size() || stored_bytes(length) > payload.size()) return std::nullopt;
    frame.records.emplace_back().bytes = payload.substr(sizeof(length), length);
    payload.remove_prefix(stored_bytes(length));
  }
  return frame;
}

bool has_later_frame(LogWindow& window, const Root& root, const LogCursor& cursor) {
  for (std::uint64_t offset = cursor.offset + kAlignment; offset < window.size_bytes();) {
    const std::string_view bytes = window.view(offset, kLargestReadBytes);
    if (bytes.size() < sizeof(FrameHeader)) break;
    std::size_t at = 0;
    for (; at + sizeof(FrameHeader) <= bytes.size(); at += kAlignment) {
      Serial serial = 0;
      std::memcpy(&serial, bytes.data() + at, sizeof(serial));
      if (serial <= cursor.serial + 1 || serial - cursor.serial > window.size_bytes()) continue;
      if (is_sealed(load<FrameHeader>(bytes.substr(at)), root.salt + offset + at)) return true;
    }
    offset += at;
  }
  return false;
}

// A log of an earlier root is what a crash just after a checkpoint leaves, and the file has all of its commits.
std::optional<Error> check_owner(const LogHeader& header, const std::string& path, const Root& root) {
  if (header.magic != LogHeader{}.magic || !is_sealed(header)) return std::nullopt;
  const bool is_foreign = header.database_id != root.database_id;
  if (!is_foreign && (header.root_serial < root.serial || header.root_salt == root.salt)) return std::nullopt;
  return Error(ErrorCode::kCorruptFile, "\"{}\" is the log of {}", path,
               is_foreign ? "another database" : "a later version of the database file")
      .hint("put the matching files together, or put an empty file in place of the log to open without it");
}

}  // namespace

std::uint64_t FrameBuilder::size_bytes(std::optional<std::size_t> added_bytes) const {
  if (empty() && !added_bytes) return 0;
  return std::max(bytes_.size(), kHeadersBytes) - sizeof(LogHeader) + (added_bytes ? stored_bytes(*added_bytes) : 0);
}

void FrameBuilder::add(std::string_view record) {
  const std::size_t offset = std::max(bytes_.size(), kHeadersBytes);
  bytes_.resize(offset + stored_bytes(record.size()));
  const RecordLength length = record.size();
  std::memcpy(bytes_.data() + offset, &length, sizeof(length));
  record.copy(bytes_.data() + offset + sizeof(length), length);
}

LogCursor FrameBuilder::write(SharedFile& log, const Root& root, const LogCursor& cursor) {
  const std::span<const std::byte> payload = bytes_in(bytes_).subspan(kHeadersBytes);
  const FrameHeader header = sealed(FrameHeader{cursor.serial + 1, payload.size(), checksum(payload, cursor.checksum)},
                                    root.salt + cursor.offset);
  std::memcpy(bytes_.data() + sizeof(LogHeader), &header, sizeof(header));
  if (cursor.at_start()) {
    const LogHeader log_header =
        sealed(LogHeader{.database_id = root.database_id, .root_serial = root.serial, .root_salt = root.salt});
    std::memcpy(bytes_.data(), &log_header, sizeof(log_header));
    log.write(0, bytes_in(bytes_));
  } else {
    log.write(cursor.offset, bytes_in(bytes_).subspan(sizeof(LogHeader)));
  }
  return {cursor.offset + size_bytes(), header.serial, header.payload_checksum, cursor.offset};
}

LogScan scan_log(const SharedFile* log, const std::string& path, const Root& root, LogCursor cursor,
                 std::optional<Serial> end, bool searched_before) {
  LogScan scan;
  LogWindow window(log);
  while (!end || cursor.serial + 1 < *end) {
    std::optional<Frame> frame = read_frame(window, root, cursor);
    if (!frame) break;
    cursor = frame->after;
    scan.frames.push_back(*std::move(frame));
  }
  const auto is_cut_off = [&] {
    if (end) return cursor.serial + 1 < *end;
    if (searched_before && window.structure_at<FrameHeader>(cursor.offset) == FrameHeader{}) return false;
    return has_later_frame(window, root, cursor);
  };
  if (cursor.at_start()) {
    scan.problem = check_owner(window.structure_at<LogHeader>(0), path, root);
  } else if (window.size_bytes() < cursor.offset) {
    scan.problem = damage_at(path, window.size_bytes(), "it has lost commits that it had before");
  }
  if (!scan.problem && is_cut_off()) {
    scan.problem =
        damage_at(path, cursor.offset, "a commit there is unreadable, and it is not the trace of a crash")
            .hint("restore a backup; an empty file in place of the log opens the database as of its last checkpoint");
  }
  return scan;
}

}  // namespace tiercel::dbfile

// The bytes of a log: a header, and then a frame for each sync, with the records that shared it.
//
// A frame is written only when all before it are durable. So a bad frame that a good one follows is damage, and only a
// bad last frame can be the trace of a crash.
#pragma once

#include "storage/file/layout.h"
#include "storage/record.h"

namespace tiercel::dbfile {

// Says whose log this is. The frames prove that for themselves, so it only serves to explain why there is none.
struct LogHeader {
  Magic magic = {'\x89', 'T', 'I', 'E', 'R', 'L', 'O', 'G'};
  DatabaseId database_id{};
  Serial root_serial = 0;
  std::uint64_t root_salt = 0;
  std::uint64_t seal = 0;
};

// The place after a frame, or before the first.
struct LogCursor {
  static LogCursor start(const Root& root) { return {sizeof(LogHeader), root.serial, root.salt}; }
  bool at_start() const { return offset == sizeof(LogHeader); }

  std::uint64_t offset = sizeof(LogHeader);
  Serial serial = 0;
  std::uint64_t checksum = 0;  // It seeds that of the next frame.
  std::uint64_t frame_offset = 0;
};

// Collects the records of one frame.
class FrameBuilder {
 public:
  bool empty() const { return bytes_.empty(); }
  // Of the finished frame, with one more record of that size if it is given.
  std::uint64_t size_bytes(std::optional<std::size_t> added_bytes = std::nullopt) const;
  // If it throws, the frame is as it was.
  void add(std::string_view record);
  // Writes the frame at the cursor, with the log's header if it is the first, and returns the place after it.
  LogCursor write(SharedFile& log, const Root& root, const LogCursor& cursor);

 private:
  std::string bytes_;  // It starts with room for both headers.
};

struct Frame {
  std::vector<Record> records;
  LogCursor after;
};

struct LogScan {
  std::vector<Frame> frames;
  // It may only mean that the log changed while it was read.
  std::optional<Error> problem;
};

// Reads the frames after the cursor. `log` is null if there is no such file. Given `end`, it reads exactly those with
// lower serial numbers. Without, it reads all, and searches the rest of the file for frames that damage has cut off,
// unless that starts with zeros and is `searched_before`.
LogScan scan_log(const SharedFile* log, const std::string& path, const Root& root, LogCursor cursor,
                 std::optional<Serial> end, bool searched_before);

}  // namespace tiercel::dbfile

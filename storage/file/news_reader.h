// Reads what is durable in a file and its log while another process may be changing both. It takes no lock but a pin,
// and never waits: it reads, looks whether anything changed that matters, and if so goes on from what is still sure.
#pragma once

#include "storage/file/locks.h"
#include "storage/file/log_frames.h"

namespace tiercel::dbfile {

struct LoadedRoot {
  RootPins::PinPtr pin;
  Directory directory;
  std::string record_bytes;
};

// How far a process has read, and what it read last.
struct Reading {
  Root root;  // Its serial number is 0 at first.
  LogCursor cursor;
  std::optional<LoadedRoot> new_root;
  std::vector<Record> commits;
  bool is_in_both_slots = false;
  std::optional<std::uint64_t> notice;  // Unless a change was unfinished.
};

struct NewsSource {
  FileSystem& file_system;
  const SharedFile& file;
  const std::string& log_path;
  const DatabaseId& database_id;
  const ChangeSignal& signal;
  RootPins& pins;
};

Reading read_since(const NewsSource& source, const Root& root, const LogCursor& cursor);

// A line for each problem in the header, the root slots, and the directory and log of `root` up to the cursor.
std::vector<std::string> check_structure(const NewsSource& source, const Root& root, const LogCursor& cursor);

}  // namespace tiercel::dbfile

#include "storage/file/news_reader.h"

#include <algorithm>

#include "storage/file/opening.h"

namespace tiercel::dbfile {
namespace {

// Real damage fails every time, and a busy writer could otherwise keep it from being reported.
constexpr int kMostExcusedFailures = 100;

struct Glance {
  std::uint64_t notice = 0;
  std::optional<Serial> unfinished;
  RootSlots slots;

  bool operator==(const Glance&) const = default;
  bool shows(const Root& root) const { return slots[0] == root || slots[1] == root; }
};

// The order of the three matters: see ChangeSignal.
Glance glance_at(const NewsSource& source) {
  return {source.signal.read_notice(), source.signal.unfinished_change(), read_root_slots(source.file)};
}

Root newest_durable_root(const NewsSource& source, const Glance& glance) {
  const Root* newest = nullptr;
  for (const Root& root : glance.slots) {
    if (!is_intact(root, source.database_id) || root.serial >= glance.unfinished.value_or(kNumberLimit)) continue;
    if (newest == nullptr || root.serial > newest->serial) newest = &root;
  }
  if (newest == nullptr) throw damage_at(source.file.path(), kRootOffsets[0], "neither copy of the root is intact");
  return *newest;
}

LoadedRoot load_root(const NewsSource& source, const Root& root) {
  LoadedRoot loaded;
  loaded.pin = source.pins.pin(root.serial);
  loaded.directory = read_directory(source.file, root);
  if (loaded.directory.extents.empty()) return loaded;
  const ListedExtent& record = loaded.directory.extents.front();
  loaded.record_bytes.resize(record.range.size_bytes);
  read_verified(source.file, record.range.offset, std::as_writable_bytes(std::span(loaded.record_bytes)),
                record.checksum, "the metadata");
  return loaded;
}

Error missing_log_error(const NewsSource& source) {
  return Error(ErrorCode::kCorruptFile, R"(the latest commits of "{}" are in its log, and "{}" is missing)",
               source.file.path(), source.log_path)
      .hint("put the log there; an empty file of that name opens the database as of its last checkpoint");
}

// Returns whether the reading is complete.
bool advance(const NewsSource& source, const Glance& before, Reading& reading) {
  // It is read first, since a writer may create the log at any time.
  const bool needs_log = read_structure<Receipt>(source.file, kReceiptOffset).root_salt == reading.root.salt;
  const std::unique_ptr<SharedFile> log = source.file_system.open(source.log_path, false);
  LogScan scan =
      scan_log(log.get(), source.log_path, reading.root, reading.cursor, before.unfinished, !reading.new_root);
  // While a slot has the root, its extents are not reused and its log is not emptied.
  const Glance after = glance_at(source);
  if (!after.shows(reading.root)) return false;
  if (needs_log && !log) throw missing_log_error(source);

  const bool is_sure = before.unfinished || after.notice == before.notice;
  if (is_sure && scan.problem) throw Error(*scan.problem);
  if (!is_sure && !scan.frames.empty()) scan.frames.pop_back();  // The others have a successor, so they are durable.
  for (Frame& frame : scan.frames) {
    std::ranges::move(frame.records, std::back_inserter(reading.commits));
    reading.cursor = frame.after;
  }
  reading.is_in_both_slots = after.slots[0] == after.slots[1];
  if (is_sure && !before.unfinished) reading.notice = before.notice;
  return is_sure;
}

}  // namespace

Reading read_since(const NewsSource& source, const Root& root, const LogCursor& cursor) {
  Reading reading{root, cursor};
  for (int failure_count = 0;;) {
    const Glance before = glance_at(source);
    try {
      const Root newest = newest_durable_root(source, before);
      if (newest != reading.root) {
        reading = {root, cursor};
        if (newest != root) {
          if (newest.serial <= cursor.serial) {
            throw damage_at(source.file.path(), kRootOffsets[0], "the root is older than commits that it had before");
          }
          reading = {newest, LogCursor::start(newest), load_root(source, newest)};
        }
      }
      if (advance(source, before, reading)) return reading;
    } catch (const Error& error) {
      const bool is_excused = error.code() == ErrorCode::kCorruptFile && glance_at(source) != before;
      if (!is_excused || ++failure_count == kMostExcusedFailures) throw;
    }
  }
}

std::vector<std::string> check_structure(const NewsSource& source, const Root& root, const LogCursor& cursor) {
  std::vector<std::string> problems;
  const auto note_error = [&](FunctionRef<void()> step) {
    try {
      step();
    } catch (const Error& error) {
      problems.push_back(error.message());
    }
  };
  note_error([&] { read_database_id(source.file); });
  note_error([&] { read_directory(source.file, root); });
  note_error([&] {
    const Glance glance = glance_at(source);
    for (std::size_t slot = 0; slot < glance.slots.size(); ++slot) {
      if (is_intact(glance.slots[slot], source.database_id) || glance_at(source) != glance) continue;
      problems.push_back(
          damage_at(source.file.path(), kRootOffsets[slot], "a copy of the root is not intact").message());
    }
  });
  note_error([&] {
    const std::unique_ptr<SharedFile> log = source.file_system.open(source.log_path, false);
    const LogScan scan = scan_log(log.get(), source.log_path, root, LogCursor::start(root), cursor.serial + 1, true);
    if (scan.problem && glance_at(source).shows(root)) problems.push_back(scan.problem->message());
  });
  return problems;
}

}  // namespace tiercel::dbfile

// A database file's input is its root and then its extents, and a log's is its records with a mark after each. The
// files are built around them, with the right checksums.
#include <cstring>

#include "sandbox.h"
#include "storage/file/log_frames.h"
#include "targets.h"

namespace tiercel::fuzz {
namespace {

using namespace dbfile;

constexpr std::string_view kRecordEnd = "<END>";

constexpr const char* kCheckpointed = R"(
  CREATE SEQUENCE numbers;
  CREATE TABLE kinds (id INTEGER PRIMARY KEY DEFAULT nextval('numbers'), name VARCHAR UNIQUE CHECK (name <> ''));
  INSERT INTO kinds (name) VALUES ('one'), ('a name that is not inlined');
  CREATE TABLE t AS
  SELECT i, nullif(i * 37 % 11, 0)::SMALLINT AS small, i / 4 AS ratio, i::HUGEINT << 70 AS huge, 'kind ' || i % 3 AS kind,
         'a longer note ' || i AS note, [i, NULL] AS list, {'a': i % 2 = 0, 'b': 'x'} AS pair
  FROM range(200) r(i);
  CREATE TABLE ordered SORTED BY (i DESC) AS SELECT i, kind FROM t;
  CREATE INDEX by_i ON t (i);
  CREATE VIEW v AS SELECT kind, sum(i) FROM t GROUP BY kind;
  DELETE FROM t WHERE i % 50 = 3;
  UPDATE t SET small = -1 WHERE i = 9;
  CHECKPOINT)";

constexpr const char* kLogged = R"(
  INSERT INTO t SELECT * FROM t LIMIT 3;
  UPDATE t SET note = 'a changed note, not inlined', list = [] WHERE i IN (17, 18);
  DELETE FROM t WHERE i BETWEEN 40 AND 45;
  INSERT INTO kinds (name) VALUES ('three');
  ALTER TABLE t ADD COLUMN stars INTEGER DEFAULT 3;
  CREATE TABLE later (id INTEGER REFERENCES kinds, price DECIMAL(9, 2));
  INSERT INTO later VALUES (1, 2.5);
  DROP VIEW v)";

template <typename Structure>
Structure load(std::string_view bytes, std::size_t offset) {
  std::array<char, sizeof(Structure)> padded{};
  if (offset < bytes.size()) bytes.copy(padded.data(), padded.size(), offset);
  return std::bit_cast<Structure>(padded);
}

template <typename Structure>
void store(std::string& bytes, std::size_t offset, const Structure& structure) {
  std::memcpy(bytes.data() + offset, &structure, sizeof(structure));
}

std::string_view part_of(std::string_view file, FileRange range) {
  return range.offset < file.size() ? file.substr(range.offset, range.size_bytes) : std::string_view();
}

std::string sealed_file(std::string_view input) {
  auto root = load<Root>(input, 0);
  std::string file(kFirstExtentOffset, '\0');
  file += input.substr(std::min(sizeof(Root), input.size()));
  const std::string_view directory = part_of(file, root.directory);
  const auto extent_count = load<std::uint64_t>(directory, 0);
  for (std::size_t i = 0; i < extent_count && directory_bytes(i + 1, 0) <= directory.size(); ++i) {
    auto extent = load<ListedExtent>(directory, directory_bytes(i, 0));
    extent.checksum = checksum(bytes_in(part_of(file, extent.range)));
    store(file, root.directory.offset + directory_bytes(i, 0), extent);
  }
  root.directory_checksum = checksum(bytes_in(directory));
  store(file, 0, sealed(FileHeader{.database_id = root.database_id}));
  for (const std::uint64_t offset : kRootOffsets) store(file, offset, sealed(root));
  return file;
}

struct Sample {
  Sample() {
    const std::string path = scratch_path("sample.db");
    Sandbox sandbox(path, Sandbox::Access::kNone);
    sandbox.require(kCheckpointed);
    const std::string file = read_file(path);
    root = load<Root>(file, kRootOffsets[0]);
    database_input = file.substr(kRootOffsets[0], sizeof(Root)) + file.substr(kFirstExtentOffset);
    sandbox.require(kLogged);
    const std::unique_ptr<SharedFile> log = local_file_system().open(path + ".wal", false);
    for (const Frame& frame : scan_log(log.get(), path, root, LogCursor::start(root), std::nullopt, false).frames) {
      for (const Record& record : frame.records) log_input.append(record.bytes).append(kRecordEnd);
    }
    TIERCEL_CHECK(!log_input.empty());
  }

  Root root;
  std::string database_input;
  std::string log_input;
};

const Sample& sample() {
  static const Sample kSample;
  return kSample;
}

void write_log(const std::string& path, std::string_view input) {
  std::filesystem::remove(path);
  const std::unique_ptr<SharedFile> log = local_file_system().create(path, nullptr);
  LogCursor cursor = LogCursor::start(sample().root);
  for (std::size_t begin = 0; begin < input.size();) {
    const std::size_t end = std::min(input.find(kRecordEnd, begin), input.size());
    FrameBuilder frame;
    frame.add(input.substr(begin, end - begin));
    cursor = frame.write(*log, sample().root, cursor);
    begin = end + kRecordEnd.size();
  }
}

// Returns whether every statement succeeded.
bool use_database(std::string_view database_input, std::string_view log_input) {
  const std::string path = scratch_path("input.db");
  write_file(path, sealed_file(database_input));
  write_log(path + ".wal", log_input);
  Sandbox sandbox(path, Sandbox::Access::kNone);
  bool is_sound = true;
  for (const char* sql :
       {"SELECT t::VARCHAR FROM t", "FROM t WHERE i = 17", "SELECT kind, sum(small), max(note) FROM t GROUP BY kind",
        "FROM ordered WHERE i < 9 ORDER BY i", "FROM duckdb_columns()", "PRAGMA integrity_check",
        "INSERT INTO kinds (name) VALUES ('new')", "UPDATE t SET small = 1 WHERE kind = 'kind 1'", "CHECKPOINT"}) {
    is_sound &= sandbox.run(sql);
  }
  return is_sound;
}

}  // namespace

void run_database(std::string_view input) { use_database(input, {}); }

Inputs database_seeds() {
  TIERCEL_CHECK(use_database(sample().database_input, {}));
  return {sample().database_input};
}

void run_log(std::string_view input) { use_database(sample().database_input, input); }

Inputs log_seeds() {
  TIERCEL_CHECK(use_database(sample().database_input, sample().log_input));
  return {sample().log_input};
}

}  // namespace tiercel::fuzz

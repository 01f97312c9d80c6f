#include "storage/file/opening.h"

#include <algorithm>

#include "storage/file/locks.h"

namespace tiercel::dbfile {
namespace {

using HeaderBytes = std::array<char, sizeof(FileHeader)>;

// It stands in for the header until the roots are durable.
constexpr HeaderBytes kUnfinished = {
    "\x89"
    "Tiercel is creating a database here.\n"};
constexpr std::chrono::milliseconds kCreationTimeout{30'000};

// A read may overlap the write that finishes a creation.
HeaderBytes read_header_bytes(const SharedFile& file) {
  for (auto bytes = read_structure<HeaderBytes>(file, 0);;) {
    const auto again = read_structure<HeaderBytes>(file, 0);
    if (again == bytes) return bytes;
    bytes = again;
  }
}

// A crash may have kept the size that the first write gave the file, without its bytes.
bool is_blank(const SharedFile& file) {
  const std::uint64_t size_bytes = file.size_bytes();
  const HeaderBytes bytes = read_header_bytes(file);
  return bytes == kUnfinished || (bytes == HeaderBytes{} && (size_bytes == 0 || size_bytes == sizeof(kUnfinished)));
}

Error foreign_file_error(const std::string& path, std::string_view start) {
  const std::string_view kind = start.starts_with("SQLite format 3")  ? "a SQLite database"
                                : start.substr(8).starts_with("DUCK") ? "a DuckDB database"
                                : start.starts_with("PAR1")           ? "a Parquet file"
                                                                      : "";
  if (!kind.empty()) return Error(ErrorCode::kCorruptFile, "\"{}\" is not a Tiercel database: it is {}", path, kind);
  return Error(ErrorCode::kCorruptFile, "\"{}\" is not a Tiercel database, or its first bytes are damaged", path);
}

std::string log_path_of(const std::string& path) { return path + ".wal"; }

bool has_content(FileSystem& file_system, const std::string& path) {
  const std::unique_ptr<SharedFile> file = file_system.open(path, false);
  return file && file->size_bytes() != 0;
}

// A log without its file may have the only copy of the last commits to a database that was moved.
void create_if_missing(FileSystem& file_system, const std::string& path) {
  const auto is_missing = [&] { return file_system.open(path, false) == nullptr; };
  if (!is_missing()) return;
  // The second look is for a process that has created both meanwhile.
  if (has_content(file_system, log_path_of(path)) && is_missing()) {
    throw Error(ErrorCode::kIo, R"(cannot create "{}": there is a log for it already, "{}")", path, log_path_of(path))
        .hint("if the database was moved, move the log with it; if it was deleted, delete the log too");
  }
  file_system.create(path, nullptr);
}

void write_new_database(FileSystem& file_system, const OpenedFile& opened) {
  SharedFile& file = *opened.file;
  if (has_content(file_system, opened.log_path)) {
    throw damage_at(file.path(), 0, "it is empty, but has a log")
        .hint(fmt::format("restore the file, or remove \"{}\" to start anew", opened.log_path));
  }
  file_system.sync_folder_of(file.path());
  file.write(0, bytes_of(kUnfinished));
  file.sync();

  const DatabaseId id = {file_system.random_number(), file_system.random_number()};
  const Root root = sealed(Root{.database_id = id, .serial = kFirstSerial, .salt = file_system.random_number()});
  // Every byte is written, so that no later write to these blocks can find the disk full.
  std::vector<std::byte> blocks(kFirstExtentOffset);
  for (const std::uint64_t offset : kRootOffsets) std::ranges::copy(bytes_of(root), blocks.data() + offset);
  file.write(sizeof(FileHeader), std::span(blocks).subspan(sizeof(FileHeader)));
  file.sync();

  file.write(0, bytes_of(sealed(FileHeader{.database_id = id})));
  file.sync();
}

}  // namespace

OpenedFile open_or_create(FileSystem& file_system, const std::string& path, bool read_only) {
  if (!read_only) create_if_missing(file_system, path);
  OpenedFile opened;
  if (!read_only || file_system.open(path, false))
    opened.file = file_system.open(file_system.real_path(path), !read_only);
  if (!opened.file) throw Error(ErrorCode::kIo, "cannot open \"{}\": the database does not exist", path);
  opened.log_path = log_path_of(opened.file->path());

  if (is_blank(*opened.file)) {
    if (read_only) throw Error(ErrorCode::kIo, "cannot open \"{}\" read-only: it has no database in it yet", path);
    lock_writer(*opened.file, kCreationTimeout, [] {});
    if (is_blank(*opened.file)) write_new_database(file_system, opened);
    unlock_writer(*opened.file);
  }
  opened.database_id = read_database_id(*opened.file);
  return opened;
}

DatabaseId read_database_id(const SharedFile& file) {
  const HeaderBytes bytes = read_header_bytes(file);
  const auto header = std::bit_cast<FileHeader>(bytes);
  if (header.magic != kMagic) throw foreign_file_error(file.path(), {bytes.data(), bytes.size()});
  if (header.version > kFormatVersion) {
    throw Error(ErrorCode::kUnsupported, "\"{}\" has format version {}, and this Tiercel reads only up to version {}{}",
                file.path(), header.version, kFormatVersion, is_sealed(header) ? "" : "; its header may be damaged")
        .hint("open it with a newer Tiercel");
  }
  if (!is_sealed(header)) throw damage_at(file.path(), 0, "the header has the wrong checksum");
  return header.database_id;
}

}  // namespace tiercel::dbfile

// A History kept in a bare DatabaseFile. A checkpoint's record is the number of commits, and there is an extent for
// each of the last few of them. A log record is the bytes that its extent will have.
#pragma once

#include <map>

#include "faults/history.h"
#include "storage/file/database_file.h"

namespace tiercel::test {

// Bytes that no other seed gives.
std::string sample_bytes(int seed, std::size_t size_bytes);
ExtentPtr write_text(DatabaseFile& file, std::string_view text);
std::string read_text(const Extent& extent);

// Makes the process the writer, waiting as long as it takes. It has yet to read the news.
class WriterLock {
 public:
  explicit WriterLock(DatabaseFile& file) : file_(file) {
    file.lock_for_writing(std::chrono::minutes(1), [] {});
  }
  WriterLock(const WriterLock&) = delete;
  ~WriterLock() { file_.unlock_for_writing(); }

 private:
  DatabaseFile& file_;
};

class FileHistory final : public History {
 public:
  static constexpr int kBulkEvery = 5;

  static std::unique_ptr<History> open(FileSystem& file_system, const std::string& path);
  FileHistory(FileSystem& file_system, const std::string& path, bool read_only = false);

  int read() override;
  void commit() override;
  void checkpoint() override;

  DatabaseFile& file() { return *file_; }

 private:
  void read_news();
  void write_checkpoint(int commit_count);

  std::shared_ptr<DatabaseFile> file_;
  int commit_count_ = 0;
  std::map<int, ExtentPtr> extents_;  // By commit.
};

}  // namespace tiercel::test

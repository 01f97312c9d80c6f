#include "file_history.h"

#include <stdexcept>

namespace tiercel::test {
namespace {

constexpr int kKeptCommits = 3;

bool is_bulk(int commit) { return commit % FileHistory::kBulkEvery == 0; }
int first_kept(int commit_count) { return std::max(1, commit_count - kKeptCommits + 1); }
std::string bytes_of_commit(int commit) {
  return sample_bytes(commit, is_bulk(commit) ? 100'000 : commit * 331 % 1'500);
}

void require(bool condition, std::string_view problem) {
  if (!condition) throw std::logic_error(std::string(problem));
}

}  // namespace

std::string sample_bytes(int seed, std::size_t size_bytes) {
  std::string bytes = fmt::format("<sample {}>", seed);
  while (bytes.size() < size_bytes) bytes += std::to_string(bytes.size()) + bytes;
  bytes.resize(size_bytes);
  return bytes;
}

ExtentPtr write_text(DatabaseFile& file, std::string_view text) { return file.write(std::as_bytes(std::span(text))); }

std::string read_text(const Extent& extent) {
  std::string text(extent.size_bytes(), '\0');
  extent.read(std::as_writable_bytes(std::span(text)));
  return text;
}

std::unique_ptr<History> FileHistory::open(FileSystem& file_system, const std::string& path) {
  return std::make_unique<FileHistory>(file_system, path);
}

FileHistory::FileHistory(FileSystem& file_system, const std::string& path, bool read_only)
    : file_(DatabaseFile::open(path, read_only, &file_system)) {
  read_news();
}

void FileHistory::read_news() {
  const FileNews news = file_->read_news();
  if (news.checkpoint) {
    commit_count_ = news.checkpoint->bytes.empty() ? 0 : std::stoi(news.checkpoint->bytes);
    extents_.clear();
    int commit = first_kept(commit_count_);
    for (const ExtentPtr& extent : news.checkpoint->extents) extents_[commit++] = extent;
    require(commit == commit_count_ + 1, "a checkpoint has the wrong number of extents");
  }
  for (const Record& record : news.commits) require(record.bytes == bytes_of_commit(++commit_count_), "wrong record");
}

int FileHistory::read() {
  if (file_->has_news()) read_news();
  for (const auto& [commit, extent] : extents_) require(read_text(*extent) == bytes_of_commit(commit), "wrong extent");
  return commit_count_;
}

void FileHistory::commit() {
  const WriterLock lock(*file_);
  read_news();
  if (is_bulk(commit_count_ + 1)) return write_checkpoint(commit_count_ + 1);
  try {
    file_->sync(file_->append(bytes_of_commit(commit_count_ + 1)));
  } catch (const Error&) {
    file_->drop_failed_records();
    throw;
  }
  ++commit_count_;
}

void FileHistory::checkpoint() {
  const WriterLock lock(*file_);
  read_news();
  write_checkpoint(commit_count_);
  file_->shrink();
}

void FileHistory::write_checkpoint(int commit_count) {
  Record record{std::to_string(commit_count)};
  std::map<int, ExtentPtr> extents;
  for (int commit = first_kept(commit_count); commit <= commit_count; ++commit) {
    extents[commit] = extents_.contains(commit) ? extents_[commit] : write_text(*file_, bytes_of_commit(commit));
    record.extents.push_back(extents[commit]);
  }
  file_->checkpoint(record);
  extents_ = std::move(extents);
  commit_count_ = commit_count;
}

}  // namespace tiercel::test

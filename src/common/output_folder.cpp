#include "common/output_folder.h"

#include <dirent.h>
#include <ftw.h>

#include <cstdio>
#include <filesystem>
#include <limits>

#include "common/descriptor.h"
#include "common/file_errors.h"
#include "common/file_system.h"
#include "common/output_file.h"

namespace tiercel {
namespace {

namespace fs = std::filesystem;

// With more files than this, one sync of the whole file system is quicker than one for each.
constexpr std::size_t kMaxFilesSyncedApart = 32;
constexpr std::string_view kStagingPrefix = ".tiercel-";

[[noreturn]] void throw_not_empty(const std::string& path) {
  throw Error(ErrorCode::kIo, "the folder \"{}\" is not empty", shown_path(path))
      .hint("OVERWRITE replaces all that is in it; APPEND and OVERWRITE_OR_IGNORE add to it");
}

class StagedFile final : public OutputFile {
 public:
  StagedFile(std::string path, std::string staged) : path_(std::move(path)), staged_(std::move(staged)) {}

  const std::string& path() const override { return path_; }

  void append(std::span<const std::byte> bytes) override {
    Descriptor file;
    if (const int error = file.open(staged_, O_WRONLY | O_CREAT, kDefaultPermissions)) {
      throw_system_error("write", path_, error);
    }
    write_at(file.number(), size_bytes_, bytes, path_);
    size_bytes_ += bytes.size();
  }

  void commit() override {
    if (size_bytes_ == 0) append({});
  }

 private:
  std::string path_;
  std::string staged_;
  std::uint64_t size_bytes_ = 0;
};

// As far as it can. Unlike fs::remove_all(), it does not throw when memory has run out.
void remove_tree(const fs::path& folder) noexcept {
  constexpr int kMaxOpenFolders = 8;
  const auto remove_one = [](const char* path, const struct stat*, int, FTW*) {
    std::remove(path);
    return 0;
  };
  ::nftw(folder.c_str(), remove_one, kMaxOpenFolders, FTW_DEPTH | FTW_PHYS);
}

// Not by fs::directory_iterator, which ends the process if an allocation fails.
std::vector<fs::path> list_folder(const fs::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (listing == nullptr) throw_system_error("list", folder, errno);
  std::vector<fs::path> entries;
  while (const dirent* entry = (errno = 0, ::readdir(listing.get()))) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") entries.push_back(folder / name);
  }
  if (errno != 0) throw_system_error("list", folder, errno);
  return entries;
}

class LocalFolder final : public OutputFolder {
 public:
  LocalFolder(std::string path, ExistingFiles existing) : path_(std::move(path)), existing_(existing) {
    require_no_zero_byte(path_);
  }

  ~LocalFolder() override {
    bool is_undone = true;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      if (step->from.empty()) {
        ::rmdir(step->to.c_str());
      } else {
        is_undone &= ::rename(step->to.c_str(), step->from.c_str()) == 0;
      }
    }
    // Otherwise it may hold the only copy of an old file.
    if (is_undone && !staging_.empty()) remove_tree(staging_);
    if (is_new_) ::rmdir(path_.c_str());
  }

  void open() {
    is_new_ = make_folder(path_);
    if (existing_ == ExistingFiles::kRefuse && !old_entries().empty()) throw_not_empty(path_);
    const fs::path staging = path_ / fmt::format("{}{:016x}", kStagingPrefix, local_file_system().random_number());
    if (::mkdir(staging.c_str(), S_IRWXU) != 0) throw_system_error("write in", path_, errno);
    staging_ = staging;
  }

  std::unique_ptr<OutputFile> create(const std::string& name) override {
    names_.push_back(name);
    return std::make_unique<StagedFile>(path_ / name, staged(names_.size() - 1));
  }

  std::size_t max_open_files() const override { return std::numeric_limits<std::size_t>::max(); }

  void commit() override {
    if (const int error = sync_files()) throw_system_error("write in", path_, error);
    if (existing_ == ExistingFiles::kRemove) {
      for (const fs::path& entry : old_entries()) set_aside(entry);
    }
    for (std::size_t file = 0; file < names_.size(); ++file) move_in(file);
    const std::vector<Step> done = std::exchange(steps_, {});
    is_new_ = false;
    if (names_.size() > kMaxFilesSyncedApart) {
      sync_files();
    } else {
      for (const Step& step : done) try_to_sync_folder(step.to.parent_path());
    }
  }

 private:
  // Without `from`, a folder was made.
  struct Step {
    fs::path from;
    fs::path to;
  };

  fs::path staged(std::size_t file) const { return staging_ / std::to_string(file); }

  // Returns false if it was there.
  static bool make_folder(const fs::path& path) {
    if (::mkdir(path.c_str(), kPermissionBits) == 0) return true;
    const int error = errno;
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return false;
    throw_system_error("make the folder", path, error);
  }

  std::vector<fs::path> old_entries() const {
    std::vector<fs::path> entries = list_folder(path_);
    std::erase_if(entries, [](const fs::path& entry) { return entry.filename().native().starts_with(kStagingPrefix); });
    return entries;
  }

  // Returns 0, or the error's number.
  int sync_files() const {
    const bool at_once = names_.size() > kMaxFilesSyncedApart;
    for (std::size_t file = 0; file < (at_once ? 1 : names_.size()); ++file) {
      Descriptor opened;
      if (const int error = opened.open(at_once ? staging_ : staged(file), O_RDONLY)) return error;
      if ((at_once ? ::syncfs(opened.number()) : ::fdatasync(opened.number())) != 0) return errno;
    }
    return 0;
  }

  void move(const fs::path& from, const fs::path& to, const fs::path& shown) {
    steps_.push_back({from, to});
    if (::rename(from.c_str(), to.c_str()) == 0) return;
    const int error = errno;
    steps_.pop_back();
    throw_system_error("write", shown, error);
  }

  void set_aside(const fs::path& entry) {
    for (std::vector<fs::path> pending = {entry}; !pending.empty();) {
      const fs::path inner = std::move(pending.back());
      pending.pop_back();
      require_no_open_database(inner);
      if (std::error_code error; !fs::is_directory(fs::symlink_status(inner, error))) continue;
      for (fs::path& child : list_folder(inner)) pending.push_back(std::move(child));
    }
    move(entry, staging_ / fmt::format("old-{}", steps_.size()), entry);
  }

  void move_in(std::size_t file) {
    const fs::path name = names_[file];
    fs::path place = path_;
    for (const fs::path& folder : name.parent_path()) {
      if (make_folder(place /= folder)) steps_.push_back({{}, place});
    }
    place /= name.filename();
    if (struct stat old{}; ::lstat(place.c_str(), &old) == 0) {
      if (S_ISDIR(old.st_mode)) throw_system_error("write", place, EISDIR);
      if (existing_ == ExistingFiles::kRefuse) throw_not_empty(path_);
      Descriptor written;
      if (S_ISREG(old.st_mode) && written.open(staged(file), O_RDONLY) == 0) take_permissions(written.number(), old);
      set_aside(place);
    }
    move(staged(file), place, place);
  }

  fs::path path_;
  ExistingFiles existing_;
  bool is_new_ = false;  // So it goes again, unless it is committed.
  fs::path staging_;
  std::vector<std::string> names_;
  std::vector<Step> steps_;  // Of a commit that has not finished.
};

// The pattern that matches only this path.
std::string as_pattern(std::string_view path) {
  std::string pattern;
  for (const char c : path)
    pattern += c == '*' || c == '?' || c == '[' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return pattern;
}

class RemoteFolder final : public OutputFolder {
 public:
  RemoteFolder(std::string url, ExistingFiles existing, FileAccess& files) : url_(std::move(url)), files_(files) {
    if (!url_.ends_with('/')) url_ += '/';
    if (existing == ExistingFiles::kRemove) {
      throw Error(ErrorCode::kUnsupported, "OVERWRITE is not supported for a URL").hint("use OVERWRITE_OR_IGNORE");
    }
    if (existing == ExistingFiles::kRefuse && !files.glob(as_pattern(url_) + "**").empty()) throw_not_empty(url_);
  }

  std::unique_ptr<OutputFile> create(const std::string& name) override { return files_.create(url_ + name); }
  // Each holds a part of an upload in memory.
  std::size_t max_open_files() const override { return 16; }
  void commit() override {}

 private:
  std::string url_;
  FileAccess& files_;
};

}  // namespace

std::unique_ptr<OutputFolder> open_output_folder(std::string path, ExistingFiles existing, FileAccess& files) {
  if (is_url(path)) return std::make_unique<RemoteFolder>(std::move(path), existing, files);
  auto folder = std::make_unique<LocalFolder>(std::move(path), existing);
  folder->open();
  return folder;
}

}  // namespace tiercel

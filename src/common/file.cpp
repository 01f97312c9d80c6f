#include "common/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/ascii.h"
#include "common/classic_locale.h"
#include "common/credentials.h"
#include "common/descriptor.h"
#include "common/error.h"
#include "common/file_errors.h"
#include "common/interruption.h"
#include "common/output_file.h"
#include "common/system.h"

namespace tiercel {
namespace {

class LocalFile final : public File {
 public:
  // O_NONBLOCK keeps a named pipe from blocking before it can be refused.
  explicit LocalFile(std::string path)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) throw_system_error("open", path_, errno);
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
      ::close(descriptor_);
      throw Error(ErrorCode::kIo, "cannot open \"{}\": it is not a regular file", path_);
    }
    version_ = version_of(status);
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { ::close(descriptor_); }

  const std::string& path() const override { return path_; }
  FileVersion version() const override { return version_; }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    while (!bytes.empty()) {
      const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw_system_error("read", path_, errno);
      if (count == 0) throw Error(ErrorCode::kIo, "cannot read \"{}\": it ends before byte {}", path_, offset);
      offset += static_cast<std::uint64_t>(count);
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

 private:
  std::string path_;
  int descriptor_;
  FileVersion version_;
};

bool has_wildcard(std::string_view text) { return text.find_first_of("*?[") != std::string_view::npos; }

// Links are not followed, since they may form a cycle.
bool is_real_folder(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

struct Entry {
  std::string name;
  unsigned char kind = DT_UNKNOWN;  // Where the listing gives it, it saves a call for each entry.
};

// A folder that cannot be listed is an error, or its rows would be missing unnoticed.
std::vector<Entry> entries_matching(const std::string& folder, const std::string& pattern) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.empty() ? "." : folder.c_str()), ::closedir);
  if (listing == nullptr && errno != ENOENT && errno != ENOTDIR) throw_system_error("list", folder, errno);
  std::vector<Entry> entries;
  const ClassicLocale locale;
  while (const dirent* entry = listing == nullptr ? nullptr : ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && ::fnmatch(pattern.c_str(), entry->d_name, FNM_PERIOD) == 0) {
      entries.push_back({std::string(name), entry->d_type});
    }
  }
  return entries;
}

// `folder` is empty or ends in a slash.
void collect_matches(const std::string& folder, std::string_view pattern, std::vector<std::string>& paths) {
  check_stack_space();
  const std::size_t slash = pattern.find('/');
  const bool last = slash == std::string_view::npos;
  const std::string component(pattern.substr(0, slash));
  const std::string_view rest = last ? "*" : pattern.substr(slash + 1);
  if (component == "**") {
    collect_matches(folder, rest, paths);
    for (const auto& [name, kind] : entries_matching(folder, "*")) {
      const bool is_folder = kind == DT_DIR || (kind == DT_UNKNOWN && is_real_folder(folder + name));
      if (is_folder) collect_matches(folder + name + '/', pattern, paths);
    }
    return;
  }
  for (const auto& [name, kind] :
       has_wildcard(component) ? entries_matching(folder, component) : std::vector{Entry{component}}) {
    if (!last) {
      collect_matches(folder + name + '/', rest, paths);
    } else if (kind == DT_REG || is_regular_file(folder + name)) {
      paths.push_back(folder + name);
    }
  }
}

}  // namespace

void File::read_ranges(std::span<const ReadRequest> requests) const {
  for (const ReadRequest& request : requests) read(request.offset, request.bytes);
}

std::unique_ptr<File> FileAccess::open(const std::string& path) { return open_file(path); }

std::unique_ptr<File> FileAccess::reopen(const std::string& path, const FileVersion& version) {
  return reopen_file(path, version);
}

std::vector<std::string> FileAccess::glob(const std::string& pattern) { return glob_files(pattern); }

std::unique_ptr<OutputFile> FileAccess::create(const std::string& path) { return local_output_file(path); }

bool is_url(std::string_view path) {
  const std::size_t end = path.find("://");
  if (end == std::string_view::npos || end < 2) return false;
  return std::ranges::all_of(ascii_lower(path.substr(0, end)),
                             [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '+'; });
}

std::string shown_path(std::string_view path) {
  if (!is_url(path)) return std::string(path);
  const std::string_view scheme = path.substr(0, path.find("://") + 3);
  std::string_view rest = path.substr(scheme.size());
  rest.remove_prefix(user_info_bytes(rest));
  // In the name of an S3 object, ? is a wildcard.
  if (ascii_lower(scheme).starts_with("http")) rest = rest.substr(0, rest.find_first_of("?#"));
  return hide_credentials(std::string(scheme) + std::string(rest));
}

bool is_regular_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::unique_ptr<File> open_file(const std::string& path) {
  require_no_zero_byte(path);
  return std::make_unique<LocalFile>(path);
}

std::unique_ptr<File> reopen_file(const std::string& path, const FileVersion& version) {
  std::unique_ptr<File> file = open_file(path);
  if (file->version() != version) {
    throw Error(ErrorCode::kIo, "\"{}\" changed while it was being read", path).hint("run the statement again");
  }
  return file;
}

std::vector<std::string> glob_files(const std::string& pattern) {
  require_no_zero_byte(pattern);
  if (!has_wildcard(pattern) || is_regular_file(pattern)) return {pattern};
  std::vector<std::string> paths;
  collect_matches("", pattern, paths);
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

}  // namespace tiercel

#include "common/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "common/error.h"
#include "common/file.h"

namespace tiercel {
namespace {

bool make_private_folder(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

CacheFolder::CacheFolder(std::string path) {
  if (!path.empty() && make_private_folder(path)) path_ = std::move(path);
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  if (path_.empty()) return std::nullopt;
  try {
    const std::unique_ptr<File> file = open_file(path_ + '/' + name);
    std::string bytes(file->size_bytes(), '\0');
    file->read(0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CacheFolder::write(const std::string& name, std::string_view bytes) const {
  if (path_.empty()) return;
  const std::string final_path = path_ + '/' + name;
  // With the same ending, so that shrink() also removes what a crash leaves.
  std::string temporary = path_ + "/XXXXXX." + name;
  const int descriptor = mkostemps(temporary.data(), static_cast<int>(name.size() + 1), O_CLOEXEC);
  if (descriptor < 0) return;
  const bool written = ::write(descriptor, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  if (close(descriptor) != 0 || !written || rename(temporary.c_str(), final_path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

void CacheFolder::shrink(std::string_view suffix, std::uint64_t max_bytes) const {
  struct Entry {
    std::string name;
    std::int64_t modified_seconds;
    std::uint64_t bytes;
  };
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path_.c_str()), closedir);
  if (!folder) return;
  std::vector<Entry> entries;
  while (const dirent* entry = readdir(folder.get())) {
    struct stat status{};
    if (std::string_view(entry->d_name).ends_with(suffix) &&
        fstatat(dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({entry->d_name, status.st_mtime, static_cast<std::uint64_t>(status.st_size)});
    }
  }
  std::ranges::sort(entries, std::greater(), &Entry::modified_seconds);
  std::uint64_t total_bytes = 0;
  for (const Entry& entry : entries) {
    total_bytes += entry.bytes;
    if (total_bytes > max_bytes) unlinkat(dirfd(folder.get()), entry.name.c_str(), 0);
  }
}

}  // namespace tiercel

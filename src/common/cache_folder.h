// A folder of files that can be made again, private to the user. Threads and processes share it.
//
// No failure is reported: what cannot be read is missing, and what cannot be written is dropped. A folder that
// belongs to someone else, or that others may write, is not used. A file is renamed into place but not synced, so a
// reader checks its contents.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tiercel {

class CacheFolder {
 public:
  // Creates it if need be, with its parents. With an empty path nothing is kept.
  explicit CacheFolder(std::string path);

  std::optional<std::string> read(const std::string& name) const;
  void write(const std::string& name, std::string_view bytes) const;
  // Removes the oldest files whose names end in `suffix`, until the rest of those fit.
  void shrink(std::string_view suffix, std::uint64_t max_bytes) const;

 private:
  std::string path_;  // Empty if it cannot be used.
};

}  // namespace tiercel

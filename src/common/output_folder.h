// Files that are written into a folder together.
#pragma once

#include "common/file.h"

namespace tiercel {

// What to do about the files that a folder has already.
enum class ExistingFiles : std::uint8_t { kRefuse, kKeep, kRemove };

// For one thread at a time. It outlives its files.
class OutputFolder {
 public:
  virtual ~OutputFolder() = default;
  // `name` is relative, may lead through new folders, and has no component "..".
  virtual std::unique_ptr<OutputFile> create(const std::string& name) = 0;
  // How many of its files should be uncommitted at once.
  virtual std::size_t max_open_files() const = 0;
  // After that of each file.
  virtual void commit() = 0;
};

// A local folder is all or nothing: its files wait in a hidden folder, holding no descriptor, until commit() moves them
// into place, and a move that fails undoes the others. At a URL, each file appears as it is committed.
std::unique_ptr<OutputFolder> open_output_folder(std::string path, ExistingFiles existing, FileAccess& files);

}  // namespace tiercel

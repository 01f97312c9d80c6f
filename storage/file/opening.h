// Recognising a database file, and making a new one.
#pragma once

#include "storage/file/layout.h"

namespace tiercel::dbfile {

struct OpenedFile {
  std::unique_ptr<SharedFile> file;  // Opened by its real path.
  std::string log_path;
  DatabaseId database_id;
};

// As DatabaseFile::open().
OpenedFile open_or_create(FileSystem& file_system, const std::string& path, bool read_only);

// Throws unless the file has an intact header of a known format.
DatabaseId read_database_id(const SharedFile& file);

}  // namespace tiercel::dbfile

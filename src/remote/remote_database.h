// The file and the log of a database at a URL, for reading only. They are as they were when they were opened: a server
// has no locks, so a change is an error and not news.
#pragma once

#include "remote/remote_object.h"

namespace tiercel {

// It has two paths: the `shown` of each target.
std::shared_ptr<FileSystem> remote_file_system(RemoteContext context, HttpTarget file, HttpTarget log);

}  // namespace tiercel

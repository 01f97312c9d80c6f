// Writes local files so that a failure, an interruption or a crash leaves no partial file, and keeps what was there.
// A symbolic link is written through. A database that any process has open, or its log, is never replaced.
#pragma once

#include "common/file.h"

namespace tiercel {

// Whether it is a pipe, a device or standard output, which gets bytes as they are appended and cannot give them back.
bool is_output_stream(const std::string& path);

// The new file takes the permissions of the old one. While it waits for a pipe it heeds this thread's InterruptScope.
std::unique_ptr<OutputFile> local_output_file(const std::string& path);

// Throws kPermission if it is an open database or the log of one.
void require_no_open_database(const std::string& path);

}  // namespace tiercel

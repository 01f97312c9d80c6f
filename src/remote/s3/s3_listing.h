#pragma once

#include "remote/s3/s3_path.h"

namespace tiercel {

// What glob_files() does, for the keys of a bucket.
std::vector<std::string> glob_s3(const S3Path& pattern, const S3Settings& settings, const HttpClient& client);

}  // namespace tiercel

#pragma once

#include "remote/remote_object.h"

namespace tiercel {

// A small file goes in one request at commit(), and a large one in parts, several at once, as it grows. The parts of
// one that is not committed are removed.
std::unique_ptr<OutputFile> make_s3_upload(RemoteContext context, HttpTarget target);

}  // namespace tiercel

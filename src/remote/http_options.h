#pragma once

#include <chrono>
#include <string>

namespace tiercel {

struct HttpOptions {
  std::string ca_cert_file;  // Empty for the system's authorities.
  // For a connection to open, and for a transfer to stand all but still.
  std::chrono::seconds timeout{};
  int retries = 0;
  std::chrono::milliseconds retry_wait{};  // Before the first retry. Each later one waits four times as long.
};

}  // namespace tiercel

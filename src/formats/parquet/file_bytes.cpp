#include "formats/parquet/file_bytes.h"

#include <algorithm>

#include "formats/parquet/byte_cursor.h"

namespace tiercel::parquet {
namespace {

constexpr const char* kOutsideFile = "a page or an index lies outside the file";
// Enough for the next header, or for several tiny pages.
constexpr std::size_t kReadAheadBytes = 4 << 10;

}  // namespace

std::string_view FileBytes::read(FileRange range) {
  require(range.offset <= file_size() && range.size_bytes <= file_size() - range.offset, kOutsideFile);
  const std::string_view fetched = fetched_ == nullptr ? std::string_view() : fetched_->from(range.offset);
  if (range.size_bytes <= fetched.size()) return fetched.substr(0, range.size_bytes);
  return window_.fetch(range.offset, range.end(), kReadAheadBytes);
}

std::string_view FileBytes::read_some(FileRange range) {
  require(range.offset < file_size(), kOutsideFile);
  const std::string_view fetched = fetched_ == nullptr ? std::string_view() : fetched_->from(range.offset);
  return fetched.empty() ? read({range.offset, std::min(range.size_bytes, file_size() - range.offset)})
                         : fetched.substr(0, range.size_bytes);
}

}  // namespace tiercel::parquet

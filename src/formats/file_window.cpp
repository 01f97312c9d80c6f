#include "formats/file_window.h"

#include <algorithm>

#include "common/error.h"

namespace tiercel {

std::string_view FileWindow::fetch(std::uint64_t begin, std::uint64_t end, std::size_t read_ahead) {
  TIERCEL_CHECK(begin <= end && end <= file_->size_bytes());
  if (begin < begin_ || end > end_ || buffer_.data() == nullptr) {
    const std::size_t size = std::min(end + read_ahead, file_->size_bytes()) - begin;
    begin_ = end_ = 0;
    if (size > buffer_.size() || buffer_.data() == nullptr) {
      buffer_ = {};
      buffer_ = memory_->allocate(size + size / 8);
    }
    file_->read(begin, {buffer_.data(), size});
    begin_ = begin;
    end_ = begin + size;
  }
  return {buffer_.as<char>() + (begin - begin_), end - begin};
}

}  // namespace tiercel

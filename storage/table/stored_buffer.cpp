#include "storage/table/stored_buffer.h"

#include "common/error.h"

namespace tiercel {

void StoredBuffer::fill(Buffer contents) {
  contents_ = std::move(contents);
  data_.store(contents_.data(), std::memory_order_relaxed);
}

const std::byte* StoredBuffer::read(FunctionRef<Buffer(RecordReader&)> decode) const {
  const std::scoped_lock lock(mutex_);
  if (contents_.data() != nullptr) return contents_.data();
  std::string bytes(extent_->size_bytes(), '\0');
  extent_->read(std::as_writable_bytes(std::span(bytes)));
  RecordReader reader(bytes, extent_->location());
  Buffer contents = decode(reader);
  reader.expect(reader.at_end(), "it goes on past its end");
  contents_ = std::move(contents);
  data_.store(contents_.data(), std::memory_order_release);
  return contents_.data();
}

bool StoredBuffer::is_written() const {
  const std::scoped_lock lock(mutex_);
  return extent_ != nullptr;
}

void StoredBuffer::write_to(ExtentStore& file, FunctionRef<void(RecordWriter&)> encode) const {
  const std::scoped_lock lock(mutex_);
  if (extent_) return;
  RecordWriter writer;
  encode(writer);
  const Record record = writer.take();
  extent_ = file.write(std::as_bytes(std::span(record.bytes)));
}

void StoredBuffer::save(RecordWriter& writer) const {
  const std::scoped_lock lock(mutex_);
  TIERCEL_CHECK(extent_ != nullptr);
  writer.write_extent(extent_);
}

}  // namespace tiercel

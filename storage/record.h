// The encoding of a database's metadata and log records. Each layer writes its own objects; the file treats the result
// as opaque bytes, beside a list of the extents that they refer to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/extent.h"
#include "types/type.h"

namespace tiercel {

struct Record {
  std::string bytes;
  std::vector<ExtentPtr> extents;  // In the order in which they are read back. A log record has none.
};

class RecordWriter {
 public:
  void write_unsigned(std::uint64_t value);  // LEB128.
  void write_signed(Int128 value);           // Zigzag, then LEB128.
  void write_bool(bool value) { write_unsigned(value ? 1 : 0); }
  void write_double(double value);
  void write_text(std::string_view text);  // Its length, then its bytes.
  void write_raw(const void* data, std::size_t size_bytes);
  void write_type(const Type& type);
  void write_extent(ExtentPtr extent) { record_.extents.push_back(std::move(extent)); }

  std::size_t size_bytes() const { return record_.bytes.size(); }
  Record take() { return std::move(record_); }

 private:
  Record record_;
};

// Every read checks its bounds, and throws kCorruptFile naming `origin`.
class RecordReader {
 public:
  RecordReader(const Record& record, std::string origin)
      : rest_(record.bytes), extents_(record.extents), origin_(std::move(origin)) {}
  RecordReader(std::string_view bytes, std::string origin) : rest_(bytes), origin_(std::move(origin)) {}

  std::uint64_t read_unsigned(std::uint64_t max = ~std::uint64_t{0});
  // The number of items that follow, each of which takes at least a byte.
  std::size_t read_count() { return read_unsigned(rest_.size()); }
  Int128 read_signed();
  bool read_bool() { return read_unsigned(1) != 0; }
  double read_double();
  std::string_view read_text() { return read_raw(read_count()); }
  std::string_view read_raw(std::size_t size_bytes);
  Type read_type();
  ExtentPtr read_extent();

  std::size_t remaining_bytes() const { return rest_.size(); }
  bool at_end() const { return rest_.empty() && extents_.empty(); }
  // Throws unless the condition holds.
  void expect(bool condition, std::string_view problem) const;

 private:
  UInt128 read_varint();

  std::string_view rest_;
  std::span<const ExtentPtr> extents_;
  std::string origin_;
};

}  // namespace tiercel

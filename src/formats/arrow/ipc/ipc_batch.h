// Where a record batch's arrays lie in the file, and how some rows of one are brought into memory.
#pragma once

#include "formats/arrow/ipc/ipc_schema.h"

namespace tiercel::ipc {

struct StoredArray {
  std::size_t length = 0;
  bool has_nulls = false;
  std::span<const FileRange> buffers;
};

// Every buffer lies within its message's body. Whether it is large enough for its rows is checked when it is loaded.
struct StoredBatch {
  StoredBatch(const Message& message, const wire::RecordBatch* batch, std::span<const ArrayShape> shapes);
  StoredBatch(const StoredBatch&) = delete;

  std::size_t row_count = 0;
  std::optional<wire::Codec> codec;
  std::vector<FileRange> buffers;
  std::vector<StoredArray> arrays;
};

// An array that owns its buffers, which are aligned, padded, and as large as its length and offsets imply.
class LoadedArray {
 public:
  LoadedArray(const File& file, const StoredBatch& batch, MemoryPool& memory)
      : file_(file), codec_(batch.codec), memory_(memory) {}
  LoadedArray(const LoadedArray&) = delete;

  // Rows [first, first + count), where `first` is a multiple of 8. A compressed array is only loaded whole.
  // Returns false, having loaded nothing of use, if the rows' strings are scattered over the whole array's.
  bool load(const ArrowFormat& format, const StoredArray& stored, std::size_t first, std::size_t count);

  ArrowArray& array() { return array_; }

 private:
  std::byte* fetch(FileRange buffer, std::uint64_t begin, std::uint64_t size);
  template <typename Offset>
  void load_text(Offset* offsets, FileRange text);
  bool load_viewed_text(std::int32_t* views, std::span<const FileRange> texts, bool is_whole);

  const File& file_;
  std::optional<wire::Codec> codec_;
  MemoryPool& memory_;
  std::vector<Buffer> owned_;
  std::vector<const void*> buffers_;
  std::vector<std::int64_t> text_sizes_;
  ArrowArray array_{};
};

// An array that owns nothing, and that the import takes for a live one.
ArrowArray borrowed_array(std::size_t length);

}  // namespace tiercel::ipc

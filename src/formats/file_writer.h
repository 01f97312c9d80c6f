// What a format provides so that COPY can write it. It only turns rows into bytes: COPY keeps the order, gathers rows
// into pieces, compresses text, splits partitions and does all the writing.
//
// A file is begin(), then for each piece in order the result of add() and the piece's bytes, and then finish().
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "types/vector.h"

namespace tiercel {

// Bytes that grow at their end. kSimdPadding bytes past any room that was asked for may be overwritten.
class PieceBytes {
 public:
  explicit PieceBytes(MemoryPool& memory) : memory_(&memory) {}

  // At least `bytes` of room at the end. Earlier pointers become invalid.
  char* room(std::size_t bytes) {
    if (buffer_.data() == nullptr || bytes > buffer_.size() - size_) [[unlikely]] {
      Buffer larger = memory_->allocate(std::max({size_ + bytes, 2 * buffer_.size(), kSimdPadding}));
      if (size_ != 0) std::memcpy(larger.data(), buffer_.data(), size_);
      buffer_ = std::move(larger);
    }
    return data() + size_;
  }
  // Keeps what was written up to `end`, which lies in the bytes or their room.
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data()); }
  void append(std::string_view bytes) { end_at(std::copy_n(bytes.data(), bytes.size(), room(bytes.size()))); }

  char* data() const { return buffer_.as<char>(); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }

 private:
  MemoryPool* memory_;
  Buffer buffer_;
  std::size_t size_ = 0;
};

// Some rows, encoded so that they can go anywhere in any file of their FileWriter: a row group, a record batch, some
// lines. A format derives from it to pass on what its footer needs.
struct FilePiece {
  explicit FilePiece(MemoryPool& memory) : bytes(memory) {}
  virtual ~FilePiece() = default;

  PieceBytes bytes;
};

// One worker's scratch space.
class PieceEncoder {
 public:
  virtual ~PieceEncoder() = default;
  // There is at least one batch, and none is empty. Vectors come in any form and lane, and last only for the call.
  virtual std::unique_ptr<FilePiece> encode(std::span<const Batch> batches) = 0;
};

// What surrounds the pieces of one file, which may have none. One thread at a time uses it.
class FileFrame {
 public:
  virtual ~FileFrame() = default;
  virtual std::string begin() = 0;
  // Returns what goes before the piece, usually nothing. `offset` is the size of the file so far.
  // If COPY compresses the file, the piece's bytes and the offset are the compressed ones.
  virtual std::string add(FilePiece& piece, std::uint64_t offset) = 0;
  virtual std::string finish(std::uint64_t offset) = 0;
};

// A format with its columns and options settled. Threads share it, and it outlives what it makes.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  // The rows that a piece should have. It never gets more, and gets fewer at the end or to bound memory.
  // With 0, pieces may be small, and batches are encoded as they come, without being copied.
  virtual std::size_t piece_rows() const { return 0; }
  virtual std::unique_ptr<PieceEncoder> make_encoder() const = 0;
  virtual std::unique_ptr<FileFrame> make_frame() const = 0;
};

}  // namespace tiercel

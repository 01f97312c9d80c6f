// Encodes one column of a row group: chooses its encoding, and cuts it into pages.
#pragma once

#include "formats/file_writer.h"
#include "formats/parquet/dictionary_builder.h"
#include "formats/parquet/metadata_writer.h"

namespace tiercel::parquet {

struct Compression {
  Codec codec = Codec::kSnappy;
  std::optional<int> level;
};

// One thread's scratch space, for any number of chunks.
class ChunkWriter {
 public:
  ChunkWriter(Compression compression, MemoryPool& memory);

  // The rows are flat or have a dictionary, and there is at least one. Offsets in the result are those in `out`.
  WrittenChunk write(const ColumnType& column, Vector rows, std::size_t row_count, PieceBytes& out);

 private:
  class Chunk;

  Compression compression_;
  Arena arena_;
  Arena page_arena_;
  PieceBytes page_;
  PieceBytes plain_;
  Buffer compressed_;
};

}  // namespace tiercel::parquet

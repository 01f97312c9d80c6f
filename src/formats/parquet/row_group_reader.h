// One thread's reader of a row group, a morsel at a time: its columns, their indexes, and the rows that those leave.
#pragma once

#include "formats/parquet/chunk_reader.h"
#include "formats/parquet/page_index.h"
#include "formats/parquet/remote_fetches.h"

namespace tiercel::parquet {

// What the readers of one scan share.
struct ScannedFile {
  const ParquetFile& file;
  std::map<std::size_t, ColumnType> columns;  // Those in use, held to the file's statistics.
  MemoryPool& memory;
  std::unique_ptr<RemoteFetches> remote;  // Null for a local file.
};

// Errors name the file, the row group and the column.
class RowGroupReader {
 public:
  // The scan and the bytes outlive the reader.
  RowGroupReader(const ScannedFile& scan, std::size_t row_group, FileBytes& bytes);

  std::size_t row_group() const { return row_group_; }
  void move_to(RowRange morsel);

  // These are as MorselReader's. What rules_out() learns of single pages narrows the candidates.
  bool rules_out(std::size_t column, const ColumnFilter& filter);
  const std::uint64_t* candidates();
  bool block_bounds(std::size_t column, std::span<ZoneBounds> blocks);
  void filter(std::size_t column, const ColumnFilter& filter, std::uint64_t* mask, Arena& arena);
  Vector read(std::size_t column, const RowSelection& selection, Arena& arena);

  std::uint64_t take_bytes_read();

 private:
  struct Column {
    Column(const ColumnType& type, const ColumnChunk& chunk) : type(type), chunk(chunk) {}

    const ColumnType& type;
    const ColumnChunk& chunk;
    std::vector<PageLocation> locations;
    std::optional<PageBounds> bounds;
    std::optional<ChunkReader> reader;
  };

  // Calls action(Column&).
  template <typename Action>
  decltype(auto) with_column(std::size_t column, Action action);
  // Null if the file lacks the index, or it is remote and was not fetched.
  FileBytes* index_bytes(FileRange index);
  const std::vector<PageLocation>& locations_of(Column& column);
  const PageBounds* bounds_of(Column& column);
  ChunkReader& reader_of(Column& column);
  bool bloom_rules_out(const Column& column, const ColumnFilter& filter);
  void fetch_pages();

  const ScannedFile& scan_;
  std::size_t row_group_;
  FileBytes& bytes_;
  std::optional<FileBytes> fetched_indexes_;
  std::map<std::size_t, Column> columns_;
  bool has_fetched_ = false;

  RowRange morsel_;
  // The pages of a remote file are fetched for all of its row group at once, so all of it is judged.
  RowRange judged_;
  RowRanges wanted_;
  std::vector<std::uint64_t> candidates_;
};

}  // namespace tiercel::parquet

// Cuts a CSV file into blocks of whole rows, which threads then parse apart.
//
// Whether a line break ends a row depends on every quote before it. So the cuts are never guessed: they are found in
// order, by a pass that looks only at separators and is many times faster than parsing.
#pragma once

#include <mutex>
#include <vector>

#include "formats/csv/csv_rows.h"
#include "formats/file_window.h"

namespace tiercel::csv {

// A block, its separators and its values should fit a core's own cache. Of a remote file, each costs a request.
inline constexpr std::size_t kBlockBytes = 512 << 10;
inline constexpr std::size_t kRemoteBlockBytes = 4 << 20;

// Where the rows of a file are, and how they are written.
struct CsvTable {
  std::shared_ptr<const File> file;  // In UTF-8.
  std::uint64_t rows_begin = 0;      // Past the byte order mark, titles and the header.
  std::uint64_t rows_end = 0;
  std::size_t block_bytes = kBlockBytes;
  Dialect dialect;
  RowShape shape;

  std::uint64_t size_bytes() const { return rows_end - rows_begin; }
  std::size_t block_count() const { return (size_bytes() + block_bytes - 1) / block_bytes; }
};

// Threads share it.
class BlockCutter {
 public:
  // The table outlives it.
  explicit BlockCutter(const CsvTable& table) : table_(table), cuts_{table.rows_begin} {}

 private:
  friend class BlockReader;

  std::uint64_t nominal_end(std::size_t block) const;
  std::pair<std::uint64_t, std::uint64_t> bounds_of(std::size_t block, FileWindow& window, Arena& arena);
  void cut_next(FileWindow& window, Arena& arena);

  const CsvTable& table_;
  std::mutex mutex_;
  std::vector<std::uint64_t> cuts_;  // Where each block starts, as far as is known. Guarded by mutex_.
};

// One thread's buffers.
class BlockReader {
 public:
  BlockReader(BlockCutter& cutter, MemoryPool& memory);

  // The sound rows that end in a block, which may be none. They, and what is put in arena(), last until the next call.
  const Rows& read(std::size_t block);
  const Rows& rows() const { return rows_; }
  Arena& arena() { return arena_; }

 private:
  BlockCutter& cutter_;
  FileWindow window_;
  Arena arena_;
  Rows rows_;
};

}  // namespace tiercel::csv

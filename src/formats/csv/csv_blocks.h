// Cuts a CSV file into blocks of whole rows, which threads then parse apart.
//
// Whether a line break ends a row depends on every quote before it. So the cuts are never guessed: they are found in
// order, by a pass that looks only at separators and is many times faster than parsing.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "formats/csv/csv_rows.h"
#include "formats/file_window.h"

namespace tiercel::csv {

inline constexpr std::size_t kBlockBytes = 1 << 20;
inline constexpr std::size_t kMaxRowBytes = 32 << 20;

struct CsvFile {
  std::string path;
  FileVersion version;
  std::uint64_t rows_begin = 0;  // Past the byte order mark, skipped lines and the header.
};

// Throws kLimitExceeded if the stretch, which holds no whole row, is too long to be part of one.
void check_row_size(const Stretch& unfinished);

// Threads share it.
class BlockCutter {
 public:
  // Both arguments outlive it.
  BlockCutter(const CsvFile& file, const Dialect& dialect) : file_(file), dialect_(dialect), cuts_{file.rows_begin} {}

  const CsvFile& file() const { return file_; }
  std::size_t block_count() const {
    return (file_.version.size_bytes - file_.rows_begin + kBlockBytes - 1) / kBlockBytes;
  }

  // The rows that end in a block, which may be none, checked to have that many fields. The window is attached to the
  // file, and the rows last until it moves. The arena is reset.
  Rows read(std::size_t block, std::size_t column_count, FileWindow& window, Arena& arena);

 private:
  std::uint64_t nominal_end(std::size_t block) const;
  std::pair<std::uint64_t, std::uint64_t> bounds_of(std::size_t block, FileWindow& window, Arena& arena);

  const CsvFile& file_;
  const Dialect& dialect_;
  std::mutex mutex_;
  std::vector<std::uint64_t> cuts_;  // Where each block starts, as far as is known. Guarded by mutex_.
};

}  // namespace tiercel::csv

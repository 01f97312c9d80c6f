// The two ends of a CSV file: where its table starts and stops, and how its fields are separated.
#pragma once

#include "formats/csv/csv_blocks.h"
#include "formats/csv/csv_options.h"

namespace tiercel::csv {

class FileHead {
 public:
  // Passes over a byte order mark, the lines to skip, a spreadsheet's `sep=` line and any titles, and settles the
  // dialect. The file is in UTF-8. It and the options outlive this.
  FileHead(const File& file, const ReadOptions& options, MemoryPool& memory);
  FileHead(const FileHead&) = delete;
  FileHead& operator=(const FileHead&) = delete;

  const Dialect& dialect() const { return dialect_; }
  std::uint64_t table_begin() const { return table_begin_; }
  // The table's first rows, unchecked and without blank lines. There is at least one, unless the file has none.
  const Rows& rows() const { return rows_; }

  // Before the rows of bare delimiters that a spreadsheet leaves below its table, unless a blank line follows them.
  std::uint64_t find_table_end(std::uint64_t rows_begin) const;

 private:
  Stretch fetch(std::size_t size);
  void skip_byte_order_mark();
  void skip_line();
  void skip_blank_lines();
  void take_delimiter_line();
  Stretch first_lines();
  Rows first_rows();
  void note_habits();

  const File& file_;
  const ReadOptions& options_;
  FileWindow window_;
  Arena arena_;
  Dialect dialect_;
  bool knows_delimiter_;
  std::uint64_t table_begin_ = 0;
  std::uint64_t begin_ = 0;  // Also past blank lines, which are rows if the table has one column and no header.
  Rows rows_;
};

}  // namespace tiercel::csv

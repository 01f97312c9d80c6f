// The start of a CSV file: what precedes the table, and how its fields are separated.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/csv/csv_blocks.h"

namespace tiercel::csv {

class FileHead {
 public:
  // Passes over a byte order mark, the lines to skip, and a spreadsheet's `sep=` line.
  FileHead(const std::string& path, const Options& options, MemoryPool& memory);

  // The delimiter that the file names, or else the one that most of its first rows agree on.
  char sniff_delimiter(Dialect dialect);
  // Passes over titles above the header, unless the options say where the table starts.
  void skip_titles(const Dialect& dialect);

  // The file from here on, as if it had no header.
  CsvFile describe() const { return {file_->path(), file_->version(), begin_}; }
  // At least one row, unless the file has none. They last until the next call.
  Rows rows(const Dialect& dialect);
  std::vector<std::string> fields_of_first_row(const Rows& rows);

 private:
  Stretch fetch(std::size_t size);
  void skip_byte_order_mark();
  void skip_line();

  std::unique_ptr<File> file_;
  FileWindow window_;
  Arena arena_;
  bool may_have_titles_;
  std::optional<char> named_delimiter_;
  std::uint64_t begin_ = 0;
};

}  // namespace tiercel::csv

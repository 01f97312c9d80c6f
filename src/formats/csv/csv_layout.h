// Works out what the options leave open: the dialect, the header, the columns and how each is read.
#pragma once

#include "formats/csv/csv_blocks.h"
#include "formats/csv/csv_evidence.h"
#include "formats/file_format.h"

namespace tiercel::csv {

inline constexpr std::size_t kMaxColumns = 100'000;

// All that a scan needs to know.
struct CsvLayout {
  CsvTable table;
  std::uint64_t table_begin = 0;  // Of the header, if there is one.
  bool has_header = false;
  bool is_blank = false;  // It has no header and no row, so it says nothing of columns.
  Schema schema;
  std::vector<Reading> readings;
  bool is_guess = false;  // The readings rest on a sample.
  double estimated_row_count = 0;
};

CsvLayout find_layout(const FileRequest& request);

}  // namespace tiercel::csv

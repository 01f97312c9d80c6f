// Works out what the options leave open: the delimiter, the header and the types.
#pragma once

#include <string>
#include <vector>

#include "formats/csv/csv_blocks.h"

namespace tiercel::csv {

// Types are settled on this much text, so on the whole of a small file.
inline constexpr std::size_t kSampleBytes = 4 * kBlockBytes;

// All that a scan needs to know.
struct CsvLayout {
  Dialect dialect;
  Schema schema;
  std::vector<CsvFile> files;  // Those that have any row, or a header.
  double estimated_row_count = 0;
};

CsvLayout sniff(const std::vector<std::string>& paths, const Options& options, MemoryPool& memory);

}  // namespace tiercel::csv

// How a CSV file is written, and what the caller of read_csv() has said about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/table_functions.h"

namespace tiercel::csv {

struct Dialect {
  char delimiter = ',';
  std::optional<char> quote = '"';
  std::optional<char> escape;  // Other than the quote, which always escapes itself.
  std::string null_text;
};

struct Options {
  Dialect dialect;
  bool sniffs_delimiter = true;
  std::optional<bool> has_header;
  std::optional<std::uint64_t> skipped_lines;
  bool all_varchar = false;
  // Types are settled on at least this many rows. The default sample is a number of bytes.
  std::uint64_t min_sample_rows = 0;
};

// Throws kUnsupported for an option that is not known, and kInvalidArgument for a value that it cannot take.
Options parse_options(const std::vector<NamedArgument>& arguments);

}  // namespace tiercel::csv

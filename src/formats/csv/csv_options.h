// What the caller of read_csv() or COPY has said about a file.
#pragma once

#include "formats/csv/csv_dialect.h"
#include "formats/table_functions.h"
#include "functions/time_format.h"

namespace tiercel::csv {

// The format of dateformat or timestampformat.
struct NamedFormat {
  explicit NamedFormat(const std::string& text) : text(text), format(text) {}

  std::string text;
  TimeFormat format;
};

// Those that reading and writing share. Parts of the dialect that are not given may be worked out.
struct SharedOptions {
  Dialect dialect;
  bool gives_delimiter = false;
  bool gives_quote = false;
  bool gives_escape = false;
  std::optional<bool> has_header;
  std::string line_end = "\n";
  std::shared_ptr<const NamedFormat> date_format;
  std::shared_ptr<const NamedFormat> timestamp_format;
};

struct ReadOptions : SharedOptions {
  bool detects = true;
  std::optional<std::string> encoding;
  std::optional<std::uint64_t> skipped_lines;
  std::optional<bool> trims_spaces;
  std::optional<bool> allows_quoted_nulls;
  std::optional<std::size_t> block_bytes;

  // Rows.
  std::size_t max_row_bytes = kDefaultMaxRowBytes;
  bool is_strict = true;
  bool pads_rows = false;
  bool skips_bad_rows = false;
  std::optional<bool> skips_empty_rows;  // By default, only those that end the file.

  // Columns.
  std::optional<Schema> columns;
  std::vector<std::string> names;
  bool normalizes_names = false;
  Schema types;  // By name, or by position where the name is empty.
  std::vector<std::string> never_null;

  // Inference.
  std::optional<std::vector<Type>> type_candidates;
  std::uint64_t min_sample_rows = 0;
  std::optional<char> decimal_mark;
  std::optional<char> thousands_mark;  // A zero byte for none.
};

struct WriteOptions : SharedOptions {
  std::vector<std::string> always_quoted;
  bool escapes_formulas = false;
};

// Both throw kUnsupported for an option that is not known, and kInvalidArgument for a value that it cannot take.
ReadOptions parse_read_options(const std::vector<NamedArgument>& arguments);
WriteOptions parse_write_options(const std::vector<NamedArgument>& arguments);

// Whether each column is among the names that an option lists, where * stands for all. Throws for any other name.
std::vector<bool> find_listed_columns(std::string_view option, const std::vector<std::string>& names,
                                      const Schema& schema);
std::size_t find_column(std::string_view option, std::string_view name, const Schema& schema);

}  // namespace tiercel::csv

// The options of read_json().
#pragma once

#include <optional>

#include "common/error.h"
#include "formats/file_format.h"
#include "functions/time_format.h"

namespace tiercel::json {

// How records follow one another.
enum class Framing : std::uint8_t {
  kLines,     // Records may span lines or share one, but line breaks lie between some of them.
  kArray,     // The file is one array.
  kSequence,  // Any white space lies between them, or none.
};

// Where there is none, the text is as in ISO 8601.
struct TimeFormats {
  std::optional<TimeFormat> date;
  std::optional<TimeFormat> timestamp;

  // Returns false if the option is another.
  bool apply(const NamedArgument& option);
};

struct Options {
  std::optional<Framing> framing;
  std::optional<bool> has_records;  // Whether the objects' fields are the columns.
  std::optional<Schema> columns;
  std::uint64_t min_sample_rows = 0;
  std::size_t max_record_bytes = 32 << 20;
  bool ignores_errors = false;
  TimeFormats times;
};

Options parse_options(const FileRequest& request);

}  // namespace tiercel::json

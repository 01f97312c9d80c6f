#include "formats/json/json_options.h"

#include "common/ascii.h"
#include "formats/option_values.h"

namespace tiercel::json {
namespace {

// A block has less than four times as much, so that a position in it takes 32 bits.
constexpr std::int64_t kMaxRecordBytes = 1 << 30;

bool is_auto(const NamedArgument& option) { return equal_ignoring_case(option.value.to_string(), "auto"); }

std::optional<Framing> framing_of(const NamedArgument& option) {
  constexpr std::optional<Framing> kFramings[] = {std::nullopt, Framing::kArray, Framing::kLines, Framing::kLines,
                                                  Framing::kSequence};
  return kFramings[option_choice(option, {"auto", "array", "newline_delimited", "nd", "unstructured"})];
}

void apply_option(const NamedArgument& option, Options& options, bool& detects) {
  const std::string& name = option.name;
  if (name == "format") {
    options.framing = framing_of(option);
  } else if (name == "array") {
    options.framing = option_boolean(option) ? Framing::kArray : Framing::kLines;
  } else if (name == "records") {
    options.has_records = is_auto(option) ? std::nullopt : std::optional(option_boolean(option));
  } else if (name == "columns") {
    options.columns = option_columns(option);
  } else if (name == "sample_size") {
    options.min_sample_rows = static_cast<std::uint64_t>(option_integer(option, -1));  // -1 wraps to all of them.
  } else if (name == "maximum_object_size") {
    options.max_record_bytes = static_cast<std::size_t>(std::min(option_integer(option, 1), kMaxRecordBytes));
  } else if (name == "ignore_errors") {
    options.ignores_errors = option_boolean(option);
  } else if (name == "auto_detect") {
    detects = option_boolean(option);
  } else if (!options.times.apply(option)) {
    throw Error(ErrorCode::kUnsupported, "read_json() does not support the option {}", name)
        .hint(
            "it takes format, records, columns, auto_detect, sample_size, dateformat, timestampformat, "
            "maximum_object_size and ignore_errors");
  }
}

}  // namespace

bool TimeFormats::apply(const NamedArgument& option) {
  const bool is_date = option.name == "dateformat" || option.name == "date_format";
  if (!is_date && option.name != "timestampformat" && option.name != "timestamp_format") return false;
  if (!equal_ignoring_case(option_text(option), "iso")) (is_date ? date : timestamp).emplace(option_text(option));
  return true;
}

Options parse_options(const FileRequest& request) {
  Options options;
  bool detects = true;
  for (const NamedArgument& option : request.options) apply_option(option, options, detects);
  if (request.table != nullptr) options.columns = *request.table;
  if (!detects && !options.columns) {
    throw Error(ErrorCode::kInvalidArgument, "with auto_detect = false, read_json() needs the option \"columns\"");
  }
  if (options.columns && options.has_records == false && options.columns->size() != 1) {
    throw Error(ErrorCode::kInvalidArgument, "with records = false, read_json() yields just one column");
  }
  return options;
}

}  // namespace tiercel::json

#include "formats/csv/csv_options.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "formats/option_values.h"

namespace tiercel::csv {
namespace {

// Positions in a block have 32 bits, and a block may be twice as long as its longest row.
constexpr std::int64_t kMaxSizeOption = 1 << 30;

std::size_t size_of(const NamedArgument& option) {
  const std::int64_t size = option_integer(option, 1);
  if (size > kMaxSizeOption) throw_bad_option(option, fmt::format("at most {} bytes", kMaxSizeOption));
  return static_cast<std::size_t>(size);
}

// With \t, \r and \n as what they stand for.
std::string control_text_of(const NamedArgument& option) {
  std::string text = option_text(option);
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    const std::size_t letter = std::string_view("trn").find(text[i + 1]);
    if (text[i] == '\\' && letter != std::string_view::npos) text.replace(i, 2, 1, "\t\r\n"[letter]);
  }
  return text;
}

bool has_line_end(std::string_view text) { return text.find_first_of("\r\n") != std::string_view::npos; }

std::optional<char> character_of(const NamedArgument& option) {
  const std::string text = control_text_of(option);
  if (text.size() > 1 || has_line_end(text)) throw_bad_option(option, "one ASCII character, or ''");
  return text.empty() ? std::nullopt : std::optional(text.front());
}

char mark_of(const NamedArgument& option, std::string_view allowed) {
  const std::string& text = option_text(option);
  if (text.size() != 1 || allowed.find(text) == allowed.npos)
    throw_bad_option(option, fmt::format("one of \"{}\"", allowed));
  return text.front();
}

// {'name': 'TYPE', ...}, or if `takes_list`, ['TYPE', ...].
Schema typed_columns_of(const NamedArgument& option, bool takes_list) {
  const TypeId kind = option.value.is_null() ? TypeId::kNull : option.value.type().id();
  if (kind != TypeId::kStruct && (kind != TypeId::kList || !takes_list)) {
    throw_bad_option(option, "the name of a type for each column, as in {'id': 'INTEGER'}");
  }
  Schema columns;
  for (Value& name : option.value.elements()) {
    columns.push_back({kind == TypeId::kStruct ? option.value.type().fields()[columns.size()].name : "",
                       option_type({option.name, std::move(name)})});
  }
  return columns;
}

std::vector<Type> candidates_of(const NamedArgument& option) {
  std::vector<Type> types;
  for (const std::string& name : option_texts(option)) {
    if (!equal_ignoring_case(name, "null")) types.push_back(option_type({option.name, Value::varchar(name)}));
  }
  return types;
}

std::shared_ptr<const NamedFormat> format_of(const NamedArgument& option) {
  const std::string& text = option_text(option);
  return equal_ignoring_case(text, "auto") || equal_ignoring_case(text, "iso") ? nullptr
                                                                               : std::make_shared<NamedFormat>(text);
}

// Each of these returns false if the option is not of its kind.

bool apply_shared(const NamedArgument& option, SharedOptions& options) {
  const std::string& name = option.name;
  Dialect& dialect = options.dialect;
  if (name == "delim" || name == "sep" || name == "delimiter" || name == "separator") {
    dialect.delimiter = control_text_of(option);
    if (dialect.delimiter.size() > kMaxDelimiterBytes || has_line_end(dialect.delimiter)) {
      throw_bad_option(option, fmt::format("up to {} bytes without a line end", kMaxDelimiterBytes));
    }
    options.gives_delimiter = true;
  } else if (name == "quote") {
    dialect.quote = character_of(option);
    options.gives_quote = true;
  } else if (name == "escape") {
    dialect.escape = character_of(option);
    options.gives_escape = true;
  } else if (name == "nullstr" || name == "null") {
    dialect.null_texts = option_texts(option);
    if (dialect.null_texts.empty()) throw_bad_option(option, "at least one text");
  } else if (name == "header") {
    options.has_header = option_boolean(option);
  } else if (name == "new_line") {
    options.line_end = control_text_of(option);
    if (options.line_end != "\n" && options.line_end != "\r\n" && options.line_end != "\r") {
      throw_bad_option(option, R"('\n', '\r\n' or '\r')");
    }
  } else if (name == "dateformat" || name == "date_format") {
    options.date_format = format_of(option);
  } else if (name == "timestampformat" || name == "timestamp_format") {
    options.timestamp_format = format_of(option);
  } else {
    return false;
  }
  return true;
}

bool apply_to_rows(const NamedArgument& option, ReadOptions& options) {
  const std::string& name = option.name;
  if (name == "encoding") {
    options.encoding = option_text(option);
  } else if (name == "skip") {
    options.skipped_lines = static_cast<std::uint64_t>(option_integer(option, 0));
  } else if (name == "comment") {
    options.dialect.comment = character_of(option);
  } else if (name == "trim_spaces") {
    options.trims_spaces = option_boolean(option);
  } else if (name == "allow_quoted_nulls") {
    options.allows_quoted_nulls = option_boolean(option);
  } else if (name == "max_line_size" || name == "maximum_line_size") {
    options.max_row_bytes = size_of(option);
  } else if (name == "buffer_size") {
    options.block_bytes = std::max<std::size_t>(size_of(option), 64);
  } else if (name == "strict_mode") {
    options.is_strict = option_boolean(option);
  } else if (name == "null_padding") {
    options.pads_rows = option_boolean(option);
  } else if (name == "ignore_errors") {
    options.skips_bad_rows = option_boolean(option);
  } else if (name == "skip_empty_rows") {
    options.skips_empty_rows = option_boolean(option);
  } else if (name == "parallel") {
    option_boolean(option);  // Every file reads the same in parallel.
  } else {
    return false;
  }
  return true;
}

bool apply_to_columns(const NamedArgument& option, ReadOptions& options) {
  const std::string& name = option.name;
  if (name == "auto_detect") {
    options.detects = option_boolean(option);
  } else if (name == "columns") {
    options.columns = typed_columns_of(option, /*takes_list=*/false);
  } else if (name == "types" || name == "dtypes" || name == "column_types") {
    options.types = typed_columns_of(option, /*takes_list=*/true);
  } else if (name == "names" || name == "column_names") {
    options.names = option_texts(option);
  } else if (name == "normalize_names") {
    options.normalizes_names = option_boolean(option);
  } else if (name == "force_not_null") {
    options.never_null = option_texts(option);
  } else if (name == "all_varchar") {
    if (option_boolean(option)) options.type_candidates.emplace();
  } else if (name == "auto_type_candidates") {
    if (!options.type_candidates) options.type_candidates = candidates_of(option);
  } else if (name == "sample_size") {
    options.min_sample_rows = static_cast<std::uint64_t>(option_integer(option, -1));  // -1 wraps to all of them.
  } else if (name == "files_to_sniff") {
    option_integer(option, -1);  // Every file has its say.
  } else if (name == "decimal_separator") {
    options.decimal_mark = mark_of(option, ".,");
  } else if (name == "thousands") {
    options.thousands_mark = option_text(option).empty() ? '\0' : mark_of(option, ".,' _");
  } else {
    return false;
  }
  return true;
}

[[noreturn]] void throw_unknown(const NamedArgument& option, std::string_view action) {
  throw Error(ErrorCode::kUnsupported, "the option \"{}\" is not supported for {} CSV", option.name, action);
}

void finish(SharedOptions& options) {
  Dialect& dialect = options.dialect;
  if (!dialect.quote || dialect.escape == dialect.quote) dialect.escape.reset();
  const auto is_reserved = [&](char byte) {
    return byte == dialect.quote || byte == dialect.escape || byte == dialect.comment;
  };
  if (options.gives_delimiter && std::ranges::any_of(dialect.delimiter, is_reserved)) {
    throw Error(ErrorCode::kInvalidArgument,
                "the delimiter of a CSV file must differ from its quote, escape and comment");
  }
  if (dialect.comment && (dialect.comment == dialect.quote || dialect.comment == dialect.escape)) {
    throw Error(ErrorCode::kInvalidArgument, "the comment of a CSV file must differ from its quote and escape");
  }
}

}  // namespace

ReadOptions parse_read_options(const std::vector<NamedArgument>& arguments) {
  ReadOptions options;
  for (const NamedArgument& option : arguments) {
    if (!apply_shared(option, options) && !apply_to_rows(option, options) && !apply_to_columns(option, options)) {
      throw_unknown(option, "reading");
    }
  }
  finish(options);
  if (options.decimal_mark && options.decimal_mark == options.thousands_mark) {
    throw Error(ErrorCode::kInvalidArgument, "decimal_separator and thousands must differ");
  }
  if (options.columns && !options.names.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "the options columns and names cannot be given together");
  }
  return options;
}

WriteOptions parse_write_options(const std::vector<NamedArgument>& arguments) {
  WriteOptions options;
  for (const NamedArgument& option : arguments) {
    if (option.name == "force_quote") {
      options.always_quoted = option_texts(option);
    } else if (option.name == "escape_formulas") {
      options.escapes_formulas = option_boolean(option);
    } else if (!apply_shared(option, options)) {
      throw_unknown(option, "writing");
    }
  }
  finish(options);
  return options;
}

std::size_t find_column(std::string_view option, std::string_view name, const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema) {
    if (equal_ignoring_case(field.name, name)) return names.size();
    names.push_back(field.name);
  }
  throw Error(ErrorCode::kUnknownColumn, "the option \"{}\" names a column \"{}\", which the CSV file does not have",
              option, name)
      .suggest(closest_name(name, names));
}

std::vector<bool> find_listed_columns(std::string_view option, const std::vector<std::string>& names,
                                      const Schema& schema) {
  const bool lists_all = names.size() == 1 && names.front() == "*";
  std::vector<bool> is_listed(schema.size(), lists_all);
  for (std::size_t i = 0; i < names.size() && !lists_all; ++i) is_listed[find_column(option, names[i], schema)] = true;
  return is_listed;
}

}  // namespace tiercel::csv

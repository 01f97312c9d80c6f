#include "formats/csv/csv_options.h"

#include <limits>

#include "common/error.h"
#include "types/text.h"

namespace tiercel::csv {
namespace {

[[noreturn]] void throw_bad_value(const NamedArgument& option, std::string_view expected) {
  throw Error(ErrorCode::kInvalidArgument, "the option \"{}\" of read_csv() takes {}, not {}", option.name, expected,
              option.value.to_sql());
}

const std::string& text_of(const NamedArgument& option) {
  if (option.value.is_null() || option.value.type() != TypeId::kVarchar) throw_bad_value(option, "text");
  return option.value.as_string();
}

bool boolean_of(const NamedArgument& option) {
  bool result = false;
  if (!parse_boolean(option.value.to_string(), result)) throw_bad_value(option, "true or false");
  return result;
}

std::int64_t integer_of(const NamedArgument& option, std::int64_t min) {
  const IntegerRange allowed{min, std::numeric_limits<std::int64_t>::max()};
  if (option.value.is_null() || !option.value.type().is_integer() || !allowed.contains(option.value.as_integral())) {
    throw_bad_value(option, fmt::format("an integer from {} up", min));
  }
  return static_cast<std::int64_t>(option.value.as_integral());
}

char character_of(const NamedArgument& option) {
  const std::string& text = text_of(option);
  if (text == "\\t") return '\t';
  if (text.size() != 1 || text[0] == '\n' || text[0] == '\r') throw_bad_value(option, "one ASCII character");
  return text[0];
}

std::optional<char> optional_character_of(const NamedArgument& option) {
  return text_of(option).empty() ? std::nullopt : std::optional(character_of(option));
}

void apply_option(const NamedArgument& option, Options& options) {
  const std::string& name = option.name;
  if (name == "delim" || name == "sep" || name == "delimiter") {
    options.dialect.delimiter = character_of(option);
    options.sniffs_delimiter = false;
  } else if (name == "quote") {
    options.dialect.quote = optional_character_of(option);
  } else if (name == "escape") {
    options.dialect.escape = optional_character_of(option);
  } else if (name == "nullstr") {
    options.dialect.null_text = text_of(option);
  } else if (name == "header") {
    options.has_header = boolean_of(option);
  } else if (name == "skip") {
    options.skipped_lines = static_cast<std::uint64_t>(integer_of(option, 0));
  } else if (name == "all_varchar") {
    options.all_varchar = boolean_of(option);
  } else if (name == "sample_size") {
    options.min_sample_rows = static_cast<std::uint64_t>(integer_of(option, -1));  // -1 wraps to all of them.
  } else if (name != "auto_detect" || !boolean_of(option)) {
    throw Error(ErrorCode::kUnsupported, "read_csv() does not support the option {} = {}", name, option.value.to_sql())
        .hint("it takes delim, quote, escape, nullstr, header, skip, all_varchar and sample_size");
  }
}

}  // namespace

Options parse_options(const std::vector<NamedArgument>& arguments) {
  Options options;
  for (const NamedArgument& option : arguments) apply_option(option, options);
  Dialect& dialect = options.dialect;
  if (!dialect.quote || dialect.escape == dialect.quote) dialect.escape.reset();
  if (!options.sniffs_delimiter && (dialect.delimiter == dialect.quote || dialect.delimiter == dialect.escape)) {
    throw Error(ErrorCode::kInvalidArgument, "the delimiter of read_csv() must differ from its quote and its escape");
  }
  return options;
}

}  // namespace tiercel::csv

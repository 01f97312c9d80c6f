#include "formats/csv/csv_names.h"

#include <utf8proc.h>

#include "common/keywords.h"
#include "formats/source_support.h"
#include "types/text_cursor.h"

namespace tiercel::csv {
namespace {

// column0 to column9, or column00 to column10.
std::string default_name(std::size_t column, std::size_t column_count) {
  return fmt::format("column{:0{}}", column, fmt::formatted_size("{}", column_count - 1));
}

// A name that needs no quotes: in lower case, without accents or punctuation, and with one _ for each run of spaces.
std::string normalized(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> decomposed(
      utf8proc_NFKD(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), std::free);
  TextCursor cursor(decomposed ? reinterpret_cast<const char*>(decomposed.get()) : name.c_str());
  std::string result;
  while (!cursor.at_end()) {
    const char byte = cursor.peek();
    if (cursor.skip_spaces()) {
      result += '_';
    } else if (cursor.take(byte) && (TextCursor::is_letter(byte) || TextCursor::is_digit(byte) || byte == '_')) {
      result += ascii_lower(byte);
    }
  }
  const bool needs_prefix = result.empty() || TextCursor::is_digit(result.front()) || syntax::is_keyword(result);
  return needs_prefix ? '_' + result : result;
}

}  // namespace

Schema name_columns(std::size_t column_count, const Rows* header, const ReadOptions& options) {
  Schema schema;
  for (std::size_t column = 0; column < column_count; ++column) {
    std::string name(header != nullptr ? header->trimmed_field(0, column) : "");
    if (options.normalizes_names && !name.empty()) name = normalized(name);
    if (column < options.names.size()) name = options.names[column];
    schema.push_back({name.empty() ? default_name(column, column_count) : std::move(name), TypeId::kVarchar});
  }
  make_names_unique(schema);
  return schema;
}

}  // namespace tiercel::csv

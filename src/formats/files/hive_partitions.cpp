#include "formats/files/hive_partitions.h"

#include <algorithm>
#include <map>

#include "common/ascii.h"
#include "common/file.h"
#include "expression/evaluator.h"
#include "types/text.h"

namespace tiercel {
namespace {

constexpr std::string_view kNullName = "__HIVE_DEFAULT_PARTITION__";

using Partitions = std::map<std::string, std::string>;  // Still escaped.
using DistinctValues = std::map<std::string, Value>;    // By their escaped text.

std::string call_function(std::string_view function, std::string text, MemoryPool& memory) {
  const ExprPtr call = make_call(builtin_functions(), function, {make_constant(Value::varchar(std::move(text)))});
  return evaluate_constant(call, memory).as_string();
}

std::string unescape(const std::string& text, MemoryPool& memory) {
  try {
    if (is_valid_utf8(text))
      return text.find('%') == std::string::npos ? text : call_function("url_decode", text, memory);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kInterrupted) throw;
  }
  throw Error(ErrorCode::kConversion, "the Hive partition \"{}\" is not UTF-8", format_blob(text))
      .hint("hive_partitioning = false ignores the names of folders");
}

Partitions partitions_of(const std::string& whole_path) {
  Partitions partitions;
  const std::string path = shown_path(whole_path);
  for (std::size_t begin = 0, end = 0; (end = path.find('/', begin)) != std::string::npos; begin = end + 1) {
    const std::string_view name = std::string_view(path).substr(begin, end - begin);
    const std::size_t sign = name.find('=');
    if (sign == 0 || sign == std::string_view::npos || sign != name.rfind('=')) continue;
    partitions[std::string(name.substr(0, sign))] = name.substr(sign + 1);
  }
  return partitions;
}

// Older writers name NULL so. Among text it is text.
bool stands_for_null(const Value& text, const Type& type) {
  return text.is_null() || (!type.is_string() && text.as_string() == "NULL");
}

Type infer_type(const DistinctValues& texts, MemoryPool& memory) {
  for (const TypeId type : {TypeId::kBigInt, TypeId::kDate, TypeId::kTimestamp}) {
    bool has_value = false;
    const auto fits = [&](const DistinctValues::value_type& entry) {
      if (stands_for_null(entry.second, type)) return true;
      has_value = true;
      const Value value = evaluate_constant(make_try_cast(make_constant(entry.second), type), memory);
      return !value.is_null() && value.to_string() == entry.second.as_string();
    };
    if (std::ranges::all_of(texts, fits) && has_value) return type;
  }
  return TypeId::kVarchar;
}

Value convert(const Value& text, const Field& column, MemoryPool& memory) {
  if (stands_for_null(text, column.type)) return Value::null(column.type);
  Value value = evaluate_constant(make_try_cast(make_constant(text), column.type), memory);
  if (!value.is_null() || text.as_string().empty()) return value;
  throw Error(ErrorCode::kConversion, "the Hive partition {}={} is no {}", column.name, text.as_string(),
              column.type.name());
}

PathColumn make_path_column(const std::string& key, std::span<const Partitions> files, const HiveOptions& options,
                            MemoryPool& memory) {
  DistinctValues values;
  for (const Partitions& file : files) {
    const auto [entry, is_new] = values.try_emplace(file.at(key));
    if (is_new && entry->first != kNullName) entry->second = Value::varchar(unescape(entry->first, memory));
  }
  PathColumn column{{unescape(key, memory), TypeId::kVarchar}};
  const auto is_named = [&](const Field& field) { return equal_ignoring_case(field.name, column.field.name); };
  if (const auto given = std::ranges::find_if(options.types, is_named); given != options.types.end()) {
    column.field.type = given->type;
  } else if (options.infers_types) {
    column.field.type = infer_type(values, memory);
  }
  for (auto& [text, value] : values) value = convert(value, column.field, memory);
  for (const Partitions& file : files) column.values.push_back(values.at(file.at(key)));
  return column;
}

}  // namespace

std::vector<PathColumn> find_hive_columns(std::span<const std::string> paths, const HiveOptions& options,
                                          MemoryPool& memory) {
  if (options.enabled == false) return {};
  std::vector<Partitions> files;
  for (const std::string& path : paths) {
    files.push_back(partitions_of(path));
    if (std::ranges::equal(files.front(), files.back(), {}, &Partitions::value_type::first,
                           &Partitions::value_type::first)) {
      continue;
    }
    if (!options.enabled) return {};
    throw Error(ErrorCode::kInvalidArgument, "\"{}\" and \"{}\" do not have the same Hive partitions",
                shown_path(paths.front()), shown_path(path));
  }
  std::vector<PathColumn> columns;
  for (const auto& [key, text] : files.front()) columns.push_back(make_path_column(key, files, options, memory));
  for (const Field& given : options.types) {
    const auto is_named = [&](const PathColumn& column) { return equal_ignoring_case(column.field.name, given.name); };
    if (std::ranges::none_of(columns, is_named)) {
      throw Error(ErrorCode::kInvalidArgument, "hive_types names \"{}\", which is no partition of \"{}\"", given.name,
                  shown_path(paths.front()));
    }
  }
  return columns;
}

std::string hive_folder_name(const std::string& key, const Value& value, MemoryPool& memory) {
  std::string text = value.is_null() ? std::string(kNullName) : call_function("url_encode", value.to_string(), memory);
  if (!value.is_null() && text == kNullName) text.replace(0, 1, "%5F");
  std::string name = call_function("url_encode", key, memory);
  if (name.starts_with('.')) name.replace(0, 1, "%2E");  // Patterns would pass over a hidden folder.
  return name + '=' + text;
}

}  // namespace tiercel

#include "formats/parquet/metadata_functions.h"

#include "formats/files/file_opening.h"
#include "formats/parquet/parquet_file.h"
#include "formats/parquet/value_conversion.h"
#include "formats/piece_source.h"
#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace parquet {
namespace {

using Row = std::vector<Value>;
constexpr TypeId kText = TypeId::kVarchar;
constexpr TypeId kNumber = TypeId::kBigInt;

Value text(std::string_view bytes) {
  return Value::varchar(is_valid_utf8(bytes) ? std::string(bytes) : format_blob(bytes));
}
Value number(auto value) { return Value::bigint(static_cast<std::int64_t>(value)); }
Value number_if(bool is_present, auto value) { return is_present ? number(value) : Value::null(kNumber); }
Value number_if(std::optional<std::int64_t> value) { return number_if(value.has_value(), value.value_or(0)); }

Value name_of(auto enumerator, std::initializer_list<std::string_view> names) {
  const auto index = static_cast<std::size_t>(enumerator);
  return index < names.size() ? text(names.begin()[index]) : Value::null(kText);
}

Value name_of(PhysicalType type) {
  return name_of(type, {"BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"});
}

Value converted_type_name(const Annotation& annotation) {
  return name_of(converted_type_of(annotation).value_or(-1), {"UTF8",
                                                              "MAP",
                                                              "MAP_KEY_VALUE",
                                                              "LIST",
                                                              "ENUM",
                                                              "DECIMAL",
                                                              "DATE",
                                                              "TIME_MILLIS",
                                                              "TIME_MICROS",
                                                              "TIMESTAMP_MILLIS",
                                                              "TIMESTAMP_MICROS",
                                                              "UINT_8",
                                                              "UINT_16",
                                                              "UINT_32",
                                                              "UINT_64",
                                                              "INT_8",
                                                              "INT_16",
                                                              "INT_32",
                                                              "INT_64",
                                                              "JSON",
                                                              "BSON",
                                                              "INTERVAL"});
}

Value bound_text(const ColumnType& column, std::optional<std::string_view> bound) {
  if (bound && column.type.is_string()) return text(*bound);
  if (const auto value = bound && column.type.is_floating() ? float_from_bound(column, *bound) : std::nullopt) {
    return text(Value::floating(column.type, *value).to_string());
  }
  const auto value = bound && column.type.is_integral() ? integer_from_bound(column, *bound) : std::nullopt;
  return value && column.range.contains(*value) ? text(Value::integral(column.type, *value).to_string())
                                                : Value::null(kText);
}

struct Leaf {
  std::string path;
  ColumnType type;
};

ColumnType resolve_leaf(SchemaElement element) {
  element.repetition = Repetition::kOptional;
  return resolve_field(element);
}

std::vector<Leaf> leaves_of(const FileMetadata& metadata) {
  struct Group {
    std::size_t path_bytes;
    std::uint64_t children_left;
  };
  constexpr std::size_t kMaxPathBytes = 4096;
  std::vector<Leaf> leaves;
  std::vector<Group> groups = {{0, metadata.schema[0].child_count}};
  std::string path;
  for (const SchemaElement& element : std::span(metadata.schema).subspan(1)) {
    while (groups.back().children_left == 0) groups.pop_back();
    --groups.back().children_left;
    path.resize(groups.back().path_bytes);
    path.append(groups.size() == 1 ? "" : ", ").append(element.name);
    if (element.child_count != 0) groups.push_back({path.size(), element.child_count});
    if (element.child_count == 0 && element.type)
      leaves.push_back({path.substr(0, kMaxPathBytes), resolve_leaf(element)});
  }
  return leaves;
}

void list_chunks(const ParquetFile& file, std::vector<Row>& rows) {
  const std::vector<Leaf> leaves = leaves_of(file.metadata);
  for (const RowGroup& group : file.metadata.row_groups) {
    for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      const ColumnChunk& chunk = group.chunks[leaf];
      const Statistics& stated = chunk.statistics;
      const Value min = bound_text(leaves[leaf].type, stated.min);
      const Value max = bound_text(leaves[leaf].type, stated.max);
      rows.push_back(
          {path_value(file.file->path()),
           number(&group - file.metadata.row_groups.data()),
           number(group.row_count),
           number(leaves.size()),
           number(leaf),
           number(chunk.value_count),
           text(leaves[leaf].path),
           name_of(chunk.type),
           min,
           max,
           number_if(stated.null_count),
           number_if(stated.distinct_count),
           min,
           max,
           name_of(chunk.codec, {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"}),
           number_if(chunk.pages.offset != chunk.data_page_offset, chunk.pages.offset),
           number(chunk.data_page_offset),
           number(chunk.pages.size_bytes),
           number(chunk.uncompressed_bytes),
           number_if(chunk.bloom_filter.offset != 0, chunk.bloom_filter.offset),
           number_if(chunk.bloom_filter.size_bytes != 0, chunk.bloom_filter.size_bytes),
           number_if(stated.nan_count)});
    }
  }
}

void list_elements(const ParquetFile& file, std::vector<Row>& rows) {
  const Value none = Value::null(kText);
  for (const SchemaElement& element : file.metadata.schema) {
    const Annotation& annotation = element.annotation;
    const bool is_leaf = element.child_count == 0 && element.type;
    const bool is_decimal = annotation.kind == Annotation::Kind::kDecimal;
    rows.push_back({path_value(file.file->path()), text(element.name), is_leaf ? name_of(*element.type) : none,
                    element.type_length != 0 ? text(std::to_string(element.type_length)) : none,
                    name_of(element.repetition, {"REQUIRED", "OPTIONAL", "REPEATED"}),
                    number_if(!is_leaf, element.child_count), converted_type_name(annotation),
                    number_if(is_decimal, annotation.scale), number_if(is_decimal, annotation.precision),
                    is_leaf ? text(resolve_leaf(element).type.name()) : none,
                    number(&element - file.metadata.schema.data())});
  }
}

std::shared_ptr<const TableSource> describe_files(std::string_view function, const TableFunctionCall& call,
                                                  const SourceContext& context, const Schema& schema,
                                                  void (*list_rows)(const ParquetFile&, std::vector<Row>&)) {
  if (!call.named_arguments.empty()) throw Error(ErrorCode::kInvalidArgument, "{}() takes no options", function);
  std::vector<Row> rows;
  for (const std::string& pattern : patterns_of(function, call)) {
    for (const std::string& path : context.files->glob(pattern)) {
      context.check_interrupt();
      list_rows(read_footer(open_input(path, context), false), rows);
    }
  }
  const std::size_t row_counts[] = {rows.size()};
  return make_piece_source(schema, row_counts,
                           [schema, rows = std::move(rows)](const PieceRows& wanted, std::size_t column, Arena& arena) {
                             std::vector<VectorPiece> values;
                             for (const Row& row : std::span(rows).subspan(wanted.first, wanted.count))
                               values.push_back({constant_vector(row[column], arena), 1});
                             Vector vector = concatenate(values, {.lane = schema[column].type.full_lane()}, arena);
                             vector.stable = false;
                             return vector;
                           });
}

}  // namespace
}  // namespace parquet

using parquet::kNumber;
using parquet::kText;

std::shared_ptr<const TableSource> open_parquet_metadata(const TableFunctionCall& call, const SourceContext& context) {
  const Schema schema = {{"file_name", kText},
                         {"row_group_id", kNumber},
                         {"row_group_num_rows", kNumber},
                         {"row_group_num_columns", kNumber},
                         {"column_id", kNumber},
                         {"num_values", kNumber},
                         {"path_in_schema", kText},
                         {"type", kText},
                         {"stats_min", kText},
                         {"stats_max", kText},
                         {"stats_null_count", kNumber},
                         {"stats_distinct_count", kNumber},
                         {"stats_min_value", kText},
                         {"stats_max_value", kText},
                         {"compression", kText},
                         {"dictionary_page_offset", kNumber},
                         {"data_page_offset", kNumber},
                         {"total_compressed_size", kNumber},
                         {"total_uncompressed_size", kNumber},
                         {"bloom_filter_offset", kNumber},
                         {"bloom_filter_length", kNumber},
                         {"stats_nan_count", kNumber}};
  return parquet::describe_files("parquet_metadata", call, context, schema, parquet::list_chunks);
}

std::shared_ptr<const TableSource> open_parquet_schema(const TableFunctionCall& call, const SourceContext& context) {
  const Schema schema = {
      {"file_name", kText},       {"name", kText},           {"type", kText},           {"type_length", kText},
      {"repetition_type", kText}, {"num_children", kNumber}, {"converted_type", kText}, {"scale", kNumber},
      {"precision", kNumber},     {"duckdb_type", kText},    {"column_id", kNumber}};
  return parquet::describe_files("parquet_schema", call, context, schema, parquet::list_elements);
}

}  // namespace tiercel

// From a Parquet column's physical type and annotation to a SQL type.
#pragma once

#include <string>
#include <vector>

#include "formats/parquet/metadata.h"
#include "types/vector.h"

namespace tiercel::parquet {

enum class Conversion : std::uint8_t {
  kNone,
  kUnsigned,
  kBigEndianDecimal,
  kMillis,  // Both to microseconds.
  kNanos,
  kInt96,
  kFloat16,
  kInterval,
  kUuid,
};

// A top-level field of the file.
struct ColumnType {
  std::string name;
  Type type;
  // What the column is, if it cannot be read. It then stands in the schema as a BLOB, and a scan of it is refused.
  std::string_view unsupported;
  std::size_t leaf = 0;
  bool optional = true;
  PhysicalType physical = PhysicalType::kBoolean;
  std::size_t value_bytes = 0;  // Of a physical value. It is 0 for booleans and for byte arrays of any length.
  Conversion conversion = Conversion::kNone;

  // What decoding holds the values to: the type's own limits, or what the file's statistics state.
  IntegerRange range;
  bool nullable = true;

  // Which of the writer's statistics mean what they should.
  bool trusts_bounds = false;
  bool trusts_signed_bounds = false;
  bool trusts_null_count = false;
};

struct FileSchema {
  std::vector<ColumnType> columns;
  std::size_t leaf_count = 0;
};

// Throws kCorruptFile if the tree is malformed, or an annotation does not suit its physical type.
FileSchema resolve_schema(const std::vector<SchemaElement>& elements, bool binary_as_string);
ColumnType resolve_field(const SchemaElement& element, bool binary_as_string = false);

}  // namespace tiercel::parquet

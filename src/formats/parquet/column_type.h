// From a Parquet column's physical type and annotation to a SQL type, for the schema and for values.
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
  kMillis,
  kNanos,
  kInt96,
  kFloat16,
  kInterval,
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
};

struct FileSchema {
  std::vector<ColumnType> columns;
  std::size_t leaf_count = 0;
};

// Throws kCorruptFile if the tree is malformed, or an annotation does not suit its physical type.
FileSchema resolve_schema(const std::vector<SchemaElement>& elements);

// The lane that decoders give a physical type in. INT96 and fixed-length arrays are strings.
Lane physical_lane(PhysicalType type);

// Converts flat physical values without NULLs, checking that each is a value of the column's type.
Vector to_sql_values(const ColumnType& column, Vector physical, std::size_t count, Arena& arena);

}  // namespace tiercel::parquet

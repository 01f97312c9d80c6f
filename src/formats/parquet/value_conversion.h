// From a column's physical values to its SQL values. Each is checked against its type and the column's range.
#pragma once

#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

// Of flat integers, which may have NULLs.
Vector checked_and_narrowed(const ColumnType& column, Vector values, std::size_t count, Arena& arena);
// Of values that lie end to end, need not be aligned, and have SIMD padding. Only a BLOB points into them.
Vector from_fixed_width(const ColumnType& column, const char* bytes, std::size_t count, Arena& arena);
// The result may be a view of the strings.
Vector from_byte_arrays(const ColumnType& column, const StringRef* strings, std::size_t count, Arena& arena);

// One bound of an integral column, rounded to the type. Nothing if it is malformed.
std::optional<Int128> integer_from_bound(const ColumnType& column, std::string_view bytes);
// Of a FLOAT or DOUBLE column.
std::optional<double> float_from_bound(const ColumnType& column, std::string_view bytes);

}  // namespace tiercel::parquet

// From SQL values to the PLAIN encoding, in which dictionaries, bounds and Bloom filters also have them.
#pragma once

#include "formats/file_writer.h"
#include "formats/parquet/column_type.h"

namespace tiercel::parquet {

// Whether the column's equal values always have the bytes that append_plain() gives, floats' zeros and NaNs apart.
bool has_one_plain_form(const ColumnType& column);

// The values, in any form, have no NULL. Throws kOutOfRange for one that the column would change.
void append_plain(const ColumnType& column, Vector values, std::size_t count, PieceBytes& out, Arena& arena);

}  // namespace tiercel::parquet

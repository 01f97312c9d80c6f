// Writes what integer_decoders.h reads.
#pragma once

#include "formats/file_writer.h"

namespace tiercel::parquet {

// Values of `width` bits, as runs of one value and runs of packed values.
void append_runs(std::span<const std::int32_t> values, unsigned width, PieceBytes& out);
void append_run(std::int32_t value, std::size_t count, unsigned width, PieceBytes& out);

// DELTA_BINARY_PACKED, of integers that have 4 or 8 bytes each.
void append_deltas(std::string_view plain, std::size_t value_bytes, PieceBytes& out);

}  // namespace tiercel::parquet

// Reshaping vectors. Unless it says otherwise, each function takes any form and any number of rows, allocates from
// `arena`, and may return a view of its input.
#pragma once

#include <span>

#include "types/facts.h"
#include "types/value.h"
#include "types/vector.h"

namespace tiercel {

// A constant, in the narrowest lane that holds it.
Vector constant_vector(const Value& value, Arena& arena);
// A constant NULL in static memory.
Vector null_vector(Lane lane);
// Slow: for constants, messages and tests.
Value value_at(const Vector& vector, const Type& type, std::size_t row);

// Flat, in the lane that the values have.
Vector flatten(Vector vector, std::size_t row_count, Arena& arena);
// Flat, in `lane`. Only integer lanes convert, and every non-NULL value must fit.
Vector to_lane(Vector vector, std::size_t row_count, Lane lane, Arena& arena);
// One value a row in layout.lane: codes into layout.dictionary if it has one, and otherwise flat.
Vector to_layout(Vector vector, std::size_t row_count, const ColumnLayout& layout, Arena& arena);
// Writes what to_layout() would give as `data` to `destination`, and not a byte more. It leaves validity alone.
void store_in_layout(Vector vector, std::size_t row_count, const ColumnLayout& layout, void* destination, Arena& arena);
// The same for validity, as bits [first_bit, first_bit + row_count) of `destination`.
void store_validity(Vector vector, std::size_t row_count, std::uint64_t* destination, std::size_t first_bit);
// The vector over values that were kept in a layout. It is stable unless it holds StringRefs.
Vector vector_in_layout(const void* data, const std::uint64_t* validity, const ColumnLayout& layout);

// Row rows[i] as row i. The form and lane stay.
Vector gather(Vector vector, const RowIndex* rows, std::size_t selected_count, Arena& arena);
// The rows of a mask, of which `selected_count` are set. The form and lane stay.
Vector compress(Vector vector, const std::uint64_t* mask, std::size_t row_count, std::size_t selected_count,
                Arena& arena);
// The same for each column, in place, choosing between compress() and gather() by density.
void filter_batch(Batch& batch, const std::uint64_t* mask, Arena& arena);
// Rows [first_row, first_row + row_count).
Vector slice(Vector vector, std::size_t first_row, std::size_t row_count, Arena& arena);

// A copy that depends only on `arena` and on stable memory. The form stays, except that a dictionary that is not
// stable is flattened. The copy is stable, so the caller keeps the arena for the rest of the query, or clears the flag.
Vector copy_vector(Vector vector, std::size_t row_count, Arena& arena);
Batch copy_batch(const Batch& batch, Arena& arena);

struct VectorPiece {
  Vector vector;
  std::size_t row_count;
};
// The pieces end to end, as to_layout() gives them. Long strings still point at the pieces' bytes.
Vector concatenate(std::span<const VectorPiece> pieces, const ColumnLayout& layout, Arena& arena);

// Rows that are valid in both. Either may be null, and so may the result.
const std::uint64_t* intersect_validity(const std::uint64_t* a, const std::uint64_t* b, std::size_t row_count,
                                        Arena& arena);

// The least and greatest non-NULL value of a flat integer vector; empty if there is none.
IntegerRange measure_range(Vector vector, std::size_t row_count);

}  // namespace tiercel

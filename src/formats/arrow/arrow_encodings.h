// Reads a column whatever its encoding: plain, codes into a dictionary, or runs of either.
#pragma once

#include <span>

#include "formats/arrow/arrow_format.h"
#include "types/vector.h"

namespace tiercel {

// A view of an arena and of the arrays that it was read from.
struct ArrowDictionary {
  Vector entries;  // They may be NULL.
  std::size_t size = 0;
  const Dictionary* strings = nullptr;  // If they are strings, whose codes then stay codes.
  const ArrowArray* source = nullptr;   // Set by load_arrow_dictionaries().
  // Of a nested column that has no codes itself: one for each child, or none if no child has codes at any depth.
  std::span<const ArrowDictionary> children;
};

// The parts, which are checked arrays, end to end.
ArrowDictionary read_arrow_dictionary(const ArrowFormat& format, std::span<const ArrowArray* const> parts,
                                      Arena& arena);

// Those that a checked column points to, at any depth. The batches of a stream usually share them, so any that
// `earlier` has read from the same buffers is used again.
ArrowDictionary load_arrow_dictionaries(const ArrowField& field, const ArrowArray& array,
                                        const ArrowDictionary& earlier, Arena& arena);

// As check_arrow_array(), at any depth, and that runs ascend and cover the rows. Returns the array that has the values
// or codes.
const ArrowArray& check_arrow_column(const ArrowField& field, const ArrowArray* array, std::size_t row_count,
                                     Arena& arena);

// Rows [first, first + count) of a checked column, of which there is at least one.
Vector read_arrow_column(const ArrowField& field, const ArrowArray& array, const ArrowDictionary& dictionary,
                         std::size_t first, std::size_t count, Arena& arena);

}  // namespace tiercel

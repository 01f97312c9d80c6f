// Nested vectors to and from columns of their parts. Between operators a nested value is one packed string
// (packed_item.h); a function, a reader or an export takes a batch of them apart here, and works on plain vectors.
//
// Each function takes vectors of any form and any number of rows, and allocates from `arena`. Results are flat, in
// their type's full lane, and may point into the input.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "types/vector.h"

namespace tiercel {

// The elements of row i are those from offsets[i] up to offsets[i + 1]. There may be more than kBatchRows.
struct ListColumn {
  const std::uint64_t* offsets = nullptr;  // One more than the rows.
  Vector elements;
};

// Of lists, arrays or maps. A NULL row has no elements, and the first offset is 0.
ListColumn unpack_lists(Vector lists, const Type& type, std::size_t row_count, Arena& arena);
Vector pack_lists(const ListColumn& lists, const std::uint64_t* validity, const Type& type, std::size_t row_count,
                  Arena& arena);

// Of structs or unions. Each field of a NULL row is NULL.
Vector unpack_field(Vector structs, const Type& type, std::size_t field, std::size_t row_count, Arena& arena);
std::vector<Vector> unpack_fields(Vector structs, const Type& type, std::size_t row_count, Arena& arena);
Vector pack_structs(std::span<const Vector> fields, const std::uint64_t* validity, const Type& type,
                    std::size_t row_count, Arena& arena);

// Values as items, end to end. Items can be compared, hashed and joined into lists whatever their type.
struct PackedItems {
  const char* bytes = nullptr;
  const std::uint64_t* offsets = nullptr;

  std::string_view span(std::size_t first, std::size_t end) const {
    return {bytes + offsets[first], offsets[end] - offsets[first]};
  }
  std::string_view operator[](std::size_t row) const { return span(row, row + 1); }
};
PackedItems pack_items(Vector values, const Type& type, std::size_t row_count, Arena& arena);
// An empty item gives NULL.
Vector unpack_items(std::span<const std::string_view> items, const Type& type, Arena& arena);

// For each row, the item of every column, end to end: a struct's fields, or a list's elements.
Vector join_items(std::span<const PackedItems> columns, const std::uint64_t* validity, std::size_t row_count,
                  Arena& arena);

}  // namespace tiercel

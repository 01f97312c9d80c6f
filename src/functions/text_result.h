// For functions that put text together piece by piece.
#pragma once

#include <algorithm>
#include <string_view>

#include "functions/row_adapter.h"

namespace tiercel {

// The pieces end to end, in the arena. for_each_piece(visit) is called twice: to measure them, and to copy them.
template <typename ForEachPiece>
std::string_view join_pieces(Arena& arena, ForEachPiece for_each_piece) {
  std::size_t size = 0;
  for_each_piece([&](std::string_view piece) { size += piece.size(); });
  char* const out = allocate_result_text(size, arena);
  char* end = out;
  for_each_piece([&](std::string_view piece) { end = std::ranges::copy(piece, end).out; });
  return {out, size};
}

// One row of a flat or constant vector of strings.
inline std::string_view text_at(const Vector& vector, std::size_t row) {
  return vector.values<StringRef>()[vector.is_constant() ? 0 : row].view();
}

}  // namespace tiercel

// Picking values out of a column that is in memory rather than in a cache. Unlike the kernels for batches, these
// prefetch, and they use AVX-512's instructions for bytes (VBMI2) where the processor has them.
#pragma once

#include "types/table_source.h"

namespace tiercel {

// How far ahead a loop that reads every value asks for them.
inline constexpr std::size_t kPrefetchBytes = 4096;
inline constexpr std::size_t kCacheLineBytes = 64;

inline void prefetch_ahead_of(const void* data, std::size_t bytes) {
  for (std::size_t byte = 0; byte < bytes; byte += kCacheLineBytes) {
    __builtin_prefetch(static_cast<const char*>(data) + kPrefetchBytes + byte);
  }
}

// Whether fetch_rows() beats stream_rows(), which it does where most cache lines have no selected row.
bool is_sparse(std::size_t width, std::size_t selected_count, std::size_t row_count);

// As mask_to_rows(), for a mask whose bits past the row count are clear.
std::size_t list_rows(const std::uint64_t* mask, std::size_t row_count, RowIndex first_row, RowIndex* rows);

// Both pack the chosen values, of `width` bytes each, into `out`, which needs SIMD padding.
void fetch_rows(const void* values, std::size_t width, const RowIndex* rows, std::size_t count, void* out);
void stream_rows(const void* values, std::size_t width, const std::uint64_t* mask, std::size_t row_count, void* out);

// The bits of the selected rows, or null if `validity` is.
const std::uint64_t* select_validity(const std::uint64_t* validity, const RowSelection& selection, Arena& arena);

}  // namespace tiercel

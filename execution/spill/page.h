// A batch in the temporary file: the one form in which every operator spills.
//
// Each integer column takes the narrowest lane that holds its values, and codes into a stable dictionary stay codes.
// Text is its lengths and its bytes. A page describes itself, so it takes any batch.
#pragma once

#include <span>

#include "common/temp_file.h"
#include "types/vector.h"

namespace tiercel {

struct Page {
  StoredBytes bytes;
  std::size_t row_count = 0;
  std::size_t text_bytes = 0;

  // The text that this yields is not stable.
  void read(Batch& batch, Arena& arena) const;
};

Page write_page(const Batch& batch, TempWriter& writer, Arena& scratch);

std::uint64_t count_rows(std::span<const Page> pages);

// The listed rows of every column.
void gather_rows(const Batch& batch, std::span<const RowIndex> rows, Batch& gathered, Arena& arena);

}  // namespace tiercel

// Looking codes up in a table that fits a few SIMD registers.
#pragma once

#include "types/vector.h"

namespace tiercel {

// As decode_array(). Returns false, having done nothing, unless the entries are few integers of up to 32 bits, the
// codes have 8 or 32, and the processor has the shuffles.
bool try_decode_few(Vector entries, std::size_t entry_count, Vector codes, std::size_t count, void* destination);

}  // namespace tiercel

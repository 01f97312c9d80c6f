#pragma once

#include "storage/segment.h"
#include "types/vector_ops.h"

namespace tiercel {

// Measures a column of at least one row, and stores it in the encoding that suits it. The segment is allocated from the
// pool of `scratch`.
SegmentPtr encode_segment(const Type& type, std::span<const VectorPiece> pieces, Arena& scratch);
// The same for values that `lane` holds.
SegmentPtr encode_segment(Lane lane, std::span<const VectorPiece> pieces, Arena& scratch);

}  // namespace tiercel

#include "execution/join/key_column.h"

#include "execution/join/chunks.h"
#include "execution/join/join_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {

KeyColumn survey_keys(Vector values, std::size_t row_count, const QueryContext& context) {
  struct Finding {
    IntegerRange range;
    KeyOrder order = KeyOrder::kUnordered;
  };
  const bool can_order = values.lane != Lane::kInt128 && values.validity == nullptr;
  std::vector<Finding> findings(chunk_count(row_count));
  for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
    Arena arena(context.memory);
    Finding& finding = findings[begin / kChunkRows];
    finding.range = measure_range(slice(values, begin, end - begin, arena), end - begin);
    if (!can_order) return;
    const std::size_t first = begin == 0 ? 0 : begin - 1;  // The seam between chunks counts too.
    finding.order = order_of(slice(values, first, end - first, arena), end - first);
  });

  KeyColumn keys{values, row_count, {kInt128Max, kInt128Min}, can_order, can_order};
  for (const Finding& finding : findings) {
    if (!finding.range.empty()) keys.range = keys.range.unite(finding.range);
    keys.ascending &= finding.order != KeyOrder::kUnordered;
    keys.strictly_ascending &= finding.order == KeyOrder::kStrictlyAscending;
  }
  return keys;
}

}  // namespace tiercel

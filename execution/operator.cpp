#include "execution/operator.h"

#include <algorithm>

namespace tiercel {

void QueryContext::throw_interrupted() { throw Error(ErrorCode::kInterrupted, "the statement was interrupted"); }

std::vector<std::size_t> positions_of(const ColumnList& wanted, const ColumnList& columns) {
  std::vector<std::pair<ColumnId, std::size_t>> sorted;
  sorted.reserve(columns.size());
  for (const ColumnId column : columns) sorted.emplace_back(column, sorted.size());
  std::sort(sorted.begin(), sorted.end());

  std::vector<std::size_t> positions;
  positions.reserve(wanted.size());
  for (const ColumnId column : wanted) {
    const auto found = std::lower_bound(sorted.begin(), sorted.end(), std::pair(column, std::size_t{0}));
    TIERCEL_CHECK(found != sorted.end() && found->first == column);
    positions.push_back(found->second);
  }
  return positions;
}

}  // namespace tiercel

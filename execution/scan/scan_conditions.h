// A scan's filters, in the forms that are quickest to test.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "execution/query_context.h"
#include "execution/scan/join_filter.h"

namespace tiercel {

class KeyList;

struct ScanCondition {
  // Either a filter on one column, which the source tests on its stored form, or an expression over any.
  // Or a join's keys, which are only held against bounds. With none, it is a bound that a top-N has yet to set.
  std::optional<ColumnFilter> filter;
  ExprPtr expression;
  std::shared_ptr<const KeyList> keys;
  std::vector<ScanColumn> columns;
  // A join or a top-N repeats the test, so the scan may leave it out.
  bool from_join = false;
  // It can fail or is volatile, so it runs after all that are not pinned, and after the pinned ones before it.
  bool pinned = false;
};

// The columns that the expression uses, each once. Empty unless the scan has them all.
std::vector<ScanColumn> scanned_columns(const Scan& scan, const Expression& expression);

// Rows pass the conditions exactly if they pass the scan's filters, apart from rows that a join would drop.
// Pinned conditions come last. Bitmaps live in `arena`.
std::vector<ScanCondition> make_scan_conditions(const Scan& scan, const JoinFilters& join_filters,
                                                const QueryContext& context, Arena& arena);

}  // namespace tiercel

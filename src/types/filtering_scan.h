// A scan whose rows come from a server that can leave some out. It is found with dynamic_cast from a SourceScan.
#pragma once

#include "types/table_source.h"

namespace tiercel {

class FilteringScan : public SourceScan {
 public:
  // Before refine(). Rows that fail the filter may be left out; those that are not will still be tested.
  virtual void offer_filter(std::size_t column, const ColumnFilter& filter) = 0;
  // What the server tests, for EXPLAIN ANALYZE. Empty for nothing.
  virtual std::string describe_filters() const = 0;
};

// A scan whose rows are too many to hold and cannot be counted beforehand. Its morsels are those of the current
// instalment, and it has none until the first.
class InstalmentScan : public FilteringScan {
 public:
  // Moves to the next instalment, once the readers of the one before are gone.
  virtual void advance() = 0;
  // False until the first advance().
  virtual bool has_more() const = 0;
};

}  // namespace tiercel

// min, max and count from zone maps, for an aggregate without groups that stands right on a scan.
//
// The scan gives up the morsels whose bounds say all that the aggregate would learn from their rows. This stage follows
// the aggregate, and adds their share to its one row.
#pragma once

#include "execution/operator.h"
#include "execution/scan/morsel_pruning.h"

namespace tiercel {

class ZoneTotals final : public Stage {
 public:
  // Null unless the Aggregate node has only such calls.
  static std::unique_ptr<ZoneTotals> make(const PlanNode& node, const QueryContext& context);
  ZoneTotals(const PlanNode& node, const QueryContext& context);

  // Removes the morsels that need not be read. Returns how many of them it added to the totals.
  std::size_t take(MorselReader& reader, PrunedMorsels& pruned);

  std::unique_ptr<BatchStream> open(BatchStream& input) override;

 private:
  enum class Kind : std::uint8_t { kCount, kMin, kMax };
  struct Total {
    Kind kind;
    ExprPtr argument;  // Null for count(*).
    Value value;

    void add(const Value& share);
  };
  // What one morsel has for one total.
  struct Share {
    Value value;  // For min and max, a bound, or NULL if it has no value.
    bool is_known = false;
    bool is_exact = false;
  };
  class Stream;

  std::vector<Share> list_shares(const Total& total, MorselReader& reader, std::span<const std::size_t> morsels) const;

  const Scan& scan_;
  const QueryContext& context_;
  std::vector<Total> totals_;  // For each output of the aggregate.
};

}  // namespace tiercel

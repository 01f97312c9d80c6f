// Rows kept in their order, to be scanned any number of times: in memory while they fit, and otherwise in pages.
#pragma once

#include "execution/batch_collection.h"
#include "execution/batch_scan.h"
#include "execution/spill/budget.h"
#include "execution/spill/page.h"

namespace tiercel {

class SpillableRows final : public Sink, private BatchList {
 public:
  // Keeps the columns at `positions` of each batch. `name` is for messages.
  SpillableRows(std::vector<std::size_t> positions, std::string_view name, QueryContext& context,
                bool can_spill = true);
  ~SpillableRows() override;

  std::unique_ptr<LocalSink> open_local() override { return in_memory_.open_local(); }
  void finish() override { in_memory_.finish(); }
  void describe(Details& details) const override { describe_spill(budget_.spilled_bytes(), details); }

  // All rows, unless they could spill.
  const BatchCollection& in_memory() const { return in_memory_; }
  // As scan_batches(). It may be made at any time, and prepared after finish().
  std::unique_ptr<Source> scan(std::vector<std::size_t> positions, std::uint64_t first_row = 0,
                               std::uint64_t end_row = ~std::uint64_t{0}) const;

 private:
  class PageSink;

  std::size_t batch_count() const override;
  std::size_t rows_in(std::size_t index) const override;
  const Batch& read(std::size_t index, Batch& room, Arena& arena) const override;

  OperatorBudget budget_;
  std::unique_ptr<PageSink> pages_;
  BatchCollection in_memory_;
};

}  // namespace tiercel

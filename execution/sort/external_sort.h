// A stable sort of more rows than fit in memory. Each worker writes sorted runs. Their merge is cut into pieces by
// ranges of keys (sorted_runs.h), which workers merge independently, so it is as parallel as a scan.
#pragma once

#include "execution/sort/sorted_runs.h"

namespace tiercel {

class ExternalSort final : public Sink {
 public:
  // With `keeps_ties`, rows with equal keys share a piece, whatever its size. Pieces leave their reader
  // `extra_row_bytes` for each row.
  ExternalSort(std::vector<ColumnLayout> layouts, std::vector<SortColumn> keys, bool keeps_ties,
               std::size_t extra_row_bytes, OperatorBudget& budget)
      : shape_(std::move(layouts), std::move(keys), extra_row_bytes), keeps_ties_(keeps_ties), budget_(budget) {}

  std::unique_ptr<LocalSink> open_local() override;
  // Merges runs into longer ones, if there are too many to merge at once.
  void finish() override;

  // After finish(). The pieces are in order, and some may have no rows.
  std::size_t piece_count() const { return pieces_.size(); }
  std::unique_ptr<MergedPiece> merge(std::size_t piece) const;

 private:
  class Local;

  void merge_groups(std::size_t group_size, std::size_t piece_bytes);

  RunShape shape_;
  bool keeps_ties_;
  OperatorBudget& budget_;
  std::once_flag started_;
  std::unique_ptr<SortedRuns> runs_;
  std::atomic<std::size_t> run_count_ = 0;
  std::vector<RunPiece> pieces_;
};

}  // namespace tiercel

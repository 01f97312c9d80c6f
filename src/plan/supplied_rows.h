// A source whose rows are supplied after the plan that scans it is bound, and before that plan is optimized. RETURNING
// reads the changed rows from one, and DO UPDATE the conflicting ones.
//
// Its columns are a table's, then BIGINT `rowid`, and then any further ones. Only those that a plan reads are fetched.
#pragma once

#include "storage/table.h"

namespace tiercel {

class SuppliedRows final : public TableSource {
 public:
  // 1 to kBatchRows rows. What it points to lasts until the plan has run.
  struct Part {
    TablePtr table;
    std::span<const RowId> rows;
    std::span<const Vector> further_columns;
    const RowIndex* further_rows = nullptr;  // The position of each row in those. Null if they are all constant.
  };

  SuppliedRows(Schema table_columns, const Schema& further_columns);

  void add(Part part);

  const Schema& schema() const override { return schema_; }
  double estimated_row_count() const override { return static_cast<double>(row_count_); }
  std::unique_ptr<SourceScan> scan(const ScanOptions& options) const override;

 private:
  std::size_t row_id_column_;
  Schema schema_;
  std::vector<Part> parts_;
  std::uint64_t row_count_ = 0;
};

}  // namespace tiercel

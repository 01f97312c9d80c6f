#include "plan/supplied_rows.h"

namespace tiercel {
namespace {

using Parts = std::span<const SuppliedRows::Part>;

class PartReader final : public MorselReader {
 public:
  PartReader(Parts parts, std::size_t row_id_column) : parts_(parts), row_id_column_(row_id_column) {}

  std::size_t open(std::size_t morsel) override {
    part_ = &parts_[morsel];
    return part_->rows.size();
  }

  Vector read(std::size_t column, const RowSelection& selection, Arena& arena) override {
    if (column > row_id_column_) {
      const Vector& further = part_->further_columns[column - row_id_column_ - 1];
      if (further.is_constant()) return further;
      return gather(further, pick(part_->further_rows, selection, arena), selection.count, arena);
    }
    const RowId* rows = pick(part_->rows.data(), selection, arena);
    return column == row_id_column_ ? flat_vector(rows) : part_->table->fetch(column, {rows, selection.count}, arena);
  }

 private:
  template <typename T>
  static const T* pick(const T* values, const RowSelection& selection, Arena& arena) {
    const RowIndex* positions = selected_rows(selection, arena);
    auto* picked = arena.allocate<T>(selection.count);
    for (std::size_t i = 0; i < selection.count; ++i) picked[i] = values[positions[i]];
    return picked;
  }

  Parts parts_;
  std::size_t row_id_column_;
  const SuppliedRows::Part* part_ = nullptr;
};

class PartScan final : public SourceScan {
 public:
  PartScan(Parts parts, std::size_t row_id_column) : parts_(parts), row_id_column_(row_id_column) {}

  std::size_t morsel_count() const override { return parts_.size(); }
  std::unique_ptr<MorselReader> make_reader() const override {
    return std::make_unique<PartReader>(parts_, row_id_column_);
  }

 private:
  Parts parts_;
  std::size_t row_id_column_;
};

}  // namespace

SuppliedRows::SuppliedRows(Schema table_columns, const Schema& further_columns)
    : row_id_column_(table_columns.size()), schema_(std::move(table_columns)) {
  schema_.push_back({"rowid", TypeId::kBigInt});
  schema_.insert(schema_.end(), further_columns.begin(), further_columns.end());
}

void SuppliedRows::add(Part part) {
  row_count_ += part.rows.size();
  parts_.push_back(std::move(part));
}

std::unique_ptr<SourceScan> SuppliedRows::scan(const ScanOptions& /*options*/) const {
  return std::make_unique<PartScan>(parts_, row_id_column_);
}

}  // namespace tiercel

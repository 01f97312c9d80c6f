// The narrow plan of a SELECT of columns by an indexed key.
#include "api/narrow/narrow_plan.h"
#include "api/value_caster.h"

namespace tiercel {
namespace {

class KeyLookup final : public NarrowPlan {
 public:
  KeyLookup(BoundKeyLookup bound, EntryId table, const Database& database)
      : bound_(std::move(bound)),
        table_(table),
        memory_(database.memory()),
        columns_(std::make_shared<ResultColumns>(bound_.schema)),
        key_{std::vector<Vector>(bound_.key.size()), 1} {
    for (const BoundKeyLookup::KeyPart& part : bound_.key) {
      const ExprPtr column = make_column({}, part.type);
      key_parts_.push_back({part.parameter,
                            {part.type, *memory_},
                            comparison_type(column, make_literal(Value::varchar(""))) == part.type});
    }
  }

  std::optional<Result> run(Transaction& transaction, std::span<const Value> parameters) override {
    if (has_met_many_rows_) return std::nullopt;
    if (!found_ || found_->is_lent()) found_ = std::make_shared<ReusedRows>(memory_, columns_);
    Arena& arena = found_->arena;
    arena.reset();
    if (!make_key(parameters, arena)) return std::nullopt;

    const Table& table = *transaction.view().table(table_);
    rows_.clear();
    const auto found = [&](std::size_t, RowId row) {
      has_met_many_rows_ = rows_.size() == kBatchRows;
      if (!has_met_many_rows_) rows_.push_back(row);
    };
    table.look_up(bound_.index_id, key_, found, arena);
    if (has_met_many_rows_) return std::nullopt;

    Batch& batch = found_->batch;
    batch.row_count = rows_.size();
    for (std::size_t i = 0; i < bound_.columns.size() && !rows_.empty(); ++i) {
      batch.columns[i] = flatten(table.fetch(bound_.columns[i], rows_, arena), rows_.size(), arena);
    }
    return Result(found_);
  }

 private:
  struct KeyPart {
    std::size_t parameter;
    ValueCaster caster;
    bool adapts_text;  // Text is compared in the column's type.
  };

  // False unless each comparison is one in the column's own type.
  bool make_key(std::span<const Value> parameters, Arena& arena) {
    for (std::size_t i = 0; i < key_parts_.size(); ++i) {
      KeyPart& part = key_parts_[i];
      const Value& value = parameters[part.parameter];
      if (!part.caster.keeps(value) && !(part.adapts_text && value.type() == TypeId::kVarchar)) return false;
      try {
        key_.columns[i] = part.caster.cast(value, arena);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kInterrupted) throw;
        return false;  // Whether that is an error depends on whether any row reaches the comparison.
      }
    }
    return true;
  }

  BoundKeyLookup bound_;
  EntryId table_;
  std::shared_ptr<MemoryPool> memory_;
  std::shared_ptr<const ResultColumns> columns_;
  std::vector<KeyPart> key_parts_;
  Batch key_;
  std::vector<RowId> rows_;
  std::shared_ptr<ReusedRows> found_;
  // An index with such common keys is left to the general path, which streams, and scans if that is quicker.
  bool has_met_many_rows_ = false;
};

}  // namespace

std::unique_ptr<NarrowPlan> make_key_lookup(BoundKeyLookup bound, EntryId table, const Database& database) {
  return std::make_unique<KeyLookup>(std::move(bound), table, database);
}

}  // namespace tiercel

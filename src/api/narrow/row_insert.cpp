// The narrow plan of an INSERT of one row.
#include "api/narrow/narrow_plan.h"
#include "api/value_caster.h"
#include "catalog/key_checks.h"
#include "execution/write/row_checker.h"

namespace tiercel {
namespace {

class RowInsert final : public NarrowPlan {
 public:
  RowInsert(const BoundRowInsert& bound, RowRules rules, const Database& database, const Optimizations& optimizations)
      : database_(database),
        optimizations_(optimizations),
        rules_(std::move(rules)),
        row_checker_(rules_, *database.memory(), optimizations_),
        key_checker_(rules_.table),
        sequences_(bound.sequences),
        arena_(*database.memory()),
        row_{std::vector<Vector>(bound.values.size()), 1} {
    sources_.reserve(bound.values.size());
    for (const auto& [column, expression, parameter] : bound.values) {
      Source& source =
          sources_.emplace_back(Source{column, parameter, {rules_.table->table.columns[column].type, arena_.pool()}});
      if (expression) {
        source.evaluator.emplace(ExprList{expression}, ColumnList{},
                                 EvaluationContext{no_columns_, arena_.pool(), optimizations_});
      }
    }
  }

  std::optional<Result> run(Transaction& transaction, std::span<const Value> parameters) override {
    for (const EntryId sequence : sequences_) transaction.use_sequence(sequence);
    arena_.reset();
    for (Source& source : sources_) row_.columns[source.column] = value_of(source, parameters);
    row_checker_.check(row_, arena_);
    transaction.append(rules_.table->id, row_);
    key_checker_.check(transaction.view(), row_, arena_);
    release_if_large(arena_);
    return count_result(database_, 1);
  }

 private:
  struct Source {
    std::size_t column;
    std::size_t parameter;
    ValueCaster caster;
    std::optional<Evaluator> evaluator;  // Unless the value is the parameter.
  };

  Vector value_of(Source& source, std::span<const Value> parameters) {
    if (!source.evaluator) return source.caster.cast(parameters[source.parameter], arena_);
    source.evaluator->evaluate({.row_count = 1}, evaluated_, arena_);
    return evaluated_.columns.front();
  }

  const Database& database_;
  Optimizations optimizations_;
  ColumnTable no_columns_;
  RowRules rules_;
  RowChecker row_checker_;
  NewKeyChecker key_checker_;
  std::vector<EntryId> sequences_;
  std::vector<Source> sources_;
  Arena arena_;
  Batch evaluated_;
  Batch row_;
};

}  // namespace

std::unique_ptr<NarrowPlan> make_row_insert(const BoundRowInsert& bound, RowRules rules, const Database& database,
                                            const Optimizations& optimizations) {
  return std::make_unique<RowInsert>(bound, std::move(rules), database, optimizations);
}

}  // namespace tiercel

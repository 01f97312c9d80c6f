// Binds SUMMARIZE: one aggregation computes every statistic of every column, and its row is then spread over a row for
// each column.
#include "binder/plan_builders.h"
#include "binder/query.h"

namespace tiercel::binding {
namespace {

class Summarizer {
 public:
  explicit Summarizer(const Environment& environment)
      : functions_(environment.context().functions),
        columns_(environment.columns()),
        computed_(columns_),
        position_(columns_.add("position", TypeId::kBigInt)) {}

  Relation summarize(Relation subject) {
    subject_columns_ = subject.columns;
    Values listing = list_columns(subject);
    const ExprPtr row_count = aggregate("count_star", {});
    add_text("min", [&](const ExprPtr& column) { return aggregate("min", {column}); });
    add_text("max", [&](const ExprPtr& column) { return aggregate("max", {column}); });
    add("approx_unique", TypeId::kBigInt,
        [&](const ExprPtr& column) { return aggregate("approx_count_distinct", {column}); });
    add_text("avg", [&](const ExprPtr& column) { return has_scale(column) ? aggregate("avg", {column}) : nullptr; });
    add_text("std", [&](const ExprPtr& column) {
      return column->type.is_numeric() ? aggregate("stddev_samp", {column}) : nullptr;
    });
    for (const int percent : {25, 50, 75}) {
      const ExprPtr share = make_constant(Value::floating(TypeId::kFloat, percent / 100.0));
      add_text(fmt::format("q{}", percent), [&](const ExprPtr& column) {
        return has_scale(column) ? aggregate("approx_quantile", {column, share}) : nullptr;
      });
    }
    add("count", TypeId::kBigInt, [&](const ExprPtr& /*column*/) { return ExprPtr(row_count); });
    add("null_percentage", Type::decimal(9, 2),
        [&](const ExprPtr& column) { return null_percentage(column, row_count); });

    PlanPtr statistics = make_plan(std::move(aggregate_), std::move(subject.plan));
    PlanPtr rows = make_plan(Join{}, make_plan(std::move(listing)), std::move(statistics));
    result_.plan = make_plan(Sort{{{position_}}}, computed_.project(std::move(rows)));
    return std::move(result_);
  }

 private:
  // Null where a column has no such statistic.
  using Statistic = FunctionRef<ExprPtr(const ExprPtr& column)>;

  static bool has_scale(const ExprPtr& column) {
    const Type& type = column->type;
    return type.is_numeric() || type.is_timestamp() || type == TypeId::kDate || type == TypeId::kTime;
  }

  static ExprPtr number(std::size_t value) { return make_constant(Value::bigint(static_cast<std::int64_t>(value))); }

  Values list_columns(const Relation& subject) {
    result_.names = {"column_name", "column_type"};
    for (const std::string& name : result_.names) result_.columns.push_back(columns_.add(name, TypeId::kVarchar));
    Values listing{.columns = {position_, result_.columns[0], result_.columns[1]}};
    for (std::size_t i = 0; i < subject.columns.size(); ++i) {
      listing.rows.push_back({number(i), make_constant(Value::varchar(subject.names[i])),
                              make_constant(Value::varchar(columns_[subject.columns[i]].type.name()))});
    }
    return listing;
  }

  ExprPtr aggregate(std::string_view name, ExprList arguments) {
    AggregateCall call = make_aggregate(functions_, name, std::move(arguments));
    const ColumnId column = columns_.add(std::string(name), call.type);
    aggregate_.aggregates.push_back({column, std::move(call)});
    return columns_.reference(column);
  }

  ExprPtr null_percentage(const ExprPtr& column, const ExprPtr& row_count) {
    const ExprPtr nulls = make_call(functions_, "-", {row_count, aggregate("count", {column})});
    const ExprPtr share = make_call(functions_, "/", {nulls, row_count});
    return make_case({make_compare(Comparison::kGreater, row_count, number(0)),
                      make_call(functions_, "*", {share, number(100)}), make_constant(Value::null(share->type))});
  }

  void add_text(const std::string& name, Statistic statistic) { add(name, TypeId::kVarchar, statistic); }

  void add(const std::string& name, const Type& type, Statistic statistic) {
    const ExprPtr null = make_constant(Value::null(type));
    ExprList branches;
    for (std::size_t i = 0; i < subject_columns_.size(); ++i) {
      const ExprPtr value = statistic(columns_.reference(subject_columns_[i]));
      branches.push_back(make_compare(Comparison::kEqual, columns_.reference(position_), number(i)));
      branches.push_back(value ? make_cast(value, type) : null);
    }
    branches.push_back(null);
    result_.columns.push_back(computed_.add(make_case(std::move(branches)), name));
    result_.names.push_back(name);
  }

  const FunctionRegistry& functions_;
  ColumnTable& columns_;
  AssignmentSet computed_;
  ColumnId position_;
  ColumnList subject_columns_;
  Aggregate aggregate_;
  Relation result_;
};

}  // namespace

Relation bind_summary(const syntax::Query& query, const Environment& environment) {
  constexpr std::size_t kNodesPerColumn = 64;
  Relation subject = bind_query(query, environment);
  environment.statement->count_nodes(subject.columns.size() * kNodesPerColumn);
  return std::make_unique<Summarizer>(environment)->summarize(std::move(subject));
}

}  // namespace tiercel::binding

#include "binder/limit.h"

#include "binder/expression_binder.h"
#include "expression/evaluator.h"

namespace tiercel::binding {
namespace {

class LimitBinder {
 public:
  explicit LimitBinder(const Environment& environment)
      : environment_(environment), binder_(environment, no_columns_, {"LIMIT or OFFSET"}) {}

  // Null if the clause is missing. It fails for a value below 0, or above `max`.
  ExprPtr bind_amount(const syntax::ExpressionPtr& clause, std::string_view problem, std::optional<double> max = {}) {
    if (!clause) return nullptr;
    return with_position(clause->span, [&] {
      const ExprPtr amount = make_cast(binder_.bind(*clause), max ? TypeId::kDouble : TypeId::kBigInt);
      if (binder_.is_correlated()) throw Error(ErrorCode::kUnsupported, "a column in LIMIT or OFFSET is not supported");
      ExprList is_wrong = {make_compare(Comparison::kLess, amount, make_constant(Value::bigint(0)))};
      if (max)
        is_wrong.push_back(
            make_compare(Comparison::kGreater, amount, make_constant(Value::floating(TypeId::kDouble, *max))));
      const ExprPtr error = call("error", {make_constant(Value::varchar(std::string(problem)))});
      ExprPtr checked = make_case({make_or(std::move(is_wrong)), error, amount});
      std::vector<SubqueryJoin> subqueries = binder_.take_subqueries();
      if (subqueries.empty()) return make_constant(evaluate_constant(checked, environment_.context().memory));
      std::ranges::move(subqueries, std::back_inserter(subqueries_));
      return checked;
    });
  }

  bool has_subqueries() const { return !subqueries_.empty(); }

  // For amounts that only the running query knows: numbers the rows, and keeps some of the numbers.
  PlanPtr filter_by_position(PlanPtr plan, ExprPtr count, bool is_percentage, const ExprPtr& offset) {
    ColumnTable& columns = environment_.columns();
    const ExprPtr position = columns.reference(add_window(plan, "row_number", {}, {}, environment_));
    const ExprPtr zero = make_constant(Value::bigint(0));
    const ExprPtr past_offset = offset ? call("-", {position, make_coalesce({offset, zero})}) : position;
    ExprList conditions = {make_compare(Comparison::kGreater, past_offset, zero)};
    if (is_percentage) {
      const ExprPtr total = columns.reference(add_window(plan, "count_star", {}, {}, environment_));
      count = call("*", {call("/", {count, make_constant(Value::bigint(100))}), total});
    }
    if (count)
      conditions.push_back(make_or({make_is_null(count), make_compare(Comparison::kLessEqual, past_offset, count)}));
    plan = make_plan(Filter{std::move(conditions)}, join_subqueries(std::move(plan), std::move(subqueries_)));
    return make_plan(Sort{{{position->column}}}, std::move(plan));
  }

 private:
  ExprPtr call(std::string_view name, ExprList arguments) const {
    return make_call(environment_.context().functions, name, std::move(arguments));
  }

  const Environment& environment_;
  Scope no_columns_;
  ExpressionBinder binder_;
  std::vector<SubqueryJoin> subqueries_;
};

// NULL is as good as no clause.
std::optional<std::uint64_t> constant_amount(const ExprPtr& amount) {
  if (!amount || amount->value.is_null()) return std::nullopt;
  return static_cast<std::uint64_t>(amount->value.as_integral());
}

}  // namespace

void bind_limit(Relation& relation, const syntax::Query& query, const Environment& environment) {
  if (!query.limit && !query.offset) return;
  const auto binder = std::make_unique<LimitBinder>(environment);
  const ExprPtr count = query.limit_is_percentage
                            ? binder->bind_amount(query.limit, "a percentage in LIMIT must be from 0 to 100", 100)
                            : binder->bind_amount(query.limit, "LIMIT cannot be negative");
  const ExprPtr offset = binder->bind_amount(query.offset, "OFFSET cannot be negative");
  if (query.limit_is_percentage || binder->has_subqueries()) {
    relation.plan = binder->filter_by_position(std::move(relation.plan), count, query.limit_is_percentage, offset);
    return;
  }
  const Limit limit{constant_amount(count), constant_amount(offset).value_or(0)};
  if (limit.count || limit.offset > 0) relation.plan = make_plan(limit, std::move(relation.plan));
}

}  // namespace tiercel::binding

// Binds VALUES lists.
#include <algorithm>

#include "binder/expression_binder.h"
#include "binder/query.h"

namespace tiercel::binding {
namespace {

class ValuesBinder {
 public:
  explicit ValuesBinder(const Environment& environment)
      : columns_(environment.columns()), binder_(environment, no_columns_, {"VALUES"}) {}

  ExprPtr bind(const syntax::Expression& value) { return binder_.bind(value); }

  void add_rows(const syntax::ValuesList& values,
                FunctionRef<ExprPtr(const syntax::Expression&, std::size_t)> bind_value) {
    for (const syntax::ExpressionList& row : values.rows) {
      ExprList& bound = rows_.emplace_back();
      bound.reserve(row.size());
      for (std::size_t i = 0; i < row.size(); ++i)
        bound.push_back(with_position(row[i]->span, [&] { return bind_value(*row[i], i); }));
      subqueries_.push_back(binder_.take_subqueries());
    }
  }

  void cast_to_common_types() {
    ExprList column(rows_.size());
    for (std::size_t i = 0; i < rows_.front().size(); ++i) {
      std::ranges::transform(rows_, column.begin(), [&](const ExprList& row) { return row[i]; });
      const Type type = common_type(column);
      for (ExprList& row : rows_) row[i] = make_cast(std::move(row[i]), type);
    }
  }

  Relation finish() {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < rows_.front().size(); ++i) names.push_back(fmt::format("col{}", i));
    const bool has_subquery = std::ranges::any_of(subqueries_, [](const auto& joins) { return !joins.empty(); });
    if (has_subquery || binder_.is_correlated()) return union_of_rows(names);

    ColumnList columns;
    for (std::size_t i = 0; i < names.size(); ++i) columns.push_back(columns_.add(names[i], rows_.front()[i]->type));
    return {make_plan(Values{columns, std::move(rows_)}), columns, std::move(names)};
  }

 private:
  // A Values node can use no column.
  Relation union_of_rows(const std::vector<std::string>& names) {
    std::vector<Relation> relations(rows_.size());
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      AssignmentSet values(columns_);
      for (std::size_t i = 0; i < names.size(); ++i)
        relations[row].columns.push_back(values.add(rows_[row][i], names[i]));
      relations[row].plan = values.project(join_subqueries(make_single_row(), std::move(subqueries_[row])));
    }
    relations.front().names = names;
    return relations.size() == 1 ? std::move(relations.front()) : make_union_all(std::move(relations), columns_);
  }

  ColumnTable& columns_;
  Scope no_columns_;
  ExpressionBinder binder_;
  std::vector<ExprList> rows_;
  std::vector<std::vector<SubqueryJoin>> subqueries_;  // Of each row.
};

}  // namespace

Relation bind_values(const syntax::ValuesList& values, const Environment& environment) {
  ValuesBinder binder(environment);
  binder.add_rows(values, [&](const syntax::Expression& value, std::size_t) { return binder.bind(value); });
  binder.cast_to_common_types();
  return binder.finish();
}

Relation bind_values_as(const syntax::ValuesList& values, const std::vector<Type>& types,
                        FunctionRef<ExprPtr(std::size_t column)> default_of, const Environment& environment) {
  ValuesBinder binder(environment);
  binder.add_rows(values, [&](const syntax::Expression& value, std::size_t column) {
    return make_cast(value.as<syntax::Default>() ? default_of(column) : binder.bind(value), types[column]);
  });
  return binder.finish();
}

}  // namespace tiercel::binding

// Binds UNION, INTERSECT and EXCEPT.
#include <algorithm>
#include <unordered_map>

#include "binder/plan_builders.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

// Gives every operand the columns of all, in the order in which they first appear, with NULL for those that it lacks.
void align_by_name(std::vector<Relation>& operands, ColumnTable& columns) {
  std::vector<std::string> names;
  std::unordered_map<std::string, std::size_t> positions;
  for (const Relation& operand : operands) {
    for (const std::string& name : operand.names) {
      if (positions.try_emplace(ascii_lower(name), names.size()).second) names.push_back(name);
    }
  }
  for (Relation& operand : operands) {
    std::vector<std::optional<ColumnId>> aligned(names.size());
    for (std::size_t i = 0; i < operand.names.size(); ++i) {
      std::optional<ColumnId>& column = aligned[positions[ascii_lower(operand.names[i])]];
      if (column)
        throw Error(ErrorCode::kAmbiguousName, "UNION BY NAME has two columns called \"{}\" in one operand",
                    operand.names[i]);
      column = operand.columns[i];
    }
    for (Relation::OtherName& other : operand.other_names)
      other.position = positions[ascii_lower(operand.names[other.position])];
    operand.names = names;
    AssignmentSet nulls(columns);
    operand.columns.clear();
    for (const std::optional<ColumnId> column : aligned)
      operand.columns.push_back(column ? *column : nulls.add(make_constant(Value()), "NULL"));
    operand.plan = nulls.project(std::move(operand.plan));
  }
}

std::vector<Relation::OtherName> collect_other_names(std::vector<Relation>& operands) {
  std::vector<Relation::OtherName> names;
  for (Relation& operand : operands) {
    for (std::size_t i = 0; i < operand.names.size(); ++i) {
      if (operand.names[i] != operands.front().names[i]) names.push_back({operand.names[i], i});
    }
    std::ranges::move(operand.other_names, std::back_inserter(names));
  }
  return names;
}

// Unlike in CASE, text may meet any other type, and takes it in.
Type type_of_union(const ExprList& columns) {
  const auto has = [&](TypeId id) {
    return std::ranges::any_of(columns, [&](const ExprPtr& column) { return column->type == id; });
  };
  return has(TypeId::kVarchar) && !has(TypeId::kBlob) ? TypeId::kVarchar : common_type(columns);
}

void cast_to_common_types(std::vector<Relation>& operands, ColumnTable& columns) {
  std::vector<Type> types;
  for (std::size_t i = 0; i < operands.front().columns.size(); ++i) {
    ExprList column;
    for (const Relation& operand : operands) column.push_back(columns.reference(operand.columns[i]));
    types.push_back(type_of_union(column));
  }
  for (Relation& operand : operands) cast_columns(operand, types, columns);
}

// The rows of `left` that are, or are not, in `right`. NULLs are equal.
PlanPtr match_rows(JoinKind kind, Relation& left, Relation& right, const ColumnTable& columns) {
  Join join{.kind = kind};
  for (std::size_t i = 0; i < left.columns.size(); ++i) {
    join.conditions.push_back(make_compare(Comparison::kNotDistinct, columns.reference(left.columns[i]),
                                           columns.reference(right.columns[i])));
  }
  return make_plan(std::move(join), std::move(left.plan), std::move(right.plan));
}

// With ALL, the n-th copy of a row matches the n-th copy on the other side.
PlanPtr match_copies(JoinKind kind, Relation& left, Relation& right, const Environment& environment) {
  for (Relation* side : {&left, &right}) {
    side->columns.push_back(add_window(side->plan, "row_number", side->columns, {}, environment));
  }
  PlanPtr plan = match_rows(kind, left, right, environment.columns());
  left.columns.pop_back();
  return plan;
}

}  // namespace

Relation bind_set_operation(const syntax::SetOperation& operation, const Environment& environment) {
  return bind_set_operands(operation, operation.operands.size(), environment);
}

Relation bind_set_operands(const syntax::SetOperation& operation, std::size_t count, const Environment& environment) {
  using Kind = syntax::SetOperation::Kind;
  ColumnTable& columns = environment.columns();
  std::vector<Relation> operands;
  for (const syntax::QueryPtr& operand : std::span(operation.operands).first(count)) {
    operands.push_back(bind_query(*operand, environment));
    if (operation.by_name || operands.back().columns.size() == operands.front().columns.size()) continue;
    throw Error(ErrorCode::kInvalidQuery,
                "the queries of a set operation must have the same number of columns: this has {} and the first has {}",
                operands.back().columns.size(), operands.front().columns.size())
        .at(operand->span);
  }
  if (operation.by_name) align_by_name(operands, columns);
  cast_to_common_types(operands, columns);

  std::vector<Relation::OtherName> other_names = collect_other_names(operands);

  Relation result;
  if (operation.kind == Kind::kUnion) {
    result = make_union_all(std::move(operands), columns);
  } else {
    result = std::move(operands.front());
    const JoinKind kind = operation.kind == Kind::kIntersect ? JoinKind::kSemi : JoinKind::kAnti;
    for (Relation& operand : std::span(operands).subspan(1)) {
      result.plan =
          operation.all ? match_copies(kind, result, operand, environment) : match_rows(kind, result, operand, columns);
    }
  }
  result.other_names = std::move(other_names);
  if (!operation.all) remove_duplicates(result, result.columns.size(), environment);
  return result;
}

}  // namespace tiercel::binding

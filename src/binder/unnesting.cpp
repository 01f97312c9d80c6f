#include "binder/unnesting.h"

#include <algorithm>

#include "common/ascii.h"
#include "expression/aggregate_arguments.h"
#include "expression/evaluator.h"

namespace tiercel::binding {
namespace {

ExprPtr call(std::string_view function, ExprList arguments) {
  return make_call(builtin_functions(), function, std::move(arguments));
}

ExprPtr field_at(const ExprPtr& value, std::size_t position) {
  return call("struct_extract_at", {value, make_constant(Value::bigint(static_cast<std::int64_t>(position) + 1))});
}

bool is_list(const Type& type) { return type == TypeId::kList || type == TypeId::kArray; }

}  // namespace

ExprPtr as_list(const ExprPtr& argument, std::string_view function) {
  const Type& type = argument->type;
  if (!is_list(type) && type != TypeId::kNull)
    throw Error(ErrorCode::kTypeMismatch, "{}() takes a list, not {}", function, type.name());
  return make_cast(argument, Type::list(type == TypeId::kNull ? type : type.element()));
}

ExprPtr positions_in(const ExprPtr& list) {
  return call("generate_series", {make_constant(Value::bigint(1)), call("length", {list})});
}

PlanPtr unnest_together(PlanPtr input, const ExprList& lists, const ColumnList& elements, ColumnTable& columns) {
  if (lists.size() == 1) return make_plan(Series{elements[0], lists}, std::move(input));
  const ExprPtr zipped = call("list_zip", lists);
  const ColumnId tuple = columns.add("unnest", zipped->type.element());
  Project fields;
  for (std::size_t i = 0; i < elements.size(); ++i)
    fields.assignments.push_back({elements[i], field_at(columns.reference(tuple), i)});
  return make_plan(std::move(fields), make_plan(Series{tuple, {zipped}}, std::move(input)));
}

void collect_into_list(Relation& relation, const Environment& environment) {
  ColumnTable& columns = environment.columns();
  AggregateCall list = make_aggregate(builtin_functions(), "list", {columns.reference(relation.columns[0])});
  std::vector<OrderExpression> order;
  if (const auto* sort = relation.plan->as<Sort>()) {
    for (const SortKey& key : sort->keys)
      order.push_back({columns.reference(key.column), key.descending, key.nulls_first});
  } else {
    order.push_back({columns.reference(add_window(relation.plan, "row_number", {}, {}, environment))});
  }
  add_order(list, order);
  const Type type = list.type;
  const ColumnId collected = columns.add("list", type);
  relation.plan = make_plan(Aggregate{{}, {{collected, std::move(list)}}}, std::move(relation.plan));
  AssignmentSet result(columns);
  relation.columns = {
      result.add(make_coalesce({columns.reference(collected), make_constant(Value::nested(type, {}))}), "array")};
  relation.plan = result.project(std::move(relation.plan));
}

Unnesting::Options Unnesting::take_options(const syntax::Call& call, ExprList& arguments) const {
  if (arguments.empty()) throw Error(ErrorCode::kTypeMismatch, "UNNEST takes a list or a struct");
  Options options;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string name = call.argument_names.empty() ? "" : ascii_lower(call.argument_names[i]);
    if ((name != "recursive" && name != "max_depth" && name != "keep_parent_names") || !is_constant(*arguments[i])) {
      throw Error(ErrorCode::kInvalidArgument,
                  "UNNEST takes one list or struct, and the constants recursive, max_depth and keep_parent_names");
    }
    const Value value =
        evaluate_constant(make_cast(arguments[i], name == "max_depth" ? TypeId::kUInteger : TypeId::kBoolean),
                          environment_.context().memory);
    if (value.is_null() || (name == "max_depth" && value.as_integral() == 0))
      throw Error(ErrorCode::kInvalidArgument, "{} of UNNEST cannot be {}", name, value.to_string());
    if (name == "max_depth") options.depth = static_cast<std::size_t>(value.as_integral());
    if (name == "recursive" && value.as_boolean() && options.depth == 1) options.depth = kMaxTypeDepth;
    if (name == "keep_parent_names") options.keeps_parent_names = value.as_boolean();
  }
  arguments.resize(1);
  return options;
}

ExprPtr Unnesting::add_list(const ExprPtr& list) {
  lists_.push_back(list);
  return environment_.columns().reference(
      elements_.emplace_back(environment_.columns().add("unnest", list->type.element())));
}

ExprPtr Unnesting::add(const syntax::Call& written, ExprList arguments, std::optional<std::size_t> item) {
  if (written.name.text == "regexp_split_to_table") return add_list(call("string_split_regex", std::move(arguments)));
  if (written.name.text == "generate_subscripts") {
    return add_list(
        call("generate_series", {make_constant(Value::bigint(1)), call("array_length", std::move(arguments))}));
  }
  Options options = take_options(written, arguments);
  ExprPtr value = arguments[0];
  if (value->type != TypeId::kStruct) {
    do {
      value = add_list(as_list(value, "unnest"));
    } while (--options.depth > 0 && is_list(value->type));
  }
  if (options.depth == 0 || value->type != TypeId::kStruct) return value;
  if (!item) throw Error(ErrorCode::kInvalidQuery, "UNNEST of a struct must be a whole item of the SELECT list");
  spread_items_[*item] = options;
  return value;
}

void Unnesting::add_input_subqueries(std::vector<SubqueryJoin> subqueries) {
  std::ranges::move(subqueries, std::back_inserter(input_subqueries_));
}

void Unnesting::lift(const Grouping& grouping) {
  for (ExprPtr& list : lists_) list = grouping.lift(list);
  grouping.lift(input_subqueries_);
}

PlanPtr Unnesting::compute(PlanPtr input) {
  input = join_subqueries(std::move(input), std::move(input_subqueries_));
  // The outermost have depth 0, and one whose elements another uses lies below that one.
  std::unordered_map<ColumnId, std::size_t> depths;
  std::map<std::size_t, std::pair<ExprList, ColumnList>, std::greater<>> levels;
  for (std::size_t i = lists_.size(); i-- > 0;) {
    const std::size_t depth = depths[elements_[i]];
    for_each_column(*lists_[i], [&](ColumnId column) { depths[column] = std::max(depths[column], depth + 1); });
    levels[depth].first.push_back(lists_[i]);
    levels[depth].second.push_back(elements_[i]);
  }
  for (const auto& [depth, level] : levels)
    input = unnest_together(std::move(input), level.first, level.second, environment_.columns());
  return input;
}

void Unnesting::spread(const ExprPtr& value, const std::string& name, Options options, AssignmentSet& fields,
                       Relation& into) const {
  if (options.depth-- == 0 || value->type != TypeId::kStruct) {
    into.columns.push_back(fields.add(value, name));
    into.names.push_back(name);
    return;
  }
  const std::string prefix = options.keeps_parent_names && !name.empty() ? name + '.' : "";
  for (std::size_t i = 0; i < value->type.fields().size(); ++i) {
    const std::string& field = value->type.fields()[i].name;
    spread(field_at(value, i), prefix + (field.empty() ? fmt::format("element{}", i + 1) : field), options, fields,
           into);
  }
}

void Unnesting::spread_structs(Relation& relation) const {
  if (spread_items_.empty()) return;
  Relation result;
  AssignmentSet fields(environment_.columns());
  for (std::size_t i = 0; i < relation.names.size(); ++i) {
    if (const auto found = spread_items_.find(i); found != spread_items_.end()) {
      spread(environment_.columns().reference(relation.columns[i]), "", found->second, fields, result);
    } else {
      result.columns.push_back(relation.columns[i]);
      result.names.push_back(relation.names[i]);
    }
  }
  if (result.columns.empty()) throw Error(ErrorCode::kInvalidQuery, "UNNEST of an empty struct leaves no column");
  relation.columns = std::move(result.columns);
  relation.names = std::move(result.names);
  relation.plan = fields.project(std::move(relation.plan));
}

}  // namespace tiercel::binding

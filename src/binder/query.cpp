#include "binder/query.h"

#include <unordered_set>

#include "binder/common_tables.h"
#include "binder/expression_binder.h"
#include "binder/limit.h"
#include "binder/names.h"
#include "binder/ordering.h"
#include "common/ascii.h"
#include "common/system.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

bool item_matches(const syntax::SelectItem& item, const syntax::Expression& key, std::string_view key_text) {
  if (equal_ignoring_case(to_sql(*item.expression), key_text)) return true;
  const auto* column = item.expression->as<syntax::ColumnName>();
  const auto* key_column = key.as<syntax::ColumnName>();
  return column && key_column && (column->path.parts.size() == 1 || key_column->path.parts.size() == 1) &&
         equal_ignoring_case(column->path.last(), key_column->path.last());
}

// The ORDER BY of a set operation may repeat the expression of an item from the SELECT of any operand.
std::optional<std::size_t> find_in_operands(const syntax::Query& query, const syntax::Expression& key,
                                            std::string_view key_text) {
  check_stack_space();
  if (const auto* nested = std::get_if<syntax::NestedQuery>(&query.body))
    return find_in_operands(*nested->query, key, key_text);
  if (const auto* select = std::get_if<syntax::Select>(&query.body)) {
    for (std::size_t i = 0; i < select->items.size() && !select->items[i].expression->as<syntax::Star>(); ++i) {
      if (item_matches(select->items[i], key, key_text)) return i;
    }
  }
  const auto* operation = std::get_if<syntax::SetOperation>(&query.body);
  if (!operation || operation->by_name) return std::nullopt;
  for (const syntax::QueryPtr& operand : operation->operands) {
    if (const std::optional<std::size_t> position = find_in_operands(*operand, key, key_text)) return position;
  }
  return std::nullopt;
}

// ORDER BY over the result of anything but a SELECT.
void sort_result(Relation& relation, const syntax::Query& query, const Environment& environment) {
  if (query.order_by.empty()) return;
  std::vector<std::string> names = relation.names;
  make_names_unique(names);
  Scope scope("", relation.columns, std::move(names));
  std::unordered_set<std::string> synonyms;
  for (const auto& [name, position] : relation.other_names) {
    if (synonyms.insert(ascii_lower(name)).second) scope.add_synonym(position, name);
  }
  ExpressionBinder binder(environment, scope, {"this ORDER BY"});
  AssignmentSet computed(environment.columns());

  const auto position_of = [&](const syntax::Expression& key) {
    const std::string text = to_sql(key);
    const auto* column = key.as<syntax::ColumnName>();
    const bool qualified = column && column->path.parts.size() > 1;
    std::optional<std::size_t> position = qualified ? find_in_operands(query, key, text) : std::nullopt;
    if (!position && column) position = scope.find({}, column->path.parts.back());
    if (!position && !qualified) position = find_in_operands(query, key, text);
    if (position) return *position;
    relation.columns.push_back(computed.add(binder.bind(key), text));
    return relation.columns.size() - 1;
  };
  const std::vector<SortPosition> keys =
      bind_order_by(query.order_by, relation.names.size(), environment.context().default_null_order, position_of);
  relation.plan = computed.project(join_subqueries(std::move(relation.plan), binder.take_subqueries()));
  sort_relation(relation, keys);
}

Relation bind_sorted_body(const syntax::Query& query, const Environment& environment) {
  if (const auto* select = std::get_if<syntax::Select>(&query.body))
    return bind_select(*select, query.order_by, environment);
  Relation relation;
  if (const auto* values = std::get_if<syntax::ValuesList>(&query.body)) {
    relation = bind_values(*values, environment);
  } else if (const auto* operation = std::get_if<syntax::SetOperation>(&query.body)) {
    relation = bind_set_operation(*operation, environment);
  } else {
    relation = bind_query(*std::get<syntax::NestedQuery>(query.body).query, environment);
  }
  sort_result(relation, query, environment);
  return relation;
}

}  // namespace

Relation bind_query(const syntax::Query& query, const Environment& environment) {
  return with_position(query.span, [&] {
    check_stack_space();
    const CommonTableScope with(query.with, environment);
    Relation relation = bind_sorted_body(query, with.environment());
    environment.statement->count_nodes(relation.columns.size());
    bind_limit(relation, query, with.environment());
    return relation;
  });
}

}  // namespace tiercel::binding

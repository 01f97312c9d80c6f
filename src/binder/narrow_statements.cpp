#include "binder/narrow_statements.h"

#include <algorithm>

#include "binder/changes.h"
#include "binder/clock_functions.h"
#include "binder/expression_binder.h"
#include "binder/session_functions.h"
#include "binder/table_rules.h"
#include "parser/sql_text.h"
#include "parser/statement.h"

namespace tiercel {
namespace {

using namespace binding;

// Whether its binding holds for every execution. Only a default's sequences are known to be in the table's database.
bool is_bound_for_good(const syntax::Expression& expression, bool is_default) {
  return !contains_node(expression, [&](const syntax::Expression& node) {
    const auto* call = node.as<syntax::Call>();
    if (!call) return node.as<syntax::Parameter>() || node.as<syntax::Subquery>() || node.as<syntax::ColumnName>();
    const std::string& name = call->name.text;
    return is_clock_function(name, node.arguments.size()) ||
           (is_session_function(name) && !(is_default && name == "nextval"));
  });
}

const syntax::ExpressionList* only_row_of(const syntax::Change& change) {
  const auto* insert = std::get_if<syntax::Insert>(&change.action);
  if (!insert || !change.with.empty() || !change.returning.empty()) return nullptr;
  const syntax::Query* query = insert->query.get();
  if (!query || insert->by_name || insert->on_conflict || !query->with.empty() || query->has_modifiers())
    return nullptr;
  const auto* values = std::get_if<syntax::ValuesList>(&query->body);
  if (!values || values->rows.size() != 1) return nullptr;
  const bool is_plain = std::ranges::all_of(values->rows.front(), [](const syntax::ExpressionPtr& value) {
    return value->as<syntax::Parameter>() || is_bound_for_good(*value, false);
  });
  return is_plain ? &values->rows.front() : nullptr;
}

struct Equality {
  const syntax::Expression* column;
  std::size_t parameter;
};

// None unless the whole condition is column = parameter, once or joined by AND.
std::vector<Equality> equalities_of(const syntax::Expression& condition) {
  std::vector<Equality> equalities;
  const auto add = [&](const syntax::Expression& operand) {
    const auto* operation = operand.as<syntax::Operator>();
    if (!operation || operation->symbol != "=" || operand.arguments.size() != 2) return false;
    const syntax::Expression* column = operand.arguments[0].get();
    const syntax::Expression* value = operand.arguments[1].get();
    if (column->as<syntax::Parameter>()) std::swap(column, value);
    if (!column->as<syntax::ColumnName>() || !value->as<syntax::Parameter>()) return false;
    equalities.push_back({column, value->as<syntax::Parameter>()->index});
    return true;
  };
  const bool all_fit =
      condition.as<syntax::And>()
          ? std::ranges::all_of(condition.arguments, [&](const auto& operand) { return add(*operand); })
          : add(condition);
  return all_fit ? equalities : std::vector<Equality>();
}

const syntax::Path* table_looked_up_by(const syntax::Query& query) {
  const auto* select = std::get_if<syntax::Select>(&query.body);
  if (!select || !query.with.empty() || query.has_modifiers()) return nullptr;
  if (select->distinct || !select->distinct_on.empty() || select->group_by_all || !select->grouping_sets.empty() ||
      !select->group_by.empty() || select->having || !select->windows.empty() || select->qualify) {
    return nullptr;
  }
  if (select->from.size() != 1 || !select->where || equalities_of(*select->where).empty()) return nullptr;
  if (select->sample || select->from.front()->sample) return nullptr;
  const bool lists_columns = std::ranges::all_of(select->items, [](const syntax::SelectItem& item) {
    const auto* star = item.expression->as<syntax::Star>();
    return star ? star->replaced.empty() : item.expression->as<syntax::ColumnName>() != nullptr;
  });
  const auto* name = std::get_if<syntax::TableName>(&select->from.front()->node);
  return lists_columns && name ? &name->path : nullptr;
}

const KeyDefinition* find_index_on(std::span<const std::size_t> columns, const TableDefinition& table) {
  const auto found = std::ranges::find_if(table.keys, [&](const KeyDefinition& key) {
    return std::ranges::is_permutation(table.positions_of(key), columns);
  });
  return found == table.keys.end() ? nullptr : &*found;
}

}  // namespace

std::optional<NarrowShape> narrow_shape_of(const Statement& statement) {
  if (statement.tree->explain != syntax::Statement::Explain::kNo) return std::nullopt;
  const auto* change = std::get_if<syntax::ChangeStatement>(&statement.tree->node);
  const auto* query = std::get_if<syntax::QueryStatement>(&statement.tree->node);
  const syntax::Path* table = query ? table_looked_up_by(*query->query) : nullptr;
  if (change && only_row_of(*change->tree)) table = &change->tree->table;
  if (!table) return std::nullopt;
  return NarrowShape{texts_of(*table), table->span(), change != nullptr};
}

std::optional<BoundRowInsert> bind_row_insert(const Statement& statement, const Located& table,
                                              const BindContext& context) {
  const syntax::Change& change = *std::get<syntax::ChangeStatement>(statement.tree->node).tree;
  const syntax::ExpressionList& row = *only_row_of(change);
  const std::vector<ColumnDefinition>& columns = table.entry->table.columns;
  std::vector<std::size_t> order = choose_columns(std::get<syntax::Insert>(change.action).columns, *table.entry);
  if (order.size() != row.size()) return std::nullopt;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (std::ranges::find(order, column) == order.end()) order.push_back(column);
  }

  StatementState state(context, statement.span.end - statement.span.begin);
  const Scope no_columns;
  ExpressionBinder binder({&state}, no_columns, {"VALUES"});
  BoundRowInsert bound;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const ColumnDefinition& column = columns[order[i]];
    BoundRowInsert::Value& value = bound.values.emplace_back(BoundRowInsert::Value{order[i]});
    if (i >= row.size() || row[i]->as<syntax::Default>()) {
      if (column.default_sql && !is_bound_for_good(*syntax::parse_expression_text(*column.default_sql), true)) {
        return std::nullopt;
      }
      value.expression = bind_default(table, value.column, state);
    } else if (const auto* parameter = row[i]->as<syntax::Parameter>()) {
      value.parameter = parameter->index;
    } else {
      value.expression = make_cast(binder.bind(*row[i]), column.type);
    }
  }
  if (state.draws_from_sequence) bound.sequences = table.entry->dependencies;
  return bound;
}

std::optional<BoundKeyLookup> bind_key_lookup(const Statement& statement, const Located& table,
                                              const BindContext& context) {
  const auto& select = std::get<syntax::Select>(std::get<syntax::QueryStatement>(statement.tree->node).query->body);
  const TableDefinition& definition = table.entry->table;
  StatementState state(context, statement.span.end - statement.span.begin);
  const FromClause from = bind_from(select.from, {&state});
  if (state.scanned_tables.size() != 1 || state.scanned_tables.front().entry != table.entry) return std::nullopt;
  const SelectList items(select.items, from.scope, Environment{&state}.columns());
  ExpressionBinder binder({&state}, from.scope, {"WHERE", items.size()}, &items);
  // Past the last column for anything else, such as rowid.
  const auto position_of = [&](const ExprPtr& value) {
    if (value->kind != ExpressionKind::kColumn) return definition.columns.size();
    return static_cast<std::size_t>(value->column) -
           static_cast<std::size_t>(state.scanned_tables.front().first_column);
  };

  const std::vector<Equality> equalities = equalities_of(*select.where);
  std::vector<std::size_t> compared;
  for (const Equality& equality : equalities) compared.push_back(position_of(binder.bind(*equality.column)));
  const KeyDefinition* index = find_index_on(compared, definition);
  if (!index) return std::nullopt;
  BoundKeyLookup bound{index->id};
  for (const std::size_t column : definition.positions_of(*index)) {
    const auto equality = static_cast<std::size_t>(std::ranges::find(compared, column) - compared.begin());
    bound.key.push_back({equalities[equality].parameter, definition.columns[column].type});
  }

  binder.enter({"SELECT"});
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::size_t column = position_of(binder.bind_item(i));
    if (column >= definition.columns.size()) return std::nullopt;
    bound.columns.push_back(column);
    bound.schema.push_back({items[i].name, definition.columns[column].type});
  }
  return bound;
}

}  // namespace tiercel

// The part of ExpressionBinder that finds what a name refers to, and at which level.
#include <algorithm>
#include <utility>

#include "binder/clock_functions.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/session_functions.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

constexpr std::size_t kMaxColumnPathParts = 4;

// Names that DuckDB gives a meaning although no table defines them.
bool is_implicit_name(std::string_view name) {
  constexpr std::string_view kNames[] = {"rowid", "current_time"};
  return std::ranges::any_of(kNames, [&](std::string_view implicit) { return equal_ignoring_case(implicit, name); });
}

}  // namespace

// Null if no level has the name.
ExprPtr ExpressionBinder::bind_name(const syntax::Path& path, SourceSpan span) {
  for (ExpressionBinder* level = this; level; level = level->environment_.outer) {
    if (ExprPtr bound = level->bind_own_name(path, span)) return borrow_from(*level, std::move(bound));
  }
  return nullptr;
}

// Null if no level has the table.
ExprPtr ExpressionBinder::bind_table_as_struct(const syntax::Name& table) {
  const ExpressionBinder* level = this;
  while (level && !level->scope_.has_table({&table, 1})) level = level->environment_.outer;
  if (!level) return nullptr;
  std::vector<std::string> names;
  ExprList fields;
  for (const ScopeColumn& column : level->scope_.columns()) {
    if (column.hidden || !column.belongs_to({&table, 1})) continue;
    names.push_back(column.name);
    fields.push_back(bind_name({{table, {column.name, table.span}}}, table.span));
  }
  return make_call(environment_.context().functions, "struct_pack", std::move(fields), names);
}

ExprPtr ExpressionBinder::bind_node(const syntax::ColumnName& column, Syntax expression) {
  if (ExprPtr parameter = bind_lambda_parameter(column.path)) return parameter;
  if (ExprPtr bound = bind_name(column.path, expression.span)) return bound;
  // The longest start of the path that is a column, and then its fields.
  const std::span<const syntax::Name> parts = column.path.parts;
  for (std::size_t size = std::min(parts.size() - 1, kMaxColumnPathParts); size > 0; --size) {
    ExprPtr bound = bind_name({{parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(size)}}, expression.span);
    if (bound && (bound->type.is_nested() || !scope_.has_table(parts.first(size))))
      return bind_fields(std::move(bound), parts.subspan(size));
  }
  if (ExprPtr row = parts.size() == 1 ? bind_table_as_struct(parts[0]) : nullptr) return row;
  const std::string name = column.path.parts.size() == 1 ? ascii_lower(column.path.last()) : "";
  if (is_clock_keyword(name)) return bind_clock_function(name, {}, *environment_.statement);
  if (is_session_keyword(name)) return bind_session_function(name, {}, *environment_.statement);
  throw_unknown_column(column.path);
}

ExprPtr ExpressionBinder::bind_node(const syntax::ColumnPosition& position, Syntax expression) {
  const std::optional<std::size_t> found = scope_.find_numbered(position.number);
  if (!found) {
    throw Error(ErrorCode::kUnknownColumn, "there is no column #{}: FROM has {} columns", position.number,
                scope_.column_names().size());
  }
  const ScopeColumn& column = scope_.columns()[*found];
  return reference_input(column.qualified, column.name, expression.span);
}

ExprPtr ExpressionBinder::bind_item(std::size_t position) {
  const SelectItem& item = (*items_)[position];
  if (item.group && clause_.after_grouping) return item.group;
  if (!item.expression) return reference_input(item.column, item.name, item.span);
  const Clause clause = std::exchange(
      clause_, {clause_.name, position, clause_.after_grouping, false, clause_.windowing, clause_.unnesting});
  ExprPtr bound = bind(*item.expression);
  clause_ = clause;
  return bound;
}

std::optional<std::size_t> ExpressionBinder::find_alias(const syntax::Path& path) const {
  return clause_.visible_items == 0 ? std::nullopt : items_->find_alias(path, clause_.visible_items);
}

// Null if this level does not have the name.
ExprPtr ExpressionBinder::bind_own_name(const syntax::Path& path, SourceSpan span) {
  const std::optional<std::size_t> position = scope_.find(path);
  if (!position) {
    const std::optional<std::size_t> alias = find_alias(path);
    return alias ? bind_alias(*alias) : nullptr;
  }
  const ScopeColumn& found = scope_.columns()[*position];
  const ColumnId column = path.parts.size() == 1 ? found.unqualified : found.qualified;
  if (clause_.prefers_aliases && grouping_->active() &&
      !grouping_->is_group(*environment_.columns().reference(column))) {
    if (const std::optional<std::size_t> alias = find_alias(path)) return bind_alias(*alias);
  }
  return reference_input(column, found.name, span);
}

// The alias's expression is bound again, which would give a volatile one a second value.
ExprPtr ExpressionBinder::bind_alias(std::size_t position) {
  ExprPtr bound = bind_item(position);
  if (!is_volatile(*bound)) return bound;
  throw Error(ErrorCode::kUnsupported, "reusing the alias \"{}\" of a volatile expression is not supported here",
              (*items_)[position].name)
      .hint("compute it in a subquery");
}

ExprPtr ExpressionBinder::reference_input(ColumnId column, std::string_view name, SourceSpan span) {
  ExprPtr reference = environment_.columns().reference(column);
  if (clause_.after_grouping) grouping_->note_input_use(reference, name, span);
  return reference;
}

ExprPtr ExpressionBinder::borrow_from(ExpressionBinder& level, ExprPtr expression) {
  if (&level == this) return expression;
  if (level.clause_.after_grouping) {
    expression = level.grouping_->replace_groups(expression);
    level.lent_after_grouping_.push_back(expression);
  }
  for_each_column(*expression, [&](ColumnId column) {
    level.lent_columns_.push_back(column);
    borrowed_columns_.insert(column);
  });
  return expression;
}

ExpressionBinder* ExpressionBinder::level_of(const syntax::Path& path) {
  ExpressionBinder* level = this;
  while (level && !level->scope_.find(path) && !level->find_alias(path)) level = level->environment_.outer;
  return level;
}

// An aggregate belongs to the innermost level whose columns it uses.
ExpressionBinder& ExpressionBinder::level_of_aggregate(Syntax call) {
  if (!environment_.outer) return *this;
  std::unordered_set<const ExpressionBinder*> used;
  contains_node(call, [&](Syntax node) {
    if (const auto* column = node.as<syntax::ColumnName>()) used.insert(level_of(column->path));
    if (node.as<syntax::ColumnPosition>() || node.as<syntax::Subquery>()) used.insert(this);
    return used.contains(this);
  });
  for (ExpressionBinder* level = this; level; level = level->environment_.outer) {
    if (used.contains(level)) return *level;
  }
  return *this;
}

std::size_t ExpressionBinder::count_loans(const ExpressionBinder* level) {
  std::size_t count = 0;
  for (; level; level = level->environment_.outer) count += level->lent_columns_.size();
  return count;
}

std::optional<ColumnId> ExpressionBinder::own_column(const Expression& expression) const {
  if (expression.kind != ExpressionKind::kColumn || borrowed_columns_.contains(expression.column)) return std::nullopt;
  return expression.column;
}

void ExpressionBinder::throw_unknown_column(const syntax::Path& path) const {
  const syntax::Name& name = path.parts.back();
  if (is_implicit_name(name.text)) throw Error(ErrorCode::kUnsupported, "{} is not supported", ascii_lower(name.text));
  const syntax::Name* table = path.parts.size() > 1 ? &path.parts[path.parts.size() - 2] : nullptr;
  std::vector<std::string> columns;
  std::vector<std::string> tables;
  bool has_table = false;
  for (const ExpressionBinder* level = this; level; level = level->environment_.outer) {
    std::ranges::move(level->scope_.column_names(table ? table->text : ""), std::back_inserter(columns));
    std::ranges::move(level->scope_.table_names(), std::back_inserter(tables));
    has_table |= table && level->scope_.has_table(std::span(path.parts).first(path.parts.size() - 1));
  }
  if (table && !has_table) {
    throw Error(ErrorCode::kUnknownTable, "table \"{}\" is not in the FROM clause", table->text)
        .at(table->span)
        .suggest(columns.empty() ? closest_name(table->text, tables) : "");
  }
  if (table) {
    throw Error(ErrorCode::kUnknownColumn, "table \"{}\" has no column \"{}\"", table->text, name.text)
        .at(name.span)
        .suggest(closest_name(name.text, columns));
  }
  if (items_ && items_->find_alias(name.text, items_->size())) {
    throw Error(ErrorCode::kUnknownColumn, "the alias \"{}\" cannot be used before it is defined", name.text);
  }
  if (items_) std::ranges::move(items_->aliases(), std::back_inserter(columns));
  throw Error(ErrorCode::kUnknownColumn, "column \"{}\" does not exist", name.text)
      .suggest(closest_name(name.text, columns));
}

}  // namespace tiercel::binding

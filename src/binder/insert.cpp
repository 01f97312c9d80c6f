#include "binder/insert.h"

#include <numeric>
#include <unordered_map>

#include "binder/common_tables.h"
#include "binder/expression_binder.h"
#include "binder/names.h"
#include "binder/query.h"
#include "common/ascii.h"

namespace tiercel::binding {
namespace {

class InsertBinder {
 public:
  InsertBinder(const Located& target, const Environment& environment)
      : target_(target), schema_(target.entry->table.schema()), environment_(environment) {}

  Relation bind(const syntax::Insert& insert) {
    if (!insert.query) return fill_in_defaults({make_single_row()});
    const syntax::Query& query = *insert.query;
    const auto* values = std::get_if<syntax::ValuesList>(&query.body);
    if (values && insert.by_name)
      throw Error(ErrorCode::kInvalidQuery, "INSERT BY NAME needs a SELECT, which has names").at(query.span);
    choose_columns(insert.columns);

    if (values && !query.has_modifiers()) {
      const CommonTableScope with(query.with, environment_);
      const std::vector<Type> types = chosen_types(values->rows.front().size(), query.span);
      return fill_in_defaults(
          bind_values_as(*values, types, [&](std::size_t i) { return default_of(chosen_[i]); }, with.environment()));
    }
    Relation rows = bind_query(query, environment_);
    if (insert.by_name) {
      std::vector<syntax::Name> names;
      for (const std::string& name : rows.names) names.push_back({name, query.span});
      choose_columns(names);
    }
    cast_columns(rows, chosen_types(rows.columns.size(), query.span), environment_.columns());
    return fill_in_defaults(std::move(rows));
  }

 private:
  // No names choose every column.
  void choose_columns(std::span<const syntax::Name> names) {
    chosen_.resize(names.empty() ? schema_.size() : 0);
    std::iota(chosen_.begin(), chosen_.end(), 0);
    if (names.empty()) return;

    std::unordered_map<std::string, std::size_t> positions;
    for (std::size_t i = 0; i < schema_.size(); ++i) positions.emplace(ascii_lower(schema_[i].name), i);
    std::vector<bool> seen(schema_.size());
    for (const syntax::Name& name : names) {
      const auto found = positions.find(ascii_lower(name.text));
      if (found == positions.end()) throw_unknown_column(name);
      if (seen[found->second])
        throw Error(ErrorCode::kInvalidQuery, "INSERT names column \"{}\" twice", name.text).at(name.span);
      seen[found->second] = true;
      chosen_.push_back(found->second);
    }
  }

  [[noreturn]] void throw_unknown_column(const syntax::Name& name) const {
    std::vector<std::string> candidates;
    for (const Field& field : schema_) candidates.push_back(field.name);
    throw Error(ErrorCode::kUnknownColumn, "table \"{}\" has no column \"{}\"", target_.entry->name, name.text)
        .at(name.span)
        .suggest(closest_name(name.text, candidates));
  }

  std::vector<Type> chosen_types(std::size_t value_count, SourceSpan span) const {
    if (value_count != chosen_.size()) {
      throw Error(ErrorCode::kInvalidQuery, "INSERT into \"{}\" has {} columns but {} values", target_.entry->name,
                  chosen_.size(), value_count)
          .at(span);
    }
    std::vector<Type> types;
    for (const std::size_t column : chosen_) types.push_back(schema_[column].type);
    return types;
  }

  ExprPtr default_of(std::size_t column) const { return bind_default(target_, column, *environment_.statement); }

  // From the chosen columns to all of the table's, in its order.
  Relation fill_in_defaults(Relation given) const {
    std::vector<std::optional<ColumnId>> sources(schema_.size());
    for (std::size_t i = 0; i < chosen_.size(); ++i) sources[chosen_[i]] = given.columns[i];
    Relation rows;
    AssignmentSet defaults(environment_.columns());
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      rows.columns.push_back(sources[i] ? *sources[i] : defaults.add(default_of(i), schema_[i].name));
      rows.names.push_back(schema_[i].name);
    }
    rows.plan = defaults.project(std::move(given.plan));
    return rows;
  }

  const Located& target_;
  Schema schema_;
  Environment environment_;
  std::vector<std::size_t> chosen_;  // The table's column for each value of a row.
};

}  // namespace

Located find_target_table(const syntax::Path& path, const BindContext& context) {
  return with_position(path.span(), [&] {
    Located target = context.session.find_for_writing(EntryKind::kTable, texts_of(path), context.write);
    if (!target) throw unknown_table_error(path.last(), context.session.visible_names(EntryKind::kTable));
    if (target.entry->kind == EntryKind::kView) {
      throw Error(ErrorCode::kInvalidQuery, "cannot change \"{}\": it is a view", target.entry->name);
    }
    return target;
  });
}

BoundInsert bind_statement(const syntax::Insert& insert, StatementState& statement) {
  Located target = find_target_table(insert.table, statement.context);
  const CommonTableScope with(insert.with, {&statement});
  Relation rows = InsertBinder(target, with.environment()).bind(insert);
  return {std::move(target), finish_plan(std::move(rows), statement)};
}

ExprPtr bind_default(const Located& table, std::size_t position, StatementState& statement) {
  const ColumnDefinition& column = table.entry->table.columns[position];
  if (!column.default_sql) return make_constant(Value::null(column.type));
  statement.owner_of_stored_sql = &table;
  ExprPtr value = bind_standalone(*syntax::parse_expression_text(*column.default_sql), {&statement}, "DEFAULT");
  statement.owner_of_stored_sql = nullptr;
  return make_cast(std::move(value), column.type);
}

}  // namespace tiercel::binding

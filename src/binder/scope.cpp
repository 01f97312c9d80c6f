#include "binder/scope.h"

#include <algorithm>

#include "common/ascii.h"

namespace tiercel::binding {
namespace {

// Up to here a search is quicker than building the index.
constexpr std::size_t kMaxSearchedColumns = 128;

[[noreturn]] void throw_ambiguous(const syntax::Name& name, const ScopeColumn& first, const ScopeColumn& second) {
  Error error(ErrorCode::kAmbiguousName, "ambiguous reference to column \"{}\"", name.text);
  if (equal_ignoring_case(first.table, second.table)) {
    error.hint(fmt::format("two tables are called \"{}\"; give one an alias", first.table));
  } else {
    error.hint(fmt::format("write {}.{} or {}.{}", first.table, first.name, second.table, second.name));
  }
  throw error.at(name.span);
}

}  // namespace

bool ScopeColumn::belongs_to(std::span<const syntax::Name> table_path) const {
  if (!equal_ignoring_case(table, table_path.back().text)) return false;
  if (table_path.size() == 1) return true;
  if (!schema || table_path.size() > 3) return false;
  const bool starts_with_database = equal_ignoring_case(schema->database, table_path[0].text);
  const bool has_schema = equal_ignoring_case(schema->schema, table_path[table_path.size() - 2].text);
  return table_path.size() == 2 ? starts_with_database || has_schema : starts_with_database && has_schema;
}

Scope::Scope(const std::string& table, const ColumnList& columns, std::vector<std::string> names) {
  columns_.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns_.push_back({table, std::move(names[i]), columns[i], columns[i]});
}

void Scope::add_synonym(std::size_t position, std::string name) { synonyms_.push_back({position, std::move(name)}); }

void Scope::add_hidden(std::string table, std::string name, ColumnId column) {
  columns_.push_back({std::move(table), std::move(name), column, column, false, true});
}

void Scope::set_schema(SchemaName schema) {
  const auto shared = std::make_shared<const SchemaName>(std::move(schema));
  for (ScopeColumn& column : columns_) column.schema = shared;
}

void Scope::append(Scope other) {
  for (Synonym& synonym : other.synonyms_) add_synonym(size() + synonym.position, std::move(synonym.name));
  columns_.insert(columns_.end(), std::move_iterator(other.columns_.begin()), std::move_iterator(other.columns_.end()));
}

void Scope::truncate(std::size_t size) {
  columns_.resize(size);
  std::erase_if(synonyms_, [&](const Synonym& synonym) { return synonym.position >= size; });
  index_.clear();
}

std::optional<std::size_t> Scope::find_in(std::span<const syntax::Name> table_path, const syntax::Name& name) const {
  std::optional<std::size_t> found;
  std::vector<std::size_t> hidden;
  const auto consider = [&](std::size_t position) {
    const ScopeColumn& column = columns_[position];
    if (table_path.empty() ? column.merged : !column.belongs_to(table_path)) return;
    if (found) throw_ambiguous(name, columns_[std::min(*found, position)], columns_[std::max(*found, position)]);
    found = position;
  };
  const auto sort_out = [&](std::size_t position) {
    columns_[position].hidden ? hidden.push_back(position) : consider(position);
  };
  if (size() <= kMaxSearchedColumns) {
    for (std::size_t i = 0; i < size(); ++i) {
      if (equal_ignoring_case(columns_[i].name, name.text)) sort_out(i);
    }
  } else {
    for (std::size_t i = index_.size(); i < size(); ++i) index_.emplace(ascii_lower(columns_[i].name), i);
    for (auto [entry, end] = index_.equal_range(ascii_lower(name.text)); entry != end; ++entry) sort_out(entry->second);
  }
  if (found) return found;
  for (const Synonym& synonym : synonyms_) {
    if (equal_ignoring_case(synonym.name, name.text)) consider(synonym.position);
  }
  if (!found) std::ranges::for_each(hidden, consider);
  return found;
}

std::optional<std::size_t> Scope::find(std::string_view table, const syntax::Name& name) const {
  if (table.empty()) return find_in({}, name);
  const syntax::Name qualifier{std::string(table)};
  return find_in({&qualifier, 1}, name);
}

std::optional<std::size_t> Scope::find(const syntax::Path& path) const {
  return find_in(std::span(path.parts).first(path.parts.size() - 1), path.parts.back());
}

std::optional<std::size_t> Scope::find_numbered(std::size_t number) const {
  for (std::size_t position = 0; position < size(); ++position) {
    if (!columns_[position].hidden && --number == 0) return position;
  }
  return std::nullopt;
}

bool Scope::has_table(std::span<const syntax::Name> table_path) const {
  return std::ranges::any_of(columns_, [&](const ScopeColumn& column) { return column.belongs_to(table_path); });
}

std::vector<std::string> Scope::column_names(std::string_view table) const {
  std::vector<std::string> names;
  for (const ScopeColumn& column : columns_) {
    if (column.hidden) continue;
    if (table.empty() || equal_ignoring_case(column.table, table)) names.push_back(column.name);
  }
  return names;
}

std::vector<std::string> Scope::table_names() const {
  std::vector<std::string> names;
  for (const ScopeColumn& column : columns_) {
    if (names.empty() || names.back() != column.table) names.push_back(column.table);
  }
  return names;
}

}  // namespace tiercel::binding

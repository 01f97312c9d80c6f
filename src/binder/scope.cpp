#include "binder/scope.h"

#include <algorithm>

#include "binder/names.h"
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

Scope::Scope(const std::string& table, const ColumnList& columns, std::vector<std::string> names) {
  columns_.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns_.push_back({table, std::move(names[i]), columns[i], columns[i]});
}

void Scope::add_synonym(std::size_t position, std::string name) { synonyms_.push_back({position, std::move(name)}); }

void Scope::append(Scope other) {
  for (Synonym& synonym : other.synonyms_) add_synonym(size() + synonym.position, std::move(synonym.name));
  columns_.insert(columns_.end(), std::move_iterator(other.columns_.begin()), std::move_iterator(other.columns_.end()));
}

void Scope::truncate(std::size_t size) {
  columns_.resize(size);
  std::erase_if(synonyms_, [&](const Synonym& synonym) { return synonym.position >= size; });
  index_.clear();
}

std::optional<std::size_t> Scope::find(std::string_view table, const syntax::Name& name) const {
  std::optional<std::size_t> found;
  const auto consider = [&](std::size_t position) {
    const ScopeColumn& column = columns_[position];
    if (table.empty() ? column.merged : !equal_ignoring_case(column.table, table)) return;
    if (found) throw_ambiguous(name, columns_[std::min(*found, position)], columns_[std::max(*found, position)]);
    found = position;
  };
  if (size() <= kMaxSearchedColumns) {
    for (std::size_t i = 0; i < size(); ++i) {
      if (equal_ignoring_case(columns_[i].name, name.text)) consider(i);
    }
  } else {
    for (std::size_t i = index_.size(); i < size(); ++i) index_.emplace(ascii_lower(columns_[i].name), i);
    for (auto [entry, end] = index_.equal_range(ascii_lower(name.text)); entry != end; ++entry) consider(entry->second);
  }
  if (found) return found;
  for (const Synonym& synonym : synonyms_) {
    if (equal_ignoring_case(synonym.name, name.text)) consider(synonym.position);
  }
  return found;
}

std::optional<std::size_t> Scope::find(const syntax::Path& path) const {
  const std::span<const syntax::Name> parts = path.parts;
  if (parts.size() == 1) return find({}, parts.back());
  if (!is_main_schema(parts.first(parts.size() - 2))) return std::nullopt;
  return find(parts[parts.size() - 2].text, parts.back());
}

bool Scope::has_table(std::string_view table) const {
  return std::ranges::any_of(columns_,
                             [&](const ScopeColumn& column) { return equal_ignoring_case(column.table, table); });
}

std::vector<std::string> Scope::column_names(std::string_view table) const {
  std::vector<std::string> names;
  for (const ScopeColumn& column : columns_) {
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
